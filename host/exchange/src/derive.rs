//! The jobs that sync each dataset from its producer to the centre, and from there to its approved subscribers.

use flowgate_engine::{Element, Place};
use flowgate_jobs::{Job, Step, Work};

use crate::{Dataset, Exchange, Field, Ledger, Subscriber};

/// The id of the step from the producer to the centre.
pub const COLLECT_STEP: &str = "collect";
/// A sync can always be repeated.
const RETRIES: u32 = 2;

/// The id of the step from the centre to a subscriber.
pub fn delivery_step(system: &str) -> String {
    format!("to-{system}")
}

impl Exchange {
    /// One for each dataset that has anything to collect or deliver.
    pub fn jobs(&self, ledger: &Ledger) -> Vec<Job> {
        let jobs = self.datasets.iter().map(|dataset| self.job(dataset, ledger));
        jobs.filter(|job| !job.steps.is_empty()).collect()
    }

    /// A job with each of the derived jobs as a step.
    pub fn whole_job(&self, ledger: &Ledger) -> Job {
        let mut whole = Job::new(&self.name);
        whole.file.clone_from(&self.file);
        let nest = |job: Job| Step::new(&job.name.clone(), Work::Job { path: self.file.clone(), job: job.into() });
        self.jobs(ledger).into_iter().map(nest).fold(whole, Job::with)
    }

    fn job(&self, dataset: &Dataset, ledger: &Ledger) -> Job {
        let mut job = Job::new(&dataset.job_name());
        job.description = Some(format!("Syncs {} from its producer to its subscribers.", dataset.name));
        (job.file, job.schedule, job.overdue) = (self.file.clone(), dataset.schedule.clone(), dataset.overdue);
        job.webhooks.clone_from(&self.webhooks);
        job.steps.extend(dataset.source.as_ref().map(|source| self.collection(dataset, source)));
        for subscriber in dataset.subscribers.iter().filter(|subscriber| subscriber.is_delivered) {
            let fields = ledger.subscription(dataset, subscriber).approved_fields;
            if dataset.key.iter().all(|name| fields.contains(name)) {
                job.steps.push(self.delivery(dataset, subscriber, &fields));
            }
        }
        job
    }

    fn collection(&self, dataset: &Dataset, (option, source): &(&str, String)) -> Step {
        let renamed = |field: &Field| match &field.from {
            Some(from) => format!("{} as {}", quoted(from), quoted(&field.name)),
            None => quoted(&field.name),
        };
        let casts = dataset.fields.iter().map(|field| match &field.format {
            Some(format) => cast(field).set("format", literal(format)),
            None => cast(field),
        });
        let required = dataset.fields.iter().filter(|field| !field.nullable && !dataset.key.contains(&field.name));
        let required: Vec<_> = required.map(|field| format!("{} IS NOT NULL", in_quotes(&field.name))).collect();
        let assertion = Element::writer("not-null", "assert").set("from", "fields").set("that", required.join(" AND "));
        let tolerant =
            |node: Element| dataset.max_rejects.iter().fold(node, |node, most| node.set("max-rejects", most));
        let nodes = [
            tolerant(self.database(Element::reader, "read", &dataset.producer).set(option, source)),
            tolerant(select(dataset.fields.iter().map(renamed), casts)),
            self.writer(dataset, &self.centre.id, &dataset.table),
        ];
        let nodes = nodes.into_iter().chain((!required.is_empty()).then_some(assertion));
        step(dataset, COLLECT_STEP, nodes, &dataset.place)
    }

    fn delivery(&self, dataset: &Dataset, subscriber: &Subscriber, approved: &[String]) -> Step {
        let casts = dataset.fields.iter().filter(|field| approved.contains(&field.name)).map(cast);
        let nodes = [
            self.database(Element::reader, "read", &self.centre.id).set("table", literal(&dataset.table)),
            select(approved.iter().map(|name| quoted(name)), casts),
            self.writer(dataset, &subscriber.system, &subscriber.table),
        ];
        let mut step = step(dataset, &delivery_step(&subscriber.system), nodes, &subscriber.place);
        step.after.extend(dataset.is_collected().then(|| COLLECT_STEP.into()));
        step
    }

    fn writer(&self, dataset: &Dataset, system: &str, table: &str) -> Element {
        let key: Vec<_> = dataset.key.iter().map(|name| quoted(name)).collect();
        let writer = self.database(Element::writer, "write", system).set("from", "fields").set("table", literal(table));
        let writer = writer.set("mode", "sync").set("key", key.join(", ")).set("create", true);
        dataset.safeguards.iter().fold(writer, |writer, (option, value)| writer.set(option, value))
    }

    /// A node of the type that the system's URL calls for.
    fn database(&self, node: fn(&str, &str) -> Element, id: &str, system: &str) -> Element {
        let party = self.parties().find(|party| party.id == system);
        let url = party.and_then(|party| self.resolve(party, party.url()?).ok());
        let scheme = url.and_then(|url| Some(url.text().trim().split_once(':')?.0.to_lowercase()));
        let type_name = match scheme.as_deref() {
            Some("postgresql") => "postgres",
            Some("mariadb") => "mysql",
            Some(scheme) => scheme,
            // The URL is at fault, and any database plug-in will say so.
            None => "sqlite",
        };
        node(id, type_name).set("connection", system)
    }
}

fn step(dataset: &Dataset, id: &str, nodes: impl IntoIterator<Item = Element>, place: &Option<Place>) -> Step {
    let task = Element::new("task").set("name", format!("{}-{id}", dataset.id));
    let mut step = Step::new(id, Work::Inline(nodes.into_iter().fold(task, Element::with).placed(place)));
    (step.retries, step.place) = (RETRIES, place.clone());
    step
}

fn select(fields: impl Iterator<Item = String>, casts: impl Iterator<Item = Element>) -> Element {
    let fields = fields.collect::<Vec<_>>().join(", ");
    casts.fold(Element::transformer("fields", "select").set("from", "read").set("fields", fields), Element::with)
}

fn cast(field: &Field) -> Element {
    Element::new("cast").set("field", quoted(&field.name)).set("type", &field.type_name)
}

/// A field's name for a list.
fn quoted(name: &str) -> String {
    if name.chars().all(|character| character.is_alphanumeric() || character == '_') {
        name.into()
    } else {
        in_quotes(name)
    }
}

fn in_quotes(name: &str) -> String {
    format!("\"{}\"", literal(name).replace('"', "\"\""))
}

/// Text that a task's substitution leaves as it is.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}
