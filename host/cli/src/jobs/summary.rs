//! The closing table of a job's run.

use flowgate_engine::Status;
use flowgate_jobs::{JobReport, StepKind, StepReport};

use crate::summary::{commits, count};
use crate::table;

pub fn render(report: &JobReport) -> String {
    let mut rows = vec![table::header(&["step", "kind", "status", "read", "written", "rejected", "time", "note"])];
    add_rows(&report.steps, "", &mut rows);
    format!("{}\n{}", table::render(&rows, |column| (3..=6).contains(&column)), verdict(report))
}

pub fn verdict(report: &JobReport) -> String {
    let runs = if report.runs.is_empty() { String::new() } else { format!(" ({} runs)", report.runs.len()) };
    let committed = commits(&report.committed, report.dry_run);
    format!("{} {} in {:.2} s{runs}; {committed}", report.job, report.status, report.seconds)
}

fn add_rows(steps: &[StepReport], prefix: &str, rows: &mut Vec<Vec<String>>) {
    for step in steps {
        let has_run = !step.attempts.is_empty() && !step.carried_over;
        let note = match step.attempts.len() {
            _ if step.carried_over => "in the earlier run".into(),
            0 | 1 => step.reason.clone().unwrap_or_default(),
            attempts => format!("{attempts} attempts"),
        };
        let counts = [step.rows_in, step.rows_out, step.rows_rejected]
            .map(|rows| if has_run && step.kind != StepKind::Exec { count(rows) } else { String::new() });
        let time = if has_run { format!("{:.2} s", step.seconds) } else { String::new() };
        let path = format!("{prefix}{}", step.id);
        let start = [path.clone(), step.kind.name().into(), step.status.to_string()];
        rows.push(start.into_iter().chain(counts).chain([time, note]).collect());
        if step.status != Status::Skipped {
            add_rows(&step.steps, &format!("{path}/"), rows);
        }
    }
}
