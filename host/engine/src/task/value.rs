//! A value, with what must be remembered of where its parts came from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::request::Requested;
use crate::{Place, secrets};

/// An attribute's value, an element's text or a parameter's value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Value {
    pub(crate) text: String,
    pub(crate) place: Option<Place>,
    /// Where it starts as a path, if not at its own file. Empty for the working directory.
    pub(crate) folder: Option<PathBuf>,
    /// The first substitution in it that SQL must refuse.
    pub(crate) untrusted: Option<String>,
    /// It holds `${partition}`, perhaps through a parameter.
    pub(crate) has_partition: bool,
    /// A substitution failed, and that has been reported.
    pub(crate) is_broken: bool,
    pub(crate) secrets: Vec<String>,
    pub(crate) requested: Vec<Requested>,
}

impl Value {
    /// A value from the command line, which as a path starts at the working directory.
    pub fn typed(text: &str) -> Self {
        Self { text: text.into(), folder: Some(crate::carried::working_folder()), ..Self::default() }
    }

    /// Stands for a value whose absence has been reported, so that its uses are not reported too.
    pub fn missing() -> Self {
        Self { is_broken: true, ..Self::default() }
    }

    /// Hides it in every later message.
    #[must_use]
    pub fn secret(mut self) -> Self {
        secrets::add(&self.text);
        self.secrets.push(self.text.clone());
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn holds_secret(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub(super) fn append(&mut self, part: Self) {
        let is_first = self.text.trim().is_empty();
        if is_first {
            self.folder = self.folder.take().or(part.folder);
        }
        self.has_partition |= part.has_partition;
        self.is_broken |= part.is_broken;
        self.untrusted = self.untrusted.take().or(part.untrusted);
        add_new(&mut self.secrets, part.secrets);
        add_new(
            &mut self.requested,
            part.requested.into_iter().map(|it| Requested { leads: it.leads && is_first, ..it }),
        );
        self.text.push_str(&part.text);
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Shows nothing of the text, which may be a password.
impl std::fmt::Debug for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Value").finish_non_exhaustive()
    }
}
