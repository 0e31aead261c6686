//! The history's tables, and how those of an earlier release become them.

use rusqlite::{Connection, TransactionBehavior};

use crate::error::{Error, Result};

/// Step N turns version N - 1 into N. A step that has been released never changes.
pub(super) const STEPS: &[&str] = &[include_str!("1.sql")];

/// Takes all the missing steps, or none.
pub(super) fn migrate(connection: &mut Connection, steps: &[&str]) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(missing) = steps.get(version as usize..) else {
        return Err(Error::internal(format!(
            "a newer Flowgate wrote it, in version {version}, and this one reads up to version {}; upgrade Flowgate",
            steps.len()
        )));
    };
    if !missing.is_empty() {
        missing.iter().try_for_each(|step| transaction.execute_batch(step))?;
        transaction.pragma_update(None, "user_version", steps.len() as u32)?;
    }
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEXT_STEP: &str = "ALTER TABLE runs ADD COLUMN note TEXT NOT NULL DEFAULT 'none'";

    fn with_one_run() -> Connection {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection, STEPS).unwrap();
        let run = "INSERT INTO runs (job, status, trigger, date, queued_at) VALUES ('j', 'failed', 'manual', 0, 0)";
        connection.execute(run, []).unwrap();
        connection
    }

    fn note(connection: &Connection) -> rusqlite::Result<String> {
        connection.query_row("SELECT job || ' ' || note FROM runs", [], |row| row.get(0))
    }

    #[test]
    fn a_later_release_keeps_the_runs_and_shuts_this_one_out() {
        let mut connection = with_one_run();
        for _ in 0..2 {
            migrate(&mut connection, &[STEPS, &[NEXT_STEP]].concat()).unwrap();
            assert_eq!(note(&connection).unwrap(), "j none");
        }
        assert!(migrate(&mut connection, STEPS).unwrap_err().message.contains("a newer Flowgate"));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let mut connection = with_one_run();
        assert!(migrate(&mut connection, &[STEPS, &[NEXT_STEP, "DROP TABLE missing"]].concat()).is_err());
        assert!(note(&connection).is_err());
        migrate(&mut connection, STEPS).unwrap();
    }
}
