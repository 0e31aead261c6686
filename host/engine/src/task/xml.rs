//! XML to [`Element`]s that know their places, and back.

use std::fmt::{Display, Write};
use std::io::Read;
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};

use super::{Element, Value};
use crate::{Place, Problem, carried};

const MOST_BYTES: usize = 8 << 20;
const MOST_DEPTH: usize = 32;
const MOST_ELEMENTS: usize = 100_000;
const MOST_ATTRIBUTES: usize = 256;
const ESCAPING: &str = "in a value, write & as &amp;, < as &lt; and \" as &quot;, or use a child element with CDATA";

/// Reads a file whose outermost element must be `root`.
pub(crate) fn read_file(path: &Path, root: &str) -> Result<Element, Problem> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    carried::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::config(format!("cannot read {name}: {error}")))?;
    check_size(bytes.len(), &name)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => {
            carried::note(path, &text);
            parse(&text, &name, root)
        }
        _ => Err(Problem::config(format!("{name} is not UTF-8 text; save it as UTF-8"))),
    }
}

pub(super) fn root_name(path: &Path) -> Option<String> {
    const ROOM_FOR_COMMENTS: u64 = 64 << 10;
    let mut bytes = Vec::new();
    // Looking into a pipe would use it up.
    carried::is_file(path)
        .then(|| carried::open(path).and_then(|file| file.take(ROOM_FOR_COMMENTS).read_to_end(&mut bytes)));
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let mut reader = Reader::from_str(&text);
    loop {
        let rest = text.get(reader.buffer_position() as usize..)?;
        match reader.read_event() {
            Ok(Event::Start(start) | Event::Empty(start)) => return Some(start.name().0.into()),
            Ok(Event::Eof) | Err(_) => return rest.strip_prefix('<')?.split_whitespace().next().map(Into::into),
            Ok(_) => {}
        }
    }
}

fn check_size(bytes: usize, name: &str) -> Result<(), Problem> {
    if bytes > MOST_BYTES {
        return Err(Problem::config(format!(
            "{name} is larger than the limit of 8 MiB; keep data in files of its own"
        )));
    }
    Ok(())
}

pub(crate) fn parse(text: &str, file: &str, root: &str) -> Result<Element, Problem> {
    check_size(text.len(), file)?;
    let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let start = Place { file: file.into(), line: 1, column: 1 };
    let element = Parser { source: &source, offset: 0, place: start }.document(root)?;
    if element.name != root {
        let message = format!("the file holds a <{}>; it must hold a <{root}>", element.name);
        return Err(Problem::config(message).at(&element.place));
    }
    Ok(element)
}

struct Parser<'a> {
    source: &'a str,
    /// How far `place` has been advanced. Places are asked for in order, so each byte is counted once.
    offset: usize,
    place: Place,
}

