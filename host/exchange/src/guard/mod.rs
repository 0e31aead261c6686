//! Holds tasks to the rules of the exchange in whose folder they are.

mod address;
mod rules;
mod table;
mod touches;
mod transfers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flowgate_engine::graph::{Declared, Guard, resolve_path};
use flowgate_engine::{Element, Graph, Problem, Task, Value};
use flowgate_plugin_api::description::Kind;
pub(crate) use table::TableName;
pub use transfers::Transfer;

use crate::{Exchange, FILE_NAME, Ledger};

/// Puts a task under the nearest `exchange.xml` in or above the folder of its job, or else of its own file, and gives
/// it the connections of that exchange which it names. It may be called again on the result.
pub fn govern(mut task: Task) -> Task {
    let Some(file) = task.file() else { return task };
    let Some(path) = task.job_folder().into_iter().chain([task.folder()]).find_map(find) else { return task };
    let load = || {
        let exchange = Exchange::load(&path).map_err(|mut mistakes| mistakes.swap_remove(0))?;
        Ok((exchange.ledger()?, exchange))
    };
    let (ledger, exchange) = match load() {
        Ok(loaded) => loaded,
        Err(problem) => {
            let wanted = undefined_connections(task.root());
            let task =
                wanted.iter().fold(task, |task, id| task.with(connection(id).set_value("url", Value::missing())));
            return task.guarded(Arc::new(Unreadable(problem)));
        }
    };
    let mut mistakes = Vec::new();
    let wanted = undefined_connections(task.root());
    for system in exchange.parties().filter(|system| wanted.contains(&system.id) && system.url().is_some()) {
        let element = system.connection.iter().fold(connection(&system.id), |element, (option, text)| {
            let value = exchange.resolve(system, text).map_err(|problem| mistakes.push(problem));
            element.set_value(option, value.unwrap_or_else(|()| Value::missing()))
        });
        task = task.with(element.placed(&system.place));
    }
    let file = resolve_path(&file);
    let may_use_sql = exchange.sql_allowed.iter().any(|allowed| resolve_path(&exchange.folder().join(allowed)) == file);
    let file = file.strip_prefix(resolve_path(exchange.folder())).unwrap_or(&file).into();
    task.with_mistakes(mistakes).guarded(Arc::new(Rules { exchange, ledger, file, may_use_sql }))
}

/// The rules as they apply to one task.
struct Rules {
    exchange: Exchange,
    ledger: Ledger,
    /// The task's, from the exchange's folder.
    file: PathBuf,
    may_use_sql: bool,
}

/// While the rules cannot be read, no database may be used: any might be the centre.
struct Unreadable(Problem);

impl Guard for Unreadable {
    fn judge(&self, graph: &Graph, _: &[Declared]) -> Vec<Problem> {
        let message = format!("the exchange rules cannot be read, so no database may be used: {}", self.0);
        let user = graph.nodes.iter().find(|node| node.takes(Kind::Connection));
        Vec::from_iter(user.map(|node| node.mistake("connection", message)))
    }
}

fn find(folder: &Path) -> Option<PathBuf> {
    // A task or job that happens to have the name is no exchange, but a file that is past telling may be one.
    let is_exchange = |path: &PathBuf| Element::root_name(path).map_or(path.exists(), |root| root == "exchange");
    let real = resolve_path(folder);
    let above = real.ancestors().skip(1);
    [folder].into_iter().chain(above).map(|folder| folder.join(FILE_NAME)).find(is_exchange)
}

fn connection(id: &str) -> Element {
    Element::new("connection").set("id", id)
}

/// The ids of the connections that nodes name, and the task does not define.
fn undefined_connections(root: &Element) -> BTreeSet<String> {
    let defined: BTreeSet<_> = root.children_named("connection").filter_map(|it| it.get("id")).map(str::trim).collect();
    let nodes = root.children().iter().chain(root.children_named("phase").flat_map(Element::children));
    let named = nodes.filter_map(|node| node.get("connection")).map(str::trim);
    named.filter(|id| !defined.contains(id)).map(Into::into).collect()
}
