//! Reads `exchange.xml`, with every mistake.

mod dataset;
pub mod grammar;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use flowgate_engine::{Element, Place, Problem};
use flowgate_jobs::Webhook;
use flowgate_plugin_api::{Opt, unknown_name};
use serde::Deserialize;

use crate::guard::TableName;
use crate::{Exchange, System};

const PARTS: [&str; 5] = ["centre", "system", "dataset", "allow-sql", "webhook"];
const MOST_SYSTEMS: usize = 500;
const MOST_DATASETS: usize = 2_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    id: Option<String>,
    name: Option<String>,
    url: Option<String>,
    user: Option<String>,
    password: Option<String>,
    task: Option<String>,
    alias: Vec<Options>,
}

#[derive(Default)]
struct Loader {
    mistakes: Vec<Problem>,
}

impl Exchange {
    /// It needs no plug-in and no environment: the URLs are resolved when a task uses them.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Vec<Problem>> {
        let root = Element::read(path.as_ref(), "exchange").map_err(|problem| vec![problem])?;
        for (part, most) in [("system", MOST_SYSTEMS), ("dataset", MOST_DATASETS)] {
            if let Some(excess) = root.children_named(part).nth(most) {
                return Err(vec![Problem::config(format!("more {part}s than the limit of {most}")).at(excess.place())]);
            }
        }
        let mut loader = Loader::default();
        let exchange = loader.exchange(&root, path.as_ref());
        loader.mistakes.sort_by(|one, other| one.place.cmp(&other.place));
        if loader.mistakes.is_empty() { Ok(exchange) } else { Err(loader.mistakes) }
    }
}

impl Loader {
    fn mistake(&mut self, place: &Option<Place>, message: impl std::fmt::Display) {
        self.mistakes.push(Problem::config(message).at(place));
    }

    fn exchange(&mut self, root: &Element, path: &Path) -> Exchange {
        let own = root.keeping(|name| name == "description");
        let options: Options = own.read_options(&grammar::exchange(), &mut self.mistakes);
        for element in root.children().iter().filter(|it| it.name() != "description" && !PARTS.contains(&it.name())) {
            self.mistake(element.place(), unknown_name("element", element.name(), PARTS));
        }
        let centres: Vec<_> = root.children_named("centre").collect();
        if centres.len() != 1 {
            let place = centres.get(1).unwrap_or(&root).place();
            self.mistake(place, "an exchange has exactly one <centre url=\"...\"/>, its central database");
        }
        let mut exchange = Exchange {
            name: options.name.unwrap_or("exchange".into()),
            file: path.into(),
            centre: centres.first().and_then(|centre| self.system(centre, &grammar::centre())).unwrap_or_default(),
            systems: root.children_named("system").filter_map(|it| self.system(it, &grammar::system())).collect(),
            datasets: Vec::new(),
            sql_allowed: Vec::new(),
            webhooks: root.children_named("webhook").map(|it| Webhook::read(it, &mut self.mistakes)).collect(),
        };
        exchange.datasets = root.children_named("dataset").filter_map(|it| self.dataset(it, &exchange)).collect();
        for element in root.children_named("allow-sql") {
            let options: Options = element.read_options(&grammar::allow_sql(), &mut self.mistakes);
            exchange.sql_allowed.extend(options.task.map(|task| task.trim().into()));
        }
        self.check_twins(&exchange);
        exchange
    }

    fn system(&mut self, element: &Element, known: &[Opt]) -> Option<System> {
        let Options { id, name, url, user, password, alias, .. } = element.read_options(known, &mut self.mistakes);
        let id = self.id(element, id)?;
        let connection = [("url", url), ("user", user), ("password", password)];
        Some(System {
            name: name.unwrap_or(id.clone()),
            id,
            connection: connection.into_iter().filter_map(|(option, value)| Some((option, value?))).collect(),
            aliases: alias.into_iter().filter_map(|alias| alias.url).collect(),
            place: element.place().clone(),
        })
    }

    /// An id becomes part of the names of jobs, steps and files.
    fn id(&mut self, element: &Element, id: Option<String>) -> Option<String> {
        let id = id?.trim().to_owned();
        if id.is_empty() || !id.chars().all(|character| character.is_alphanumeric() || "-_".contains(character)) {
            let message = "an id is made of letters, digits, - and _; give what people call it in `name`";
            self.mistake(element.place_of("id"), message);
        }
        Some(id)
    }

    fn check_twins(&mut self, exchange: &Exchange) {
        let (mut systems, mut datasets) = (BTreeSet::new(), BTreeSet::new());
        for system in exchange.parties().filter(|system| !systems.insert(&system.id)) {
            self.mistake(&system.place, format!("the id `{}` is taken; rename one", system.id));
        }
        let mut tables: BTreeMap<_, Vec<(TableName, &str)>> = BTreeMap::new();
        // Datasets may share a source, but no delivery may overwrite one.
        for dataset in &exchange.datasets {
            if let Some(("table", table)) = &dataset.source {
                let name = TableName::parse(table);
                tables.entry((&dataset.producer, name.name.clone())).or_default().push((name, &dataset.id));
            }
        }
        for dataset in &exchange.datasets {
            if !datasets.insert(&dataset.id) {
                self.mistake(&dataset.place, format!("there is already a dataset `{}`; rename one", dataset.id));
                continue;
            }
            let copies =
                dataset.subscribers.iter().filter(|it| it.is_delivered).map(|it| (&it.system, &it.table, &it.place));
            for (owner, table, place) in
                [(&exchange.centre.id, &dataset.table, &dataset.place)].into_iter().chain(copies)
            {
                let name = TableName::parse(table);
                let namesakes = tables.entry((owner, name.name.clone())).or_default();
                match namesakes.iter().find(|(other, _)| other.may_be(&name)) {
                    Some((_, first)) if *first != dataset.id => {
                        self.mistake(
                            place,
                            format!("`{table}` of `{owner}` already holds `{first}`; give each dataset its own table"),
                        );
                    }
                    _ => namesakes.push((name, &dataset.id)),
                }
            }
        }
    }
}
