//! Finds a file's delimiter, and its header below any title, from a sample of its start.

use std::collections::HashSet;

use flowgate_delimited::{Index, Syntax};
use flowgate_files::find_columns;
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_values::quoted;

/// The header is among this many records at the start of a file.
pub const SAMPLE_RECORDS: usize = 100;

/// The sample as one delimiter splits it, without its blank lines.
pub struct Reading<'a> {
    pub syntax: &'a Syntax,
    lines: Vec<Line>,
}

pub struct Line {
    pub start: usize,
    /// Where the next record starts.
    pub next: usize,
    /// Trimmed; none if the quotes are wrong.
    pub cells: Vec<String>,
    follows_blank: bool,
    /// Whether blanks follow its delimiters, as they do its commas in prose.
    is_prose: bool,
}

impl Line {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The cells as field names: an empty one is named by its position, and a repeated one is numbered.
    pub fn names(&self) -> Vec<String> {
        let mut taken: HashSet<_> = self.cells.iter().cloned().collect();
        let mut seen = HashSet::new();
        let name = |(position, cell): (usize, &String)| {
            if !cell.is_empty() && seen.insert(cell.clone()) {
                return cell.clone();
            }
            let base = if cell.is_empty() { column_name(position) } else { format!("{cell}_{}", position + 1) };
            let mut name = base;
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        self.cells.iter().enumerate().map(name).collect()
    }
}

pub fn column_name(position: usize) -> String {
    format!("column{}", position + 1)
}

impl<'a> Reading<'a> {
    pub fn new(syntax: &'a Syntax, sample: &str) -> Self {
        let mut index = Index::default();
        syntax.split(sample.as_bytes(), &mut index);
        let mut records = index.records(sample.as_bytes()).peekable();
        let (mut lines, mut follows_blank) = (Vec::new(), false);
        while let Some(record) = records.next().filter(|_| lines.len() < SAMPLE_RECORDS) {
            let span = index.span(record);
            let cells = syntax.values(sample, &index, record).unwrap_or_default();
            let is_blank = !cells.is_empty() && cells.iter().all(|cell| cell.trim().is_empty());
            if !is_blank {
                let next = records.peek().map_or(sample.len(), |&next| index.span(next).start);
                let is_prose = cells.iter().skip(1).any(|cell| cell.starts_with(' '));
                let cells = cells.iter().map(|cell| cell.trim().into()).collect();
                lines.push(Line { start: span.start, next, cells, follows_blank, is_prose });
            }
            follows_blank = is_blank;
        }
        Self { syntax, lines }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The first line that names every field that has no default.
    fn naming(&self, schema: &DeclaredSchema) -> Option<usize> {
        let arrow = schema.arrow();
        let needed = schema.fields.iter().filter(|field| field.default.is_none()).count();
        let names_all = |places: Vec<Option<usize>>| {
            places.iter().any(Option::is_some)
                && places.iter().zip(&schema.fields).all(|(place, field)| place.is_some() || field.default.is_some())
        };
        // Columns of the same name are an error, which is reported once the header is chosen.
        self.lines
            .iter()
            .position(|line| line.cells.len() >= needed && find_columns(&arrow, &line.cells).map_or(true, names_all))
    }

    /// The header's position if there is a title above it, with no schema to go by.
    fn below_title(&self) -> Option<usize> {
        let mut widths: Vec<_> = self.lines.iter().skip(1).map(|line| line.cells.len()).collect();
        widths.sort_unstable();
        let width = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0];
        let position =
            self.lines.iter().position(|line| line.cells.len() == width && line.filled() > (width / 2).max(1))?;
        let header = &self.lines[position];
        let is_title = |line: &Line| {
            let is_one_cell = line.filled() == 1 && !line.cells[0].is_empty();
            if header.follows_blank {
                is_one_cell || line.cells.len() < width || line.filled() <= width / 2
            } else {
                is_one_cell && (line.cells.len() == 1 || width > 2 || line.cells[0] == "sep=")
            }
        };
        let is_value = |cell: &String| cell.parse::<f64>().is_ok();
        // With no blank line between, the first line may as well be the header of one column.
        let looks_like_header = header.follows_blank
            || (!header.is_prose && !header.cells.iter().any(is_value) && position + 1 < self.lines.len());
        (position > 0 && looks_like_header && self.lines[..position].iter().all(is_title)).then_some(position)
    }

    /// Whether there are rows below `position`, and nearly all are as wide as that line.
    fn is_regular_from(&self, position: usize) -> bool {
        let (width, rows) = (self.lines[position].cells.len(), &self.lines[position + 1..]);
        rows.iter().filter(|row| row.cells.len() == width).count() * 4 > rows.len() * 3
    }
}

/// The line that decides the columns, in the reading that suits the file.
pub struct Choice<'a> {
    reading: &'a Reading<'a>,
    position: usize,
}

impl<'a> Choice<'a> {
    pub fn syntax(&self) -> &'a Syntax {
        self.reading.syntax
    }

    pub fn line(&self) -> &'a Line {
        &self.reading.lines[self.position]
    }

    pub fn has_title(&self) -> bool {
        self.position > 0
    }
}

/// Chooses among readings of which the first is not empty. The error says why none can be chosen.
pub fn choose<'a>(
    readings: &'a [Reading<'a>],
    schema: Option<&DeclaredSchema>,
    has_header: bool,
) -> Result<Choice<'a>, String> {
    let at = |position: &dyn Fn(&Reading) -> Option<usize>| -> Vec<Choice<'a>> {
        let filled = readings.iter().filter(|reading| !reading.is_empty());
        filled.filter_map(|reading| Some(Choice { reading, position: position(reading)? })).collect()
    };
    let mut choices = match schema {
        Some(schema) if has_header => at(&|reading| reading.naming(schema)),
        Some(schema) => at(&|reading| {
            let fitting = reading.lines.iter().filter(|line| line.cells.len() == schema.fields.len()).count();
            (2 * fitting >= reading.lines.len()).then_some(0)
        }),
        None => Vec::new(),
    };
    if choices.is_empty() {
        choices = at(&|_| Some(0));
        let is_table = |choice: &Choice| choice.line().filled() > 1 && choice.reading.is_regular_from(0);
        let below =
            if has_header && !choices.iter().any(is_table) { at(&|reading| reading.below_title()) } else { Vec::new() };
        choices = if below.is_empty() { choices } else { below };
    }
    let earliest = choices.iter().map(|choice| choice.line().start).min();
    narrow(&mut choices, |choice| choice.line().cells.len() > 1);
    narrow(&mut choices, |choice| Some(choice.line().start) == earliest);
    if choices[0].line().cells.len() > 1 {
        narrow(&mut choices, |choice| choice.reading.is_regular_from(choice.position));
    }
    match &choices[..] {
        [first, second, ..] if first.line().cells.len() > 1 => Err(format!(
            "the delimiter is ambiguous: it could be {} or {}; set `delimiter`",
            quoted(first.syntax().delimiter_after(0)),
            quoted(second.syntax().delimiter_after(0))
        )),
        _ => Ok(choices.swap_remove(0)),
    }
}

/// Keeps the choices that pass, unless none does.
fn narrow(choices: &mut Vec<Choice>, passes: impl Fn(&Choice) -> bool) {
    if choices.iter().any(&passes) {
        choices.retain(passes);
    }
}
