//! The writer's options, and which suit which mode.

use flowgate_plugin_api::{Connection, Error, Plan, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Options {
    pub connection: Connection,
    pub table: String,
    pub mode: Mode,
    pub create: bool,
    pub key: Option<Vec<String>>,
    pub compare: Option<Vec<String>>,
    pub scope: Option<String>,
    pub flag: String,
    pub on_delete: Vec<Assignment>,
    pub on_restore: Vec<Assignment>,
    pub max_deletes: Option<DeleteLimit>,
    pub allow_empty: bool,
    pub overflow: Overflow,
    pub round: bool,
    pub stage_in: StageIn,
    pub timeout: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Append,
    Replace,
    Upsert,
    Update,
    Delete,
    Apply,
    Sync,
}

impl Mode {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn has_key(self) -> bool {
        !matches!(self, Self::Append | Self::Replace)
    }

    /// Whether the input stands for all the rows that the table should have.
    pub fn takes_whole_table(self) -> bool {
        matches!(self, Self::Replace | Self::Sync)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Overflow {
    Reject,
    Truncate,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StageIn {
    Table,
    Folder,
}

#[derive(Deserialize)]
pub(super) struct Assignment {
    pub field: String,
    pub value: Option<String>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct DeleteLimit(String);

impl DeleteLimit {
    /// The most rows that may go from a table of this size.
    fn most(&self, rows: u64) -> Option<u64> {
        let Some(percent) = self.0.trim().strip_suffix('%') else { return self.0.trim().parse().ok() };
        let percent = percent.trim().parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
        Some((percent * rows as f64 / 100.0) as u64)
    }

    pub fn check(&self, deletes: u64, rows: u64) -> Result<()> {
        if self.most(rows).is_some_and(|most| deletes <= most) {
            return Ok(());
        }
        let found = format!("it would delete {deletes} of {rows} rows, and `max-deletes` is {}", self.0);
        Err(Error::data(format!("{found}; check the source, or raise the limit")).at("max-deletes"))
    }
}

impl Options {
    pub fn check(&self, plan: &mut Plan) {
        use Mode::*;
        let limited: [(&str, bool, &[Mode]); 5] = [
            ("compare", self.compare.is_some(), &[Upsert, Update, Apply, Sync]),
            ("scope", self.scope.is_some(), &[Replace, Upsert, Update, Delete, Apply, Sync]),
            ("max-deletes", self.max_deletes.is_some(), &[Delete, Apply, Sync]),
            ("on-delete", !self.on_delete.is_empty(), &[Upsert, Update, Delete, Apply, Sync]),
            ("on-restore", !self.on_restore.is_empty(), &[Upsert, Update, Delete, Apply, Sync]),
        ];
        let mode = self.mode.name();
        let mut mistake = |option: &str, message: String| plan.mistake(Error::config(message).at(option));
        for (option, _, modes) in limited.iter().filter(|(_, is_given, modes)| *is_given && !modes.contains(&self.mode))
        {
            let modes = modes.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(", ");
            mistake(option, format!("`{option}` does nothing in mode `{mode}`; remove it, or use one of {modes}"));
        }
        if self.on_delete.is_empty() && !self.on_restore.is_empty() {
            mistake("on-restore", "`on-restore` needs an `on-delete`, which says what a deleted row looks like".into());
        }
        if let Some(limit) = self.max_deletes.as_ref().filter(|limit| limit.most(0).is_none()) {
            mistake("max-deletes", format!("`max-deletes` is `{}`; give a count, or a percentage such as 5%", limit.0));
        }
        if self.mode.takes_whole_table() && plan.partition().is_some() {
            let message =
                format!("`{mode}` needs all the rows, and `--partition` gives it a part; use `append` or `upsert`");
            plan.mistake(Error::config(message).at("mode"));
        }
    }
}
