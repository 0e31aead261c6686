//! Reading only new rows. The window from the cursor less its lookback is read again, since a row can commit later
//! than its value suggests, and the hashes of the rows in it tell which have been delivered.

use std::collections::HashMap;
use std::fmt::Write;

use flowgate_plugin_api::arrow_schema::DataType;
use flowgate_plugin_api::schema::type_name;
use flowgate_plugin_api::{self as api, Error, Node, Result, log};
use serde::{Deserialize, Serialize};

use super::mark::{Mark, parse_lookback};
use crate::catalog::find_column;
use crate::collector::Fetched;
use crate::fingerprint::Fingerprints;
use crate::{Column, Dialect, bound};

/// Starts a cursor's details, which go on with 16 hexadecimal digits for each row.
const DETAILS_FORMAT: &str = "1:";
const HASH_DIGITS: usize = 16;
const MOST_REMEMBERED: usize = 1_000_000;
/// The last rows in the database's order of text are remembered, since it may find other spellings equal.
const LAST_REMEMBERED: usize = 1000;

#[derive(Clone)]
pub(super) struct Cursor {
    /// The name under which the host stores it.
    pub source: String,
    pub position: usize,
    column: Column,
    lookback: i128,
}

impl Cursor {
    pub fn new(columns: &[Column], name: &str, lookback: Option<&str>, signature: &str) -> Result<Self> {
        let position = find_column(columns, name).map_err(|error| error.at("cursor"))?;
        let (column, data_type) = (columns[position].clone(), &columns[position].data_type);
        let is_ordered = matches!(data_type, DataType::Decimal128(..) | DataType::Date32 | DataType::Timestamp(..));
        if !(is_ordered || data_type.is_integer() || *data_type == DataType::Utf8) {
            let message =
                format!("`{name}` is {}; a cursor is an exact number, a date, a moment or text", type_name(data_type));
            return Err(Error::config(message).at("cursor"));
        }
        let lookback = lookback.map_or(Ok(0), |text| parse_lookback(text, data_type));
        let source = format!("{} of {signature}", column.name);
        Ok(Self { source, position, column, lookback: lookback.map_err(|error| error.at("lookback"))? })
    }

    /// Whether only the database knows which value is greatest, so that it must send the rows in order. Text with a
    /// lookback spells a moment, which every collation orders alike.
    fn needs_order(&self) -> bool {
        self.column.data_type == DataType::Utf8 && self.lookback == 0
    }

    /// What ends the query.
    pub fn order(&self, dialect: &dyn Dialect) -> String {
        if self.needs_order() { format!(" ORDER BY {}", dialect.quote(&self.column.name)) } else { String::new() }
    }

    /// Stores what the parts of a run have reached together. They all have the same position.
    pub fn save_parts(&self, node: &Node, parts: Vec<api::Cursor>) -> Result<()> {
        let hashes: String = parts.iter().filter_map(|part| part.details.strip_prefix(DETAILS_FORMAT)).collect();
        let position = parts.first().map_or("", |part| &part.position);
        node.save_cursor(&self.source, &api::Cursor::new(position, format!("{DETAILS_FORMAT}{hashes}")))
    }

    pub fn resume(&self, node: &Node, ceiling: Option<Ceiling>) -> Result<Advance> {
        let stored = node.cursor(&self.source)?;
        let mut advance = Advance {
            cursor: self.clone(),
            start: None,
            start_text: None,
            delivered: HashMap::new(),
            greatest: None,
            window: Vec::new(),
            forgotten: None,
            tidy_at: 0,
            ceiling,
        };
        node.mark_incomplete("its cursor skips the rows that earlier runs read");
        let Some(stored) = stored else { return Ok(advance) };
        let unusable = |reason| {
            Error::config(format!("the stored cursor cannot be used: {reason}; `flowgate cursor reset` starts afresh"))
        };
        let hashes =
            stored.details.strip_prefix(DETAILS_FORMAT).ok_or_else(|| unusable("a later release wrote it".into()))?;
        for at in (0..hashes.len()).step_by(HASH_DIGITS) {
            let hash = hashes.get(at..at + HASH_DIGITS).and_then(|digits| u64::from_str_radix(digits, 16).ok());
            *advance.delivered.entry(hash.ok_or_else(|| unusable("it is damaged".into()))?).or_default() += 1;
        }
        if !stored.position.is_empty() {
            let greatest = Mark::parse(&stored.position, &self.column.data_type).map_err(unusable)?;
            let start = greatest.back(self.lookback)?;
            advance.start_text = start.text(&self.column.data_type)?;
            (advance.start, advance.greatest) = (Some(start), Some(greatest));
        }
        Ok(advance)
    }
}

/// The greatest new value when the source was split, if there was any. The parts are read at different times, so they
/// all stop here: a row that came too late for its own part must not lie behind the cursor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ceiling {
    pub greatest: Option<Mark>,
}

