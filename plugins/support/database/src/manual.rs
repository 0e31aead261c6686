//! How the components describe themselves.

use flowgate_plugin_api::{Description, Example, Opt};

use crate::Driver;

fn connection() -> Opt {
    Opt::connection("connection", "The `<connection>` to use.").required()
}

fn timeout() -> Opt {
    Opt::duration("timeout", "The longest wait for the database's answer, or for a lock. With none, it waits on.")
}

fn with_schemes<D: Driver>(description: Description) -> Description {
    D::SCHEMES.iter().fold(description, |description, scheme| description.scheme(scheme))
}

/// A task whose first phase has `nodes`, and whose second prints the table `rooms`.
fn example<D: Driver>(nodes: &str, output: &str) -> Example {
    let (kind, url) = (D::TYPE, D::EXAMPLE_URL);
    let task = format!(
        r#"<task name="rooms">
  <connection id="db" url="{url}"/>
{nodes}
  <phase number="1">
    <reader id="rooms" type="{kind}" connection="db" query="SELECT id, seats FROM rooms ORDER BY id"/>
    <writer id="out" type="csv" from="rooms" path="-"/>
  </phase>
</task>
"#
    );
    Example::new(&task, output)
}

fn sync_example<D: Driver>() -> Example {
    let nodes = format!(
        r#"  <reader id="file" type="csv" path="rooms.csv"/>
  <writer id="load" type="{}" from="file" connection="db" table="rooms" mode="sync" key="id" create="true"/>"#,
        D::TYPE
    );
    example::<D>(&nodes, "id,seats\nA1,40\nB2,120\n").file("rooms.csv", "id,seats\nB2,120\nA1,40\n")
}

pub(crate) fn reader<D: Driver>() -> Description {
    let options = [
        connection(),
        Opt::text("table", "A table or view, as `name` or `schema.name`."),
        Opt::sql("query", "A query, instead of `table`. `:name` binds a parameter."),
        Opt::text("cursor", "A column that grows, such as a time of change. Each run reads only the new rows."),
        Opt::text("lookback", "How far behind the cursor to look for late rows: `10m`, or a number for a numeric one."),
        Opt::text("split-by", "The column by which `--partition`, or a run in parts, divides the rows."),
        timeout(),
    ];
    with_schemes::<D>(Description::reader(D::TYPE, &format!("Reads a table or a query from {}.", D::TITLE)))
        .details("The types are the database's own. `docs/databases.md` lists them, with the forms of the URL.")
        .rejects()
        .options(options)
        .example(sync_example::<D>())
}

pub(crate) fn writer<D: Driver>() -> Description {
    let assignment = || {
        [
            Opt::text("field", "A column of the table.").required(),
            Opt::text("value", "What it is set to; null if this is left out."),
        ]
    };
    let modes = ["append", "replace", "upsert", "update", "delete", "apply", "sync"];
    let options = [
        connection(),
        Opt::text("table", "The table, as `name` or `schema.name`.").required(),
        Opt::choice("mode", &modes, "What the rows do to the table.").default("append"),
        Opt::bool("create", "Makes the table if it is missing, with `key` as its primary key.").default(false),
        Opt::names("key", "The fields that identify a row. The table's primary key, if this is left out."),
        Opt::names("compare", "The fields that decide whether a row has changed. All, if this is left out."),
        Opt::sql("scope", "A condition on the table's columns. No other row is touched."),
        Opt::text("flag", "For `apply`, the field that says `new`, `changed`, `deleted` or `identical`.")
            .default("flag"),
        Opt::group("on-delete", "Sets a column instead of deleting the row.", assignment()),
        Opt::group("on-restore", "Sets a column when a row that `on-delete` marked comes back.", assignment()),
        Opt::text("max-deletes", "Fails the run if more rows would go: a count, or a percentage such as `5%`."),
        Opt::bool("allow-empty", "Lets an empty input empty the table, in `replace` and `sync`.").default(false),
        Opt::choice(
            "overflow",
            &["reject", "truncate"],
            "Whether a value too long for its column is a bad row, or cut.",
        )
        .default("reject"),
        Opt::bool("round", "Rounds a number or a time that is finer than its column, instead of rejecting it.")
            .default(false),
        Opt::choice(
            "stage-in",
            &["table", "folder"],
            "Where the rows of a run in parts wait: in a table beside the target, or in the run's shared folder.",
        )
        .default("table"),
        timeout(),
    ];
    with_schemes::<D>(Description::writer(D::TYPE, &format!("Loads or updates a table in {}.", D::TITLE)))
        .details(
            "Fields go to the columns of the same name, and other columns are left alone. All writers of a phase on one \
             connection commit together. `docs/sync.md` explains the modes.",
        )
        .rejects()
        .options(options)
        .example(sync_example::<D>())
}

pub(crate) fn execute<D: Driver>() -> Description {
    let kind = format!("{}-execute", D::TYPE);
    let node = format!(
        r#"  <param name="seats" default="40"/>
  <reader id="set-up" type="{kind}" connection="db">
    <query>
      DROP TABLE IF EXISTS rooms;
      CREATE TABLE rooms (id VARCHAR(8) PRIMARY KEY, seats INTEGER);
      INSERT INTO rooms VALUES ('A1', :seats);
    </query>
  </reader>"#
    );
    Description::reader(&kind, &format!("Runs SQL statements in {}.", D::TITLE))
        .details("It runs before the other nodes of its phase, in their transaction, and gives no rows.")
        .option(connection())
        .option(Opt::sql("query", "Statements, with `;` between them. `:name` binds a parameter.").required())
        .option(timeout())
        .example(example::<D>(&node, "id,seats\nA1,40\n"))
}
