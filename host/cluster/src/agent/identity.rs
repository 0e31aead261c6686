//! How an agent names itself to Temporal, which shows this in its own pages and histories too.

use std::fmt;

use crate::arguments::AgentOptions;
use crate::temporal;

#[derive(serde::Serialize)]
pub struct Identity {
    pub name: String,
    pub slots: usize,
    pub labels: Vec<String>,
}

impl Identity {
    pub fn of(options: &AgentOptions) -> Self {
        let name = options.name.clone().unwrap_or_else(|| format!("{}-{}", temporal::host_name(), std::process::id()));
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let mut labels = options.labels.clone();
        labels.sort();
        labels.dedup();
        Self { name, slots: options.slots.map_or_else(cores, Into::into), labels }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once(" slots=")?;
        let (slots, labels) = rest.split_once(" labels=").unwrap_or((rest, ""));
        let labels = labels.split_terminator(',').map(Into::into).collect();
        Some(Self { name: name.into(), slots: slots.parse().ok()?, labels })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} slots={}", self.name, self.slots)?;
        if self.labels.is_empty() { Ok(()) } else { write!(formatter, " labels={}", self.labels.join(",")) }
    }
}
