//! Which files a node's source and target options stand for, and the clashes between them.

use std::path::{Component, Path, PathBuf};

use flowgate_platform::files::is_device;
use flowgate_platform::real_path;
use flowgate_plugin_api::TaskPath;
use glob::{MatchOptions, Pattern};

use super::NodeSpec;
use crate::Problem;

/// One file, a glob, a `{field}` pattern, or a standard stream.
#[derive(Clone)]
pub(crate) struct FileSet {
    pub option: String,
    pub given: String,
    /// Absolute, with links resolved as far as it exists; empty for a standard stream.
    resolved: PathBuf,
    /// `None` for a single file.
    glob: Option<Pattern>,
}

impl FileSet {
    pub(super) fn source(option: &str, path: &TaskPath) -> Self {
        let is_glob = path.given.contains(['*', '?', '[']) && !path.full().exists();
        Self::new(option, path, &path.given, is_glob.then(|| path.given.clone()))
    }

    pub(super) fn target(option: &str, path: &TaskPath) -> Self {
        let (mut literal, mut glob, mut has_field) = (String::new(), String::new(), false);
        let mut characters = path.given.chars().peekable();
        while let Some(character) = characters.next() {
            let is_doubled = "{}".contains(character) && characters.next_if_eq(&character).is_some();
            if character == '{' && !is_doubled {
                characters.find(|&next| next == '}');
                has_field = true;
                literal.push_str("{}");
                glob.push_str("?*");
            } else {
                literal.push(character);
                glob.push_str(&Pattern::escape(&character.to_string()));
            }
        }
        Self::new(option, path, &literal, has_field.then_some(glob))
    }

    fn new(option: &str, path: &TaskPath, literal: &str, glob: Option<String>) -> Self {
        let glob = glob.and_then(|glob| {
            let parts: Vec<_> = Path::new(&glob).iter().collect();
            let first_wild = parts.iter().position(|part| part.to_string_lossy().contains(['*', '?', '[']))?;
            let folder = resolve(&path.folder.join(parts[..first_wild].iter().collect::<PathBuf>()));
            let rest: PathBuf = parts[first_wild..].iter().collect();
            Pattern::new(&Path::new(&Pattern::escape(&folder.to_string_lossy())).join(rest).to_string_lossy()).ok()
        });
        let resolved = if path.is_standard_stream() { PathBuf::new() } else { resolve(&path.folder.join(literal)) };
        Self { option: option.into(), given: path.given.clone(), resolved, glob }
    }

    pub fn is_standard_stream(&self) -> bool {
        self.resolved.as_os_str().is_empty()
    }

    /// The file, if it is just one and can be replaced by a rename.
    pub fn only_file(&self) -> Option<&Path> {
        (self.glob.is_none() && !self.is_standard_stream() && !is_device(&self.resolved)).then_some(&self.resolved)
    }

    /// Where a target, or the first of its missing folders, would be made.
    pub fn nearest_existing_ancestor(&self) -> Option<&Path> {
        self.resolved.ancestors().skip(1).find(|folder| folder.exists()).filter(|_| !is_device(&self.resolved))
    }

    /// The one spelling of a path, which need not exist.
    pub fn resolve(path: &Path) -> PathBuf {
        resolve(path)
    }

    pub fn holds(&self, resolved: &Path) -> bool {
        let options =
            MatchOptions { require_literal_separator: true, require_literal_leading_dot: true, ..MatchOptions::new() };
        match &self.glob {
            Some(glob) => glob.matches_path_with(resolved, options),
            None => self.only_file() == Some(resolved),
        }
    }

    /// Whether some file could be in both. For two patterns, only their fixed starts and ends are compared.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (Some(one), Some(two)) = (&self.glob, &other.glob) else {
            return self.holds(&other.resolved) || other.holds(&self.resolved);
        };
        let [(start, end), (other_start, other_end)] = [one, two].map(|glob| {
            let mut fixed = glob.as_str().split(['*', '?', '[', ']']);
            (fixed.next().unwrap_or_default(), fixed.next_back().unwrap_or_default())
        });
        (start.starts_with(other_start) || other_start.starts_with(start))
            && (end.ends_with(other_end) || other_end.ends_with(end))
    }

    pub fn read_in_its_phase(target: &str, reader: &str) -> String {
        format!("{target} is also read by `{reader}` in the same phase; write elsewhere, or set in-place=\"true\"")
    }
}

/// The one spelling of a path, which need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    // The link /dev/fd/63 leads to a pipe that has no name.
    if is_device(path) {
        return path.into();
    }
    let mut path = std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    for _ in 0..MOST_LINKS {
        // `real_path` cannot follow a link whose file does not exist yet.
        let Ok(link) = path.read_link() else { break };
        path = path.parent().unwrap_or(&path).join(link);
    }
    path.components().fold(PathBuf::new(), |mut resolved, component| {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        real_path(&resolved).unwrap_or(resolved)
    })
}

pub(super) fn check(nodes: &[NodeSpec], mistakes: &mut Vec<Problem>) {
    let sources: Vec<_> = nodes.iter().flat_map(|node| node.sources.iter().map(move |set| (node, set))).collect();
    let targets: Vec<_> = nodes.iter().flat_map(|node| node.targets.iter().map(move |set| (node, set))).collect();

    let from_stdin: Vec<_> = sources.iter().filter(|(_, source)| source.is_standard_stream()).collect();
    for (node, source) in from_stdin.iter().skip(1) {
        let message = format!("`{}` already reads standard input; take the rows from it", from_stdin[0].0.id);
        mistakes.push(node.mistake(&source.option, message));
    }
    for (position, (node, target)) in targets.iter().enumerate() {
        let is_peer = |other: &NodeSpec| other.phase == node.phase;
        let is_same = |other: &FileSet| other.resolved == target.resolved && !is_device(&target.resolved);
        let twin = targets[..position].iter().find(|(other, set)| is_peer(other) && is_same(set));
        let reader = sources.iter().find(|(other, source)| is_peer(other) && source.holds(&target.resolved));
        let message = match (twin, reader) {
            (Some((twin, _)), _) if target.glob.is_none() => {
                let name = if target.is_standard_stream() { "standard output" } else { &target.given };
                format!("`{}` also writes {name} in this phase; use another path, or a later phase", twin.id)
            }
            (_, Some((reader, _))) if !node.general.in_place => FileSet::read_in_its_phase(&target.given, &reader.id),
            _ if target.resolved.is_dir() || target.given.ends_with(std::path::is_separator) => {
                format!("{} is a folder; give the name of a file", target.given)
            }
            _ => continue,
        };
        mistakes.push(node.mistake(&target.option, message));
    }
}

/// The parts of a partitioned task would replace each other's files.
pub(super) fn check_partitioned(nodes: &[NodeSpec], mistakes: &mut Vec<Problem>) {
    for node in nodes {
        let files = node.targets.iter().filter(|set| !set.is_standard_stream() && !is_device(&set.resolved));
        mistakes.extend(files.filter(|target| !node.names_partition(target)).map(|target| {
            let message = format!("every partition would write {}; put ${{partition}} in the path", target.given);
            node.mistake(&target.option, message)
        }));
    }
}
