//! Exchange rules: which system produces each dataset of a central database, and which may read it.
//!
//! An [`Exchange`] is what `exchange.xml` says, and its [`Ledger`] holds the decisions on subscriptions. From the two
//! come the jobs that sync the datasets, and the guard that [`govern`] puts on every other task.

mod derive;
mod file;
mod guard;
mod ledger;
mod model;

pub use file::grammar;
pub use guard::{Transfer, govern};
pub use ledger::{Decision, Ledger, Subscription, Verdict};
pub use model::{Dataset, Exchange, Field, Subscriber, System};

/// What the file must be called, so that tasks in its folder and below find it.
pub const FILE_NAME: &str = "exchange.xml";
