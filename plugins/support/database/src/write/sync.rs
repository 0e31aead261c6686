//! `sync`. Our comparison drops the rows that match exactly. The other input rows, and the keys that no input row
//! claimed, are staged, and the database decides by its own equality what they mean.

use flowgate_plugin_api::{BadRow, Error, Result, log};

use super::Job;
use super::ahead::read_during;
use super::apply::{Refused, apply_unordered, log_samples, retry};
use super::input::Input;
use super::snapshot::{Snapshot, repeated_key};
use super::stage::{Action, Stage, has_action};
use super::tally::Tally;
use crate::Column;
use crate::dialect::{ACTION, Join, ROW, STAGE_ALIAS, set_list};

pub(super) const DUPLICATE_KEY: &str =
    "duplicate key: another row of the input has a key that the database finds equal";

pub(super) fn run(job: &Job) -> Result<Tally> {
    let (target, mut input) = (job.target, Input::new(job));
    let (mut snapshot, ahead, _claim) = read_during(job.node, &mut input, || Snapshot::take(job))?;
    if !snapshot.is_whole() {
        log::info!("the table's hashes do not fit in memory, so the database compares more rows; `--memory` can help");
    }
    let (mut ahead, mut changed) = (ahead.into_iter(), Stage::create(job, target.columns.len())?);
    while let Some(mut chunk) = ahead.next().map_or_else(|| input.next(), |chunk| Ok(Some(chunk)))? {
        snapshot.compare(&mut chunk);
        changed.add(&mut input, chunk)?;
    }
    changed.index()?;

    // Only a key that is text, or that our comparison never saw, can equal a row that it did not claim.
    let has_text_key = target.columns[..target.key_size].iter().any(|column| !is_exact(column));
    let may_pair = changed.offered(Action::Upsert) > 0 && snapshot.rows > 0 && (has_text_key || !snapshot.is_whole());
    let mut gone = Stage::create(job, target.key_size)?;
    if snapshot.unclaimed() > 0 && (may_pair || job.gap(input.rejected)?.is_none()) {
        snapshot.stage_unclaimed(&mut gone)?;
        gone.index()?;
    }
    let duplicates = reject_duplicates(job, &changed, may_pair.then_some(&gone))?;
    if snapshot.rows > 0 {
        [&changed, &gone].into_iter().try_for_each(|stage| check_matches(job, stage))?;
    }
    let deletes =
        snapshot.keyless + if may_pair { spare_paired(job, &changed, &gone)? } else { snapshot.unclaimed_live() };

    let mut tally = Tally::default();
    match job.gap(input.rejected + duplicates)? {
        Some(_) if deletes == 0 => {}
        Some(gap) => {
            log::warn!("{deletes} deletes were withheld, since the input is incomplete: {gap}");
            tally.withheld = deletes;
        }
        None => job.options.max_deletes.iter().try_for_each(|limit| limit.check(deletes, snapshot.live))?,
    }
    if snapshot.returned > 0 && target.on_restore.is_empty() && changed.offered(Action::Update) < snapshot.returned {
        log::warn!("some rows of the input stay marked as deleted in the table; `on-restore` would clear their marks");
    }
    let deletes = (deletes > 0 && tally.withheld == 0).then_some(&gone);
    if deletes.is_some() && snapshot.keyless > 0 {
        tally.deleted = delete_keyless(job)?;
    }
    let (made, refused) = write(job, &changed, deletes)?;
    let written = made.inserted + made.updated + made.restored + refused + duplicates;
    tally.unchanged = (input.rows - input.rejected).saturating_sub(written);
    Ok(tally + made)
}

/// Whether the database finds two values equal only if our comparison does.
fn is_exact(column: &Column) -> bool {
    let data_type = &column.data_type;
    data_type.is_temporal() || (data_type.is_numeric() && !data_type.is_floating())
}

/// Rejects the new keys that equal an earlier new key, or the key of a row that another input row has claimed.
fn reject_duplicates(job: &Job, changed: &Stage, gone: Option<&Stage>) -> Result<u64> {
    let (is_new, mut rows) = (has_action(&[Action::Upsert]), Vec::new());
    changed.each_repeat(&is_new, |[row, _]| rows.push(row))?;
    if let Some(gone) = gone {
        let pairs = pairing(job, changed, gone);
        let is_unclaimed = format!("EXISTS (SELECT 1 FROM {} WHERE {})", gone.name, pairs.on());
        let claimed = format!("{is_new} AND {} IS NOT NULL AND NOT {is_unclaimed}", job.target.column(0));
        rows.extend(
            job.member
                .with(|link| link.integers(&format!("SELECT {ROW} FROM {} WHERE {claimed}", changed.with_matches())))?,
        );
    }
    rows.sort_unstable();
    rows.dedup();
    changed.reject(&rows, &job.target.columns[0].name, DUPLICATE_KEY)?;
    changed.remove(&rows)?;
    Ok(rows.len() as u64)
}

