//! MySQL takes many rows by `LOAD DATA LOCAL`, which must store and refuse exactly what inserts do.

use crate::rig::{Findings, Rig, writer};

const ROWS: u64 = 3000;

fn rows(special: impl Fn(u64) -> Option<String>) -> String {
    (1..=ROWS).map(|id| special(id).unwrap_or(format!("{id}|n|1")) + "\n").collect()
}

fn loads_so_far(db: &Rig) -> u64 {
    db.sql("show global status like 'Com_load'").trim().rsplit('|').next().unwrap().parse().unwrap()
}

test_on!(mysql: text_stays_text);
fn text_stays_text(db: Rig) {
    db.sql("create table items (id integer, name varchar(20))");
    let names = ["\\N", "NULL", "a\tb", "a\nb\r", "\\", "\\n", "", "\0'\u{1a}", "张三😀", "\u{feff}"];
    let lines = (0..ROWS as usize).map(|id| format!("\"{}\",{id}\n", names[id % names.len()]));
    db.sandbox.write("in.csv", format!("name,id\n{},{ROWS}\n", lines.collect::<String>()));
    let before = loads_so_far(&db);
    db.run(&(r#"<reader id="in" type="csv" path="in.csv"/>"#.to_owned() + &writer(""))).succeeds();
    assert!(loads_so_far(&db) > before);
    let hexadecimal = names.map(|name| name.bytes().map(|byte| format!("{byte:02X}")).collect::<String>() + "|300\n");
    let stored = db.sql("select hex(min(name)), count(*) from items group by hex(name) order by min(id)");
    assert_eq!(stored.trim(), hexadecimal.concat() + "NULL|1");
}

test_on!(mysql: rows_that_it_would_skip_or_change_are_rejected);
fn rows_that_it_would_skip_or_change_are_rejected(db: Rig) {
    db.sql(
        "create table amounts (qty integer primary key);
         insert into amounts values (-1), (1), (9);
         create table items (id integer primary key, name varchar(10) character set latin1,
                             qty integer check (qty >= 0), foreign key (qty) references amounts (qty));
         create trigger longer before insert on items for each row
             set new.name = if(new.qty = 9, repeat('x', 11), new.name)",
    );
    for bad in ["1|twice|1", "2000|check|-1", "2000|foreign|2", "2000|张|1", "2000|trigger|9"] {
        let outcome = db.write(r#"mode="replace" max-rejects="1""#, &rows(|id| (id == 2000).then(|| bad.into())));
        assert_eq!(outcome.succeeds().rejected_rows("out"), [2000], "{bad}");
        assert_eq!(db.sql("select count(*), max(name) from items").trim(), format!("{}|n", ROWS - 1), "{bad}");
    }
}

test_on!(mysql: inserts_take_over_where_it_cannot_be_used);
fn inserts_take_over_where_it_cannot_be_used(db: Rig) {
    db.sql(
        "create table kept (id integer, name varchar(10), qty integer);
         create table one (n integer);
         insert into one values (1);
         create view items as select id, name, qty from kept, one",
    );
    db.write("", &rows(|_| None)).succeeds();
    assert_eq!(db.sql("select count(*) from kept").trim(), ROWS.to_string());
}
