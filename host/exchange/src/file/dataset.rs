//! `<dataset>`, with its fields and subscribers.

use std::time::Duration;

use flowgate_engine::Element;
use flowgate_jobs::Schedule;
use flowgate_plugin_api::schema::parse_type;
use flowgate_plugin_api::unknown_name;
use serde::Deserialize;

use super::{Loader, grammar};
use crate::{Dataset, Exchange, Field, Subscriber, System};

const PARTS: [&str; 3] = ["field", "subscriber", "schedule"];
const MOST_FIELDS: usize = 2_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Options {
    id: Option<String>,
    name: Option<String>,
    table: Option<String>,
    key: Option<Vec<String>>,
    producer: Option<Vec<String>>,
    source_table: Option<String>,
    query: Option<String>,
    collect: Option<bool>,
    max_rejects: Option<String>,
    max_deletes: Option<String>,
    allow_empty: Option<bool>,
    overdue: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FieldOptions {
    name: Option<String>,
    r#type: String,
    nullable: bool,
    from: Option<String>,
    format: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SubscriberOptions {
    system: Option<String>,
    fields: Option<Vec<String>>,
    table: Option<String>,
    deliver: Option<bool>,
}

impl Loader {
    pub(super) fn dataset(&mut self, element: &Element, exchange: &Exchange) -> Option<Dataset> {
        let own = element.keeping(|name| !PARTS.contains(&name));
        let options: Options = own.read_options(&grammar::dataset(), &mut self.mistakes);
        let id = self.id(element, options.id)?;
        let fields = self.fields(element);
        if options.key.as_ref().is_some_and(Vec::is_empty) {
            self.mistake(element.place_of("key"), "`key` is empty; name the fields that identify a row");
        }
        let producer = match options.producer.as_deref() {
            Some([producer]) => self.find_system(element, "producer", producer, exchange),
            Some(_) => {
                self.mistake(element.place_of("producer"), "a dataset has exactly one producer; split it in two");
                None
            }
            None => None,
        };
        let table = options.table.map_or(id.clone(), |table| table.trim().into());
        if options.query.is_some() && options.source_table.is_some() {
            self.mistake(element.place_of("query"), "give either `source-table` or `query`");
        }
        let source = match options.query {
            Some(query) => ("query", query),
            None => ("table", options.source_table.unwrap_or(table.clone()).replace('$', "$$")),
        };
        let safeguards =
            [("max-deletes", options.max_deletes), ("allow-empty", options.allow_empty.map(|it| it.to_string()))];
        let mut schedules = element.children_named("schedule");
        let mut dataset = Dataset {
            name: options.name.unwrap_or(id.clone()),
            id,
            table,
            key: self.find_fields(element, "key", &options.key.unwrap_or_default(), &fields),
            fields,
            producer: producer.map(|system| system.id.clone()).unwrap_or_default(),
            schedule: schedules.next().and_then(|schedule| Schedule::read(schedule, &mut self.mistakes)),
            subscribers: Vec::new(),
            source: self.is_derived(element, "collect", options.collect, producer).then_some(source),
            safeguards: safeguards.into_iter().filter_map(|(option, value)| Some((option, value?))).collect(),
            max_rejects: options.max_rejects,
            overdue: options.overdue.map(Duration::from_millis),
            place: element.place().clone(),
        };
        schedules.for_each(|extra| self.mistake(extra.place(), "a dataset has one <schedule>"));
        for subscriber in element.children_named("subscriber") {
            let subscriber = self.subscriber(subscriber, &dataset, exchange);
            dataset.subscribers.extend(subscriber);
        }
        Some(dataset)
    }

    fn fields(&mut self, dataset: &Element) -> Vec<Field> {
        if !(1..=MOST_FIELDS).contains(&dataset.children_named("field").count()) {
            let message =
                format!("a dataset needs its standard schema: 1 to {MOST_FIELDS} <field name=\"...\" type=\"...\"/>");
            self.mistake(dataset.place(), message);
        }
        let mut fields: Vec<Field> = Vec::new();
        for element in dataset.children_named("field").take(MOST_FIELDS) {
            let FieldOptions { name, r#type, nullable, from, format } =
                element.read_options(&grammar::field(), &mut self.mistakes);
            if let Err(message) = parse_type(&r#type) {
                self.mistake(element.place_of("type"), message);
            }
            match name.as_deref().map(str::trim) {
                Some("") => self.mistake(element.place(), "a field's name cannot be empty"),
                Some(name) if fields.iter().any(|field| field.is_called(name)) => {
                    self.mistake(element.place(), format!("there is already a field `{name}`"));
                }
                Some(name) => fields.push(Field { name: name.into(), type_name: r#type, nullable, from, format }),
                None => {}
            }
        }
        fields
    }

    fn subscriber(&mut self, element: &Element, dataset: &Dataset, exchange: &Exchange) -> Option<Subscriber> {
        let options: SubscriberOptions = element.read_options(&grammar::subscriber(), &mut self.mistakes);
        let asked = options.fields.map(|names| self.find_fields(element, "fields", &names, &dataset.fields));
        let names = dataset.fields.iter().map(|field| field.name.clone());
        let fields: Vec<_> = names.filter(|name| asked.as_ref().is_none_or(|asked| asked.contains(name))).collect();
        if let Some(missing) = dataset.key.iter().find(|name| !fields.contains(name)) {
            self.mistake(element.place_of("fields"), format!("`fields` must hold the key; add `{missing}`"));
        }
        let system = self.find_system(element, "system", options.system?.trim(), exchange)?;
        if system.id == dataset.producer {
            self.mistake(element.place(), format!("`{}` produces this dataset, and needs no subscription", system.id));
        } else if dataset.subscribers.iter().any(|earlier| earlier.system == system.id) {
            self.mistake(element.place(), format!("`{}` already subscribes to this dataset; keep one", system.id));
        }
        Some(Subscriber {
            system: system.id.clone(),
            fields,
            table: options.table.map_or(dataset.table.clone(), |table| table.trim().into()),
            is_delivered: self.is_derived(element, "deliver", options.deliver, Some(system)),
            place: element.place().clone(),
        })
    }

    /// Unless the file says, a step is derived if its system has a database.
    fn is_derived(&mut self, element: &Element, option: &str, wish: Option<bool>, system: Option<&System>) -> bool {
        let without_database = system.filter(|system| system.url().is_none());
        if let Some(System { id, .. }) = without_database.filter(|_| wish == Some(true)) {
            self.mistake(element.place_of(option), format!("`{option}` needs a database; give `{id}` a `url`"));
        }
        wish.unwrap_or(without_database.is_none())
    }

    fn find_system<'a>(
        &mut self,
        element: &Element,
        option: &str,
        id: &str,
        exchange: &'a Exchange,
    ) -> Option<&'a System> {
        let system = exchange.systems.iter().find(|system| system.id == id);
        if system.is_none() {
            let known = exchange.systems.iter().map(|system| system.id.as_str());
            self.mistake(element.place_of(option), unknown_name("system", id, known));
        }
        system
    }

    /// The names as the dataset spells them.
    fn find_fields(&mut self, element: &Element, option: &str, names: &[String], fields: &[Field]) -> Vec<String> {
        let found = names.iter().take(MOST_FIELDS).filter(|_| !fields.is_empty()).filter_map(|name| {
            let field = fields.iter().find(|field| field.is_called(name));
            if field.is_none() {
                let known = fields.iter().map(|field| field.name.as_str());
                self.mistake(element.place_of(option), unknown_name("field", name, known));
            }
            Some(field?.name.clone())
        });
        found.collect()
    }
}

impl Field {
    /// As tasks find fields: perhaps in double quotes, and in any letter case.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        fn folded(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|&it| it != '"').flat_map(char::to_lowercase)
        }
        folded(&self.name).eq(folded(name))
    }
}
