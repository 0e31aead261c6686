//! Which rows of a source belong to one part of a run.

use flowgate_plugin_api::arrow_schema::DataType;
use flowgate_plugin_api::{Partition, Result};
use serde::{Deserialize, Serialize};

use super::mark::Mark;
use crate::collector::Fetched;
use crate::fingerprint::Fingerprints;
use crate::{Column, Dialect};

/// Each row is in exactly one share, whatever rows are added meanwhile. The first has those with a null.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Share {
    /// Needs no look at the source, and takes any type; but each part scans all rows.
    Hashed(Partition),
    /// The values from `from` and below `to`, which an index can find.
    Range { from: Option<String>, to: Option<String> },
}

impl Share {
    pub fn hashed(count: u32) -> Vec<Self> {
        (1..=count).map(|index| Self::Hashed(Partition { index, count })).collect()
    }

    pub fn has_ranges(data_type: &DataType) -> bool {
        data_type.is_integer()
            || matches!(data_type, DataType::Decimal128(..) | DataType::Date32 | DataType::Timestamp(..))
    }

    /// Ranges of equal width between two values; `None` if they cannot be spelled.
    pub fn ranges([least, greatest]: [i128; 2], data_type: &DataType, count: u32) -> Result<Option<Vec<Self>>> {
        let (span, parts) = (greatest.abs_diff(least) + 1, u128::from(count));
        let border = |part| least.saturating_add_unsigned(span / parts * part + span % parts * part / parts);
        let borders = (1..parts).map(|part| Mark::Number(border(part)).text(data_type)).collect::<Result<Vec<_>>>()?;
        if greatest < least || borders.contains(&None) {
            return Ok(None);
        }
        let ends = [vec![None], borders, vec![None]].concat();
        Ok(Some(ends.windows(2).map(|ends| Self::Range { from: ends[0].clone(), to: ends[1].clone() }).collect()))
    }

    /// `None` if the database is to send every row.
    pub fn condition(&self, dialect: &dyn Dialect, column: &Column) -> Option<String> {
        let name = dialect.quote(&column.name);
        let reaches = |border: &String| dialect.at_least(column, &name, border);
        match self {
            Self::Hashed(part) => {
                let number = dialect.part_of(column, &name, part.count)?;
                Some(format!("CASE WHEN {name} IS NULL THEN 0 ELSE {number} END = {}", part.index - 1))
            }
            Self::Range { from: None, to } => Some(format!("(NOT ({}) OR {name} IS NULL)", reaches(to.as_ref()?))),
            Self::Range { from: Some(from), to: None } => Some(reaches(from)),
            Self::Range { from: Some(from), to: Some(to) } => {
                Some(format!("{} AND NOT ({})", reaches(from), reaches(to)))
            }
        }
    }

    /// Which of the fetched rows are the share's, where the database could not tell.
    pub fn keep(&self, dialect: &dyn Dialect, (at, column): (usize, &Column), fetched: &Fetched, keep: &mut [bool]) {
        if let Self::Hashed(part) = self
            && dialect.part_of(column, "", part.count).is_none()
        {
            let mut values = Fingerprints::new([(column, &fetched.arrays[at])], 0);
            let is_own = |hash: u128| hash as u32 % part.count == part.index - 1;
            keep.iter_mut().enumerate().for_each(|(row, keep)| *keep = is_own(values.of(row)));
        }
    }
}
