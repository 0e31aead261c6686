//! Databases as the source and the target of a run in parts.

use flowgate_tests::InParts;
use flowgate_tests::processes::{children_of, is_alive, signal, wait_until};

use crate::rig::{AS_CLIENT, Findings, ITEM, OLD, Rig, printing, sorted, writer};

fn in_parts<'a>(db: &'a Rig, nodes: &str) -> InParts<'a> {
    InParts::new(&db.sandbox, &db.task(nodes))
}

fn staging_tables(db: &Rig) -> String {
    db.sql(db.pick(
        "select name from sqlite_master where name like 'flowgate%'",
        "select tablename from pg_tables where tablename like 'flowgate%'",
        "select table_name from information_schema.tables where table_schema = database() and table_name like 'flowgate%'",
    ))
}

test_on!(all: every_mode_ends_as_in_a_local_run);
fn every_mode_ends_as_in_a_local_run(db: Rig) {
    // A key in two parts, a null key, a value that is too long, and one that only the table's constraint refuses.
    let rows = "2|b|20\n4|d|40\nNULL|n|0\n5|far too long|1\n3|C|31\n6|f|-1\n4|D|41\n7|g|70\n";
    let flagged = "1|a|10|deleted\n2|b|20|identical\n4|d|40|new\n3|C|31|changed\n4|D|41|changed\n5|e|1|odd\n";
    let bad = format!(r#"<writer id="bad" type="csv" from="out:rejected" path="-" {AS_CLIENT}/>"#);
    for mode in ["append", "replace", "upsert", "update", "delete", "apply", "sync"] {
        let input = match mode {
            "apply" => db.input(&format!("{ITEM} flag"), flagged),
            _ => db.input(ITEM, rows),
        };
        let nodes = format!("{input}{}{bad}", writer(&format!(r#"mode="{mode}""#)));
        let result = |run: &dyn Fn() -> flowgate_tests::Outcome| {
            db.create_items();
            let outcome = run().succeeds();
            let bad_rows = outcome.stdout.lines().filter(|line| line.starts_with("out|"));
            let bad_rows: Vec<_> = bad_rows.map(|line| line.split('|').take(4).collect::<Vec<_>>().join("|")).collect();
            (
                db.sql("select * from items order by 1; drop table items"),
                outcome.changes(),
                outcome.counts("out"),
                sorted(&bad_rows.join("\n")),
            )
        };
        assert_eq!(result(&|| in_parts(&db, &nodes).run(3)), result(&|| db.run(&nodes)), "{mode}");
    }
    assert_eq!(staging_tables(&db), "");
}

test_on!(all: attempts_stage_in_one_table_and_one_of_each_part_is_published);
fn attempts_stage_in_one_table_and_one_of_each_part_is_published(db: Rig) {
    db.sql("create table items (id integer, name varchar(10), qty integer)");
    let run = in_parts(&db, &(db.input(ITEM, OLD) + &writer("")));
    let (first, second) = (run.stage(2), run.stage(2));
    assert_eq!(db.sql(&format!("select count(*) from {}", staging_tables(&db))), "6\n");
    assert_eq!(db.items(), "");
    run.publish(&[first[0].clone(), second[1].clone()]).succeeds();
    run.publish(&first).succeeds();
    run.discard();
    assert_eq!((db.items(), staging_tables(&db)), (OLD.into(), String::new()));
}

test_on!(all: sync_deletes_over_all_parts_unless_one_lacks_rows);
fn sync_deletes_over_all_parts_unless_one_lacks_rows(db: Rig) {
    db.create_items();
    let sync = |rows: &str| {
        let input = db.input(ITEM, rows).replacen("<reader", r#"<reader max-rejects="1""#, 1);
        in_parts(&db, &(input + &writer(r#"mode="sync""#))).run(3)
    };
    sync("").exits(1, &["the input is empty"]);
    assert_eq!(sync("1|a|10\n3|c|30\nx|b|20\n").succeeds().changes(), "2 unchanged, 1 withheld");
    assert_eq!(db.items(), OLD);
    assert_eq!(sync("1|a|10\n3|c|33\n").succeeds().changes(), "1 updated, 1 deleted, 1 unchanged");
    assert_eq!(db.items(), "1|a|10\n3|c|33\n");
}

test_on!(all: sync_compares_staged_values_of_every_type_exactly);
fn sync_compares_staged_values_of_every_type_exactly(db: Rig) {
    let fields = "id:int64 name flag:bool price:decimal(20,4) x:float64 y:float32 day:date at:timestamp zoned:timestamptz raw:binary";
    let rows = "1|张 |true|-9999999999999999.9999|0.30000000000000004|1.2345678|1969-12-31|2024-03-10 02:30:00.000001|2024-01-01T00:00:00+08:00|00ff\n\
                2|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL\n";
    let nodes = db.input(fields, rows) + &writer(r#"mode="sync" key="id" create="true""#);
    db.run(&nodes).succeeds();
    assert_eq!(in_parts(&db, &nodes).run(2).succeeds().changes(), "2 unchanged");
    db.sql("delete from items");
    assert_eq!(in_parts(&db, &nodes).run(2).succeeds().changes(), "2 inserted");
    assert_eq!(db.run(&nodes).succeeds().changes(), "2 unchanged");
}

test_on!(all: rows_that_have_gone_from_the_staging_table_fail_the_publication);
fn rows_that_have_gone_from_the_staging_table_fail_the_publication(db: Rig) {
    db.create_items();
    let run = in_parts(&db, &(db.input(ITEM, "7|x|1\n8|y|2\n") + &writer(r#"mode="replace""#)));
    let tokens = run.stage(2);
    db.sql(&format!("delete from {} where fg_0 = 8", staging_tables(&db).trim()));
    run.publish(&tokens).exits(1, &["rows of part 2"]);
    assert_eq!(db.items(), OLD);
    db.sql("drop table items");
    run.discard();
    assert_eq!(staging_tables(&db), "");
}

test_on!(servers: an_attempt_that_sleeps_in_its_transaction_holds_up_nothing_and_leaves_nothing);
fn an_attempt_that_sleeps_in_its_transaction_holds_up_nothing_and_leaves_nothing(db: Rig) {
    db.sql("create table items (n bigint)");
    let nodes =
        r#"<param name="rate" default="100000000"/><reader id="in" type="generate" count="600000" rate="${rate}"/>"#;
    let run = in_parts(&db, &format!("{nodes}{}", writer("")));
    run.split(1).succeeds();
    let late = run.start(&["run", "--part", "1", "-p", "rate=40000"]);
    let holders = db.pick(
        "",
        "select 1 from pg_locks l join pg_class c on c.oid = l.relation where c.relname like 'flowgate%' and l.mode = 'RowExclusiveLock'",
        &format!("set session transaction isolation level read uncommitted; select 1 from {} limit 1", staging_tables(&db)),
    ).to_owned();
    wait_until("the attempt has written", || !db.sql(&holders).is_empty());
    let worker = children_of(late.id())[0];
    signal(worker, "STOP");
    run.discard();
    assert_eq!(staging_tables(&db), "");
    signal(worker, "CONT");
    db.sandbox.outcome(late.wait_with_output().unwrap()).exits(1, &[]);
    assert_eq!((db.items(), staging_tables(&db), run.has_staged_files()), (String::new(), String::new(), false));
}

test_on!(all: a_table_that_is_yet_to_be_made_is_staged_in_the_folder);
fn a_table_that_is_yet_to_be_made_is_staged_in_the_folder(db: Rig) {
    let statement = r#"<reader id="clear" type="DB-execute" connection="db" query="delete from items where id > 1"/>"#;
    for (options, more, expected) in [
        (r#"create="true""#, "", OLD.to_owned()),
        (r#"stage-in="folder" mode="replace""#, "", OLD.into()),
        ("", statement, format!("1|a|10\n{OLD}")),
    ] {
        let run = in_parts(&db, &format!("{}{}{more}", db.input(ITEM, OLD), writer(options)));
        let tokens = run.stage(2);
        assert_eq!(staging_tables(&db), "");
        run.publish(&tokens).succeeds();
        assert_eq!(db.items(), expected);
    }
    let reading = printing(r#"table="items" split-by="id""#);
    in_parts(&db, &(reading + statement)).split(2).exits(2, &["node `in`", "before the statements on db"]);
}

test_on!(all: any_column_splits_a_table);
fn any_column_splits_a_table(db: Rig) {
    let stamp = db.timestamp_type();
    db.sql(&format!(
        "create table items (id bigint, name varchar(9), price decimal(9,2), day date, at {stamp}, none integer);
         insert into items values
           (-9223372036854775807 - 1, '', -0.01, '0001-01-01', '2024-01-01 00:00:00.5', null),
           (9223372036854775807, '张', 9999999.99, '9999-12-31', '2024-01-01 00:00:00', null),
           (-7, 'a', 0, '2024-01-01', null, null), (-7, 'a', 0, '2024-01-01', null, null),
           (0, 'A', null, null, '1969-12-31 23:59:59', null), (null, null, 1.5, '1969-12-31', null, null)"
    ));
    let whole = sorted(&db.read(r#"table="items""#).succeeds().stdout);
    for column in ["id", "name", "price", "day", "at", "none"] {
        let run = in_parts(&db, &printing(&format!(r#"table="items" split-by="{column}""#)));
        assert_eq!(sorted(&run.run(3).succeeds().stdout), whole, "{column}");
    }
}

test_on!(all: ranges_copy_a_table_within_its_database_side_by_side);
fn ranges_copy_a_table_within_its_database_side_by_side(db: Rig) {
    db.sql(&format!("create table source as select n as id from {}; create table items (id bigint)", db.numbers(900)));
    let reader = r#"<reader id="in" type="DB" connection="db" query="select id from source" split-by="id"/>"#;
    let run = in_parts(&db, &format!("{reader}{}", writer("")));
    run.split(3).succeeds();
    assert_eq!(run.attempt(2).succeeds().counts("in")[0], 300);
    let attempts = ["1", "2", "3"].map(|part| run.start(&["run", "--part", part]));
    let tokens = attempts.map(|it| db.sandbox.outcome(it.wait_with_output().unwrap()).succeeds().stdout.trim().into());
    run.publish(&tokens).succeeds();
    assert_eq!(db.items(), db.sql("select id from source order by 1"));
}

test_on!(all: one_cursor_serves_all_parts_and_local_runs);
fn one_cursor_serves_all_parts_and_local_runs(db: Rig) {
    for cursor in ["qty", "name"] {
        db.create_items();
        let nodes = printing(&format!(r#"table="items" split-by="id" cursor="{cursor}""#));
        let run = in_parts(&db, &nodes);
        run.split(2).succeeds();
        let first = run.token(1);
        // One row is too late for its part, and a newer one is in time for its own.
        db.sql("insert into items values (0, 'd', 40), (9, 'e', 50)");
        assert_eq!(sorted(&run.publish(&[first, run.token(2)]).succeeds().stdout), OLD);
        assert_eq!(sorted(&in_parts(&db, &nodes).run(3).succeeds().stdout), "0|d|40\n9|e|50\n");
        assert_eq!(in_parts(&db, &nodes).run(2).succeeds().stdout, "");

        db.sql("insert into items values (5, 'e', 50)");
        let overtaken = in_parts(&db, &nodes);
        let tokens = overtaken.stage(2);
        assert_eq!(db.run(&nodes).succeeds().stdout, "5|e|50\n");
        assert_eq!(overtaken.publish(&tokens).exits(1, &["another run has moved its cursor"]).stdout, "");
        db.sql("drop table items");
    }
}

test_on!(sqlite: the_cursor_of_a_side_that_is_read_whole_moves_at_publication);
fn the_cursor_of_a_side_that_is_read_whole_moves_at_publication(db: Rig) {
    db.create_items();
    let nodes = format!(
        r#"<reader id="in" type="generate" count="9"/><reader id="new" type="DB" connection="db" table="items" cursor="id"/>
           <transformer id="both" type="hash-join" from="in, new" on="n = id"/>
           <writer id="out" type="csv" from="both" path="-" {AS_CLIENT}/>"#
    );
    in_parts(&db, &nodes).stage(2);
    assert_eq!(in_parts(&db, &nodes).run(2).succeeds().stdout, OLD);
    assert_eq!(db.run(&nodes).succeeds().stdout, "");
}

test_on!(sqlite: a_publication_whose_command_is_killed_in_its_commit_is_repeated_or_in_doubt);
fn a_publication_whose_command_is_killed_in_its_commit_is_repeated_or_in_doubt(db: Rig) {
    let new = "4|d|40\n5|e|50\n";
    for (mode, is_in_doubt) in [("replace", false), ("append", true)] {
        db.create_items();
        let run = in_parts(&db, &(db.input(ITEM, new) + &writer(&format!(r#"mode="{mode}""#))));
        let tokens = run.stage(2);
        // A reader holds up SQLite's commit, and nothing before it.
        let reader = db.hold("begin; select count(*) from items");
        let mut command = run.start(&["publish", "--token", &tokens.join(",")]);
        wait_until("it commits", || run.staging().join("decision.json").exists());
        let worker = children_of(command.id())[0];
        command.kill().and_then(|()| command.wait()).unwrap();
        wait_until("its worker has ended", || !is_alive(worker));
        drop(reader);
        let again = run.publish(&tokens).exits(i32::from(is_in_doubt), &["items"]);
        assert_eq!(again.report["parts"]["in_doubt"], is_in_doubt);
        assert_eq!(db.items(), if is_in_doubt { OLD } else { new });
        run.discard();
        db.sql("drop table items");
    }
}
