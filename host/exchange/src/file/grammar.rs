//! The options of the elements of `exchange.xml`.

use flowgate_plugin_api::Opt;

pub fn exchange() -> Vec<Opt> {
    vec![Opt::text("name", "Its name in messages."), Opt::text("description", "What it is for.")]
}

pub fn centre() -> Vec<Opt> {
    let id = Opt::text("id", "What tasks call its connection.").default("centre");
    party(id, Opt::text("url", "Where the central database is.").required())
}

pub fn system() -> Vec<Opt> {
    let id = Opt::text("id", "What datasets call it, and tasks its connection.").required();
    party(id, Opt::text("url", "Where its database is, unless it exchanges only files."))
}

fn party(id: Opt, url: Opt) -> Vec<Opt> {
    vec![
        id,
        url,
        Opt::text("name", "What people call it."),
        Opt::text("user", "The user, unescaped."),
        Opt::text("password", "The password, unescaped."),
        Opt::group("alias", "Another way to the same database.", [Opt::text("url", "Its URL.").required()]),
    ]
}

pub fn dataset() -> Vec<Opt> {
    vec![
        Opt::text("id", "What subscriptions and its job call it.").required(),
        Opt::text("name", "What people call it."),
        Opt::text("description", "What it holds."),
        Opt::text("table", "Its table in the centre; its id if left out."),
        Opt::names("key", "The fields that identify a row.").required(),
        Opt::names("producer", "The one system that may write it.").required(),
        Opt::text("source-table", "The producer's table; `table` if left out."),
        Opt::text("query", "A query on the producer's database, instead of `source-table`."),
        Opt::bool("collect", "Whether a derived job fills it, and not a task of yours."),
        Opt::text(
            "max-rejects",
            "How many of the producer's rows may fail to fit the schema: a count, or a percentage.",
        ),
        Opt::text("max-deletes", "Fails a sync that would delete more rows: a count, or a percentage such as 5%."),
        Opt::bool("allow-empty", "Lets a sync empty a table."),
        Opt::duration("overdue", "How long after its time its job should have ended.").min(1),
    ]
}

pub fn field() -> Vec<Opt> {
    vec![
        Opt::text("name", "The field's name.").required(),
        Opt::text("type", "The type of its values.").default("string"),
        Opt::bool("nullable", "Whether it may be null.").default(true),
        Opt::text("from", "Its name at the producer, if that differs."),
        Opt::text("format", "How the producer spells it in text, such as dd.MM.yyyy."),
        Opt::text("description", "What it means."),
    ]
}

pub fn subscriber() -> Vec<Opt> {
    vec![
        Opt::text("system", "The system that asks to read the dataset.").required(),
        Opt::names("fields", "The fields that it asks for, with the key; all if left out."),
        Opt::text("table", "The table in its own database; named as in the centre if left out."),
        Opt::bool("deliver", "Whether a derived job delivers to it, and not a task of yours."),
    ]
}

pub fn allow_sql() -> Vec<Opt> {
    vec![
        Opt::text("task", "A task file that may use free SQL, and any table that is no dataset, on the centre.")
            .required(),
        Opt::text("reason", "Why it needs to."),
    ]
}