/// One run's move of a cursor.
pub(super) struct Advance {
    cursor: Cursor,
    /// Where this run's window starts.
    start: Option<Mark>,
    start_text: Option<String>,
    /// How many rows with each hash have been delivered and not yet met again.
    delivered: HashMap<u64, u32>,
    greatest: Option<Mark>,
    /// The rows that the next run may read again. A row with no value is always among them.
    window: Vec<(Option<Mark>, u64)>,
    /// The greatest value at the time when the window last grew past its limit.
    forgotten: Option<Option<Mark>>,
    tidy_at: usize,
    ceiling: Option<Ceiling>,
}

impl Advance {
    pub fn condition(&self, dialect: &dyn Dialect) -> Option<String> {
        let (column, name) = (&self.cursor.column, dialect.quote(&self.cursor.column.name));
        let is_recent = dialect.at_least(column, &name, self.start_text.as_ref()?);
        Some(if column.is_nullable { format!("({is_recent} OR {name} IS NULL)") } else { is_recent })
    }

    /// Only the database can hold text to the ceiling. Other values are compared as they arrive.
    pub fn ceiling_condition(&self, dialect: &dyn Dialect) -> Option<String> {
        let (column, name) = (&self.cursor.column, dialect.quote(&self.cursor.column.name));
        match &self.ceiling.as_ref()?.greatest {
            None => Some(format!("{name} IS NULL")),
            Some(Mark::Text(text)) => {
                Some(format!("({name} <= {} OR {name} IS NULL)", dialect.typed(column, bound(text))))
            }
            Some(Mark::Number(_)) => None,
        }
    }

    /// Clears `keep` for the rows that an earlier run has delivered.
    pub fn drop_delivered(&mut self, columns: &[Column], fetched: &Fetched, keep: &mut [bool]) -> Result<()> {
        let mut hashes = Fingerprints::new(columns.iter().zip(&fetched.arrays), 0);
        for (row, mark) in Mark::all(&fetched.arrays[self.cursor.position])?.into_iter().enumerate() {
            // Only the database knows the order of its text.
            let is_due = || mark >= self.start && self.ceiling.as_ref().is_none_or(|ceiling| mark <= ceiling.greatest);
            keep[row] &= !matches!(mark, Some(Mark::Number(_))) || is_due();
            if !keep[row] {
                continue;
            }
            let hash = hashes.of(row) as u64;
            if let Some(count) = self.delivered.get_mut(&hash).filter(|count| **count > 0) {
                *count -= 1;
                keep[row] = false;
            }
            if mark > self.greatest || (mark.is_some() && self.cursor.needs_order()) {
                self.greatest.clone_from(&mark);
            }
            self.window.push((mark, hash));
        }
        if self.window.len() > self.tidy_at { self.tidy() } else { Ok(()) }
    }

    fn next_start(&self) -> Result<Option<Mark>> {
        self.greatest.as_ref().map(|greatest| greatest.back(self.cursor.lookback)).transpose()
    }

    fn tidy(&mut self) -> Result<()> {
        let start = self.next_start()?;
        let (needs_order, mut left) =
            (self.cursor.needs_order(), self.window.iter().filter(|it| it.0.is_some()).count());
        self.window.retain(|(mark, _)| {
            left -= usize::from(mark.is_some());
            mark.is_none() || if needs_order { *mark == start || left < LAST_REMEMBERED } else { *mark >= start }
        });
        if self.window.len() > MOST_REMEMBERED {
            self.window.clear();
            self.forgotten = Some(self.greatest.clone());
        }
        self.tidy_at = self.window.len() + self.window.len() / 4;
        Ok(())
    }

    /// Where the next run goes on.
    pub fn finish(mut self) -> Result<api::Cursor> {
        if let Some(greatest) = self.ceiling.take().and_then(|ceiling| ceiling.greatest) {
            self.greatest = if self.cursor.needs_order() { Some(greatest) } else { self.greatest.max(Some(greatest)) };
        }
        self.tidy()?;
        let start = self.next_start()?;
        if self.forgotten.is_some_and(|forgotten| forgotten >= start) {
            log::warn!(
                "over {MOST_REMEMBERED} rows lie in the cursor's window, so the next run may deliver them again; \
                 write them with `upsert`, or shorten the `lookback`"
            );
        }
        let position = self.greatest.map(|greatest| greatest.text(&self.cursor.column.data_type)).transpose()?;
        let details = self.window.iter().fold(DETAILS_FORMAT.to_owned(), |mut details, (_, hash)| {
            let _ = write!(details, "{hash:0HASH_DIGITS$x}");
            details
        });
        Ok(api::Cursor::new(position.flatten().unwrap_or_default(), details))
    }
}
