//! `flowgate xsd`: an XML Schema for task, job and exchange files, from the same descriptions that check them.
//!
//! XSD 1.0 cannot choose an element's type by an attribute, so there a role allows the options of all its components.

mod jobs;
mod markup;
mod options;
mod values;

use flowgate_engine::Catalog;
use flowgate_engine::graph::{general_options, grammar};
use flowgate_plugin_api::description::{Description, Opt, Role};
use markup::{documentation, tag};
use options::{Offer, Options};

use crate::arguments::XsdVersion;

const ROLES: [Role; 3] = [Role::Reader, Role::Transformer, Role::Writer];

pub fn render(catalog: &Catalog, version: XsdVersion) -> String {
    let components: Vec<_> = catalog.visible_components().iter().map(|component| component.description).collect();
    let nodes = ROLES.map(|role| {
        let of_role: Vec<_> = components.iter().copied().filter(|component| component.role == role).collect();
        node(role, &of_role, version)
    });
    let definitions = [
        ("param", "A value that -p can set.", grammar::param()),
        ("connection", "A database.", grammar::connection()),
        ("queue", "Carries rows from one node to another.", grammar::queue()),
    ];
    let definitions = definitions
        .map(|(name, help, known)| element(name, help, [Options::of(Offer::all("", known)).complex_type(version, [])]));
    let schema = tag("element", &[("name", "schema"), ("type", options::SCHEMA_TYPE)], []);
    let parts = [task(), jobs::job(version), jobs::exchange(version), phase(), schema]
        .into_iter()
        .chain(definitions)
        .chain(nodes);
    let parts = parts.chain([options::schema_type(version), values::substituted()]);
    let namespace = ("xmlns:xs", "http://www.w3.org/2001/XMLSchema");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", tag("schema", &[namespace], parts))
}

fn element(name: &str, help: &str, content: impl IntoIterator<Item = String>) -> String {
    tag("element", &[("name", name)], [documentation(help)].into_iter().chain(content))
}

fn container(definitions: impl IntoIterator<Item = String>, known: Vec<Opt>) -> String {
    let members = ["reader", "transformer", "writer", "queue"].map(reference);
    jobs::holder(definitions.into_iter().chain(members), &known)
}

fn reference(name: &str) -> String {
    tag("element", &[("ref", name)], [])
}

fn task() -> String {
    let description = tag("element", &[("name", "description")], []);
    let definitions = ["param", "connection", "schema", "phase"].map(reference).into_iter().chain([description]);
    let nodes = ROLES.map(|role| format!("{role}|phase/{role}")).join("|");
    let ids = [tag("selector", &[("xpath", &nodes)], []), tag("field", &[("xpath", "@id")], [])];
    let content = [container(definitions, grammar::task()), tag("unique", &[("name", "node-id")], ids)];
    element("task", "Nodes, and the queues between them.", content)
}

fn phase() -> String {
    element("phase", "Nodes that run and commit together.", [container([], grammar::phase())])
}

fn node(role: Role, components: &[&Description], version: XsdVersion) -> String {
    let types = components.iter().map(|component| (component.type_name.as_str(), component.summary.as_str()));
    let type_help = documentation("Which component it is; see `flowgate plugins`.");
    let fixed = [
        options::attribute_only(&Opt::text("id", "What other nodes call it.").required()),
        tag("attribute", &[("name", "type"), ("use", "required")], [type_help, values::component_types(types)]),
    ];
    let from = Opt::text("from", "The nodes that feed its inputs, in order: NODE or NODE:PORT, separated by commas.");
    let from = Offer::all("", Vec::from_iter((role != Role::Reader).then_some(from)));
    let type_for = |components: &[&Description], version| {
        let offers = components.iter().flat_map(|component| {
            Offer::all(&component.type_name, [component.options.clone(), general_options(component)].concat())
        });
        Options::of(from.iter().cloned().chain(offers)).complex_type(version, fixed.clone())
    };
    // The last resort serves a type that is unknown, or is a parameter.
    let of_any = type_for(components, XsdVersion::Common);
    let help = format!("A node that is a {role}.");
    if version == XsdVersion::Common {
        return element(&role.to_string(), &help, [of_any]);
    }
    let alternatives = components.iter().map(|component| {
        let test = format!("@type = '{}'", component.type_name.replace('\'', "''"));
        tag("alternative", &[("test", &test)], [type_for(&[component], version)])
    });
    element(&role.to_string(), &help, alternatives.chain([tag("alternative", &[], [of_any])]))
}