/// The unclaimed keys that equal a new key.
fn pairing<'a>(job: &Job, changed: &'a Stage, gone: &'a Stage) -> Join<'a> {
    let pair = |at: usize| (format!("{}.{}", gone.name, gone.copies()[at].name), changed.copy(at));
    Join {
        table: &gone.name,
        stage: &changed.name,
        keys: (0..job.target.key_size).map(pair).collect(),
        stage_filter: has_action(&[Action::Upsert]),
        table_filter: "1 = 1".into(),
    }
}

/// Takes the keys that the input has in another spelling off `gone`, and counts the deletes that are left.
fn spare_paired(job: &Job, changed: &Stage, gone: &Stage) -> Result<u64> {
    job.member.with(|link| {
        link.execute(&link.dialect().delete(&pairing(job, changed, gone)))?;
        link.count(&format!("{} WHERE {}", gone.aliased(), has_action(&[Action::Delete])))
    })
}

/// Fails unless each staged key picks out one row, or none if it is new.
fn check_matches(job: &Job, stage: &Stage) -> Result<()> {
    let (row, matches) = (format!("{STAGE_ALIAS}.{ROW}"), format!("COUNT({})", job.target.column(0)));
    let rows = stage.with_matches();
    let is_wrong = format!("{matches} > 1 OR ({matches} = 0 AND NOT {})", has_action(&[Action::Upsert]));
    let sql = format!("SELECT {row}, {matches} FROM {rows} GROUP BY {row}, {STAGE_ALIAS}.{ACTION} HAVING {is_wrong}");
    job.member.with(|link| {
        let mut wrong = None;
        link.each_integers(&link.dialect().first_rows(&sql, 1), |found| wrong = Some(found))?;
        let Some([row, matches]) = wrong else { return Ok(()) };
        let key = stage.key_text(link, row)?;
        let advice = "another program changed the table, or it stores that key in another spelling or type";
        Err(match matches {
            0 => Error::data(format!("the database cannot find the row with the key {key}; {advice}")).at("key"),
            _ => repeated_key(&key),
        })
    })
}

/// No input row can have a null in its key.
fn delete_keyless(job: &Job) -> Result<u64> {
    let target = job.target;
    let lacks_key = (0..target.key_size).map(|at| format!("{} IS NULL", target.column(at))).collect::<Vec<_>>();
    let filter = format!("({}) AND {} AND {} = 0", lacks_key.join(" OR "), target.scope(), target.mark());
    let statement = match &target.on_delete[..] {
        [] => format!("DELETE FROM {} WHERE {filter}", target.table),
        marks => format!("UPDATE {} SET {} WHERE {filter}", target.table, set_list(marks)),
    };
    job.member.with(|link| link.execute(&statement))
}

/// Deletes first, which frees unique values. Returns also how many input rows were refused.
fn write(job: &Job, changed: &Stage, gone: Option<&Stage>) -> Result<(Tally, u64)> {
    [changed].into_iter().chain(gone).try_for_each(|stage| log_samples(job, stage))?;
    let refuse_delete = |gone: &Stage, row, reason: String| {
        let key = job.member.with(|link| gone.key_text(link, row))?;
        let reason = format!("the table's row with the key {key} cannot be deleted: {reason}");
        job.node.reject(BadRow { reason: &reason, raw: &key, ..BadRow::default() })
    };
    let (mut tally, mut refused) = (Tally::default(), 0);
    let mut refuse_change = |row, reason: String| {
        refused += 1;
        changed.reject(&[row], "", &reason)
    };

    let (mut waiting_deletes, mut waiting_changes) = (Refused::new(), Refused::new());
    if let Some(gone) = gone {
        tally = apply_unordered(job, gone, &mut waiting_deletes, |row, reason| refuse_delete(gone, row, reason))?;
    }
    if changed.rows > 0 {
        tally = tally + apply_unordered(job, changed, &mut waiting_changes, &mut refuse_change)?;
    }
    let mut stages: Vec<_> = gone.map(|gone| (gone, &mut waiting_deletes)).into_iter().collect();
    stages.push((changed, &mut waiting_changes));
    tally = tally + retry(job, &mut stages)?;

    waiting_changes.into_iter().try_for_each(|(row, reason)| refuse_change(row, reason))?;
    for (row, reason) in waiting_deletes {
        gone.map(|gone| refuse_delete(gone, row, reason)).transpose()?;
    }
    Ok((tally, refused))
}
