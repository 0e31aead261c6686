//! `flowgate token`, which works whether or not the server is running.

use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};
use flowgate_engine::Problem;

use crate::history::{self, History, Role, tokens};

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make a token, and print it; it cannot be shown again
    Create {
        /// The served folder
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// Who holds it; the history names people by this
        name: String,
        #[arg(long, value_enum, default_value = "viewer")]
        role: Role,
    },
    /// List the tokens' roles and names
    List {
        /// The served folder
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// Revoke a token, at once
    Revoke {
        /// The served folder
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        name: String,
    },
}

impl TokenCommand {
    /// Gives what to print.
    pub fn execute(&self) -> Result<String, Problem> {
        let open = |dir: &Path| History::open(&history::state_folder(dir)?);
        Ok(match self {
            Self::Create { dir, name, role } => {
                open(dir)?.write(|database| tokens::create(database, name, *role, "flowgate token"))? + "\n"
            }
            Self::List { dir } => {
                let line = |token: &tokens::Token| format!("{:8}  {}  {}\n", token.role, token.created_at, token.name);
                open(dir)?.read(tokens::list)?.iter().map(line).collect()
            }
            Self::Revoke { dir, name } => {
                open(dir)?.write(|database| tokens::revoke(database, name))?;
                String::new()
            }
        })
    }
}