impl Parser<'_> {
    fn document(&mut self, root: &str) -> Result<Element, Problem> {
        let mut reader = Reader::from_str(self.source);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut finished, mut elements) = (Vec::<Element>::new(), None, 0);
        loop {
            let offset = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| self.malformed(reader.error_position() as usize, error))?;
            let text = match event {
                Event::Start(start) => {
                    elements += 1;
                    if finished.is_some() {
                        return Err(
                            self.mistake(offset, format!("this stands after the end; move it into the <{root}>"))
                        );
                    } else if open.len() == MOST_DEPTH {
                        return Err(
                            self.mistake(offset, format!("elements nest deeper than the limit of {MOST_DEPTH}"))
                        );
                    } else if elements > MOST_ELEMENTS {
                        return Err(self.mistake(offset, format!("more elements than the limit of {MOST_ELEMENTS}")));
                    }
                    open.push(self.element(&start, offset)?);
                    continue;
                }
                Event::End(_) => {
                    match (open.pop(), open.last_mut()) {
                        (Some(element), Some(parent)) => parent.children.push(element),
                        (element, _) => finished = element,
                    }
                    continue;
                }
                Event::Text(text) => text.to_string(),
                Event::CData(text) => text.to_string(),
                Event::GeneralRef(name) => self.unescape(&format!("&{};", &*name), offset)?,
                Event::DocType(_) => {
                    let message = "a DOCTYPE and its entities are not allowed; remove it, and use <param> instead";
                    return Err(self.mistake(offset, message));
                }
                Event::Eof => break,
                _ => continue,
            };
            match open.last_mut() {
                Some(element) => element.text.text.push_str(&text),
                None if text.trim().is_empty() => {}
                None => {
                    return Err(
                        self.mistake(offset, format!("text stands outside the <{root}>; is this an XML {root} file?"))
                    );
                }
            }
        }
        if let Some(element) = open.pop() {
            let message = format!("<{0}> is never closed; add </{0}>, or end it with />", element.name);
            return Err(Problem::config(message).at(&element.place));
        }
        finished.ok_or_else(|| self.mistake(0, format!("the file is empty; it must hold a <{root}>")))
    }

    fn element(&mut self, start: &BytesStart<'_>, offset: usize) -> Result<Element, Problem> {
        let mut element = Element::new(start.name().0);
        element.place = self.place_of(offset);
        element.text.place.clone_from(&element.place);
        for (position, attribute) in start.attributes().enumerate() {
            if position == MOST_ATTRIBUTES {
                return Err(self.mistake(offset, format!("more attributes than the limit of {MOST_ATTRIBUTES}")));
            }
            let attribute = attribute.map_err(|error| self.malformed(offset, format!("{error}; {ESCAPING}")))?;
            let name = attribute.key.0;
            let offset = offset + 1 + (name.as_ptr().addr() - start.as_ptr().addr());
            // Line breaks and tabs are kept, unlike XML's rule: they matter in SQL comments and in `delimiter`.
            let text = self.unescape(&attribute.value, offset)?;
            if !name.starts_with("xmlns") && !name.starts_with("xsi:") {
                element
                    .attributes
                    .push((name.into(), Value { text, place: self.place_of(offset), ..Value::default() }));
            }
        }
        Ok(element)
    }

    /// The message leaves out the text at fault, which may be part of a password.
    fn unescape(&mut self, text: &str, offset: usize) -> Result<String, Problem> {
        unescape(text).map(Into::into).map_err(|_| self.malformed(offset, format!("unknown entity; {ESCAPING}")))
    }

    fn malformed(&mut self, offset: usize, error: impl Display) -> Problem {
        self.mistake(offset, format!("not valid XML: {error}"))
    }

    fn mistake(&mut self, offset: usize, message: impl Display) -> Problem {
        Problem::config(message).at(&self.place_of(offset))
    }

    fn place_of(&mut self, offset: usize) -> Option<Place> {
        for character in self.source.get(self.offset..offset).unwrap_or_default().chars() {
            self.offset += character.len_utf8();
            (self.place.line, self.place.column) = match character {
                '\n' => (self.place.line + 1, 1),
                _ => (self.place.line, self.place.column + 1),
            };
        }
        Some(self.place.clone())
    }
}

pub(super) fn write(element: &Element, depth: usize, xml: &mut String) {
    let (indent, name) = ("  ".repeat(depth), &element.name);
    let _ = write!(xml, "{indent}<{name}");
    for (name, value) in &element.attributes {
        let _ = write!(xml, " {name}=\"{}\"", escape(&value.text).replace('\t', "&#9;").replace('\n', "&#10;"));
    }
    if !element.children.is_empty() {
        xml.push_str(">\n");
        element.children.iter().for_each(|child| write(child, depth + 1, xml));
        let _ = writeln!(xml, "{indent}</{name}>");
    } else if element.text.text.is_empty() {
        xml.push_str("/>\n");
    } else {
        let _ = writeln!(xml, ">{}</{name}>", escape(&element.text.text));
    }
}
