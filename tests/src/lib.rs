//! Drives the real `flowgate` binary and real plug-in libraries, which it builds on first use.

mod build;
mod cases;
pub mod databases;
pub mod outside;
mod parts;
pub mod processes;
mod sandbox;

pub use build::{binary, build_folder, cargo, checkout, engine_example, require};
pub use cases::run_cases;
pub use parts::InParts;
use proptest::test_runner::{Config, RngSeed};
pub use sandbox::{Outcome, Sandbox};

/// Settings for a property test that tries the same inputs on every run. `PROPTEST_RNG_SEED` picks others.
pub fn seeded(cases: u32) -> Config {
    let seed = std::env::var("PROPTEST_RNG_SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(1);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}
