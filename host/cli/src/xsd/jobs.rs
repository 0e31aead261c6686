//! The elements of job files and of `exchange.xml`.

use flowgate_exchange::grammar as of_exchange;
use flowgate_jobs::grammar;
use flowgate_plugin_api::Opt;

use super::markup::{any_number_of, tag};
use super::options::{self, Offer, Options};
use super::{element, reference};
use crate::arguments::XsdVersion;

pub fn job(version: XsdVersion) -> String {
    let plain = |name, help, known| plain(name, help, known, version);
    let step_parts = [
        description(),
        plain("param", "A parameter for the step's task or job.", grammar::setting()),
        plain("env", "An environment variable for the step's program.", grammar::setting()),
        tag("element", &[("name", "arg"), ("type", "xs:string")], []),
        reference("task"),
    ];
    let parts = [
        description(),
        plain("param", "A value that -p or a request can set.", grammar::param()),
        plain("schedule", "When the server runs the job.", grammar::schedule()),
        plain("webhook", "Whom the server tells of trouble.", grammar::webhook()),
        element("step", "A task, a job or a program.", [holder(step_parts, &grammar::step())]),
    ];
    let ids = [tag("selector", &[("xpath", "step")], []), tag("field", &[("xpath", "@id")], [])];
    let content = [holder(parts, &grammar::job()), tag("unique", &[("name", "step-id")], ids)];
    element("job", "Steps, in the order that their links give.", content)
}

pub fn exchange(version: XsdVersion) -> String {
    let plain = |name, help, known| plain(name, help, known, version);
    let dataset_parts = [
        description(),
        tag("element", &[("name", "query"), ("type", "xs:string")], []),
        plain("schedule", "When the server syncs the dataset.", grammar::schedule()),
        plain("field", "One field of its standard schema.", of_exchange::field()),
        plain("subscriber", "A system that asks to read it.", of_exchange::subscriber()),
    ];
    let parts = [
        description(),
        plain("centre", "The central database.", of_exchange::centre()),
        plain("system", "A system that produces or reads datasets.", of_exchange::system()),
        element("dataset", "A table of the centre.", [holder(dataset_parts, &of_exchange::dataset())]),
        plain("allow-sql", "Lets a task use free SQL on the centre.", of_exchange::allow_sql()),
        plain("webhook", "Whom the server tells of trouble with a derived job.", grammar::webhook()),
    ];
    element("exchange", "Systems, and the datasets that they exchange.", [holder(parts, &of_exchange::exchange())])
}

fn plain(name: &str, help: &str, known: Vec<Opt>, version: XsdVersion) -> String {
    element(name, help, [Options::of(Offer::all("", known)).complex_type(version, [])])
}

fn description() -> String {
    tag("element", &[("name", "description"), ("type", "xs:string")], [])
}

/// The type of an element that holds others, and so takes its own options only as attributes.
pub fn holder(parts: impl IntoIterator<Item = String>, known: &[Opt]) -> String {
    tag("complexType", &[], [any_number_of(parts)].into_iter().chain(known.iter().map(options::attribute_only)))
}
