//! `flowgate exchange`.

use std::path::{Path, PathBuf};

use chrono::Utc;
use clap::{Args, Subcommand, ValueHint};
use flowgate_engine::Problem;
use flowgate_exchange::{Exchange, Ledger, Verdict};
use flowgate_jobs::Job;
use flowgate_plugin_api::unknown_name;

use crate::{REFUSED, console, table};

#[derive(Subcommand)]
pub enum Command {
    /// List the subscriptions, and how each stands
    List(File),
    /// Record that a subscription is asked for, as after a revocation
    Request(Decide),
    /// Let a system read the fields of a dataset that it asks for
    Approve(Decide),
    /// End a system's approval, or turn its request down
    Revoke(Decide),
    /// List every decision, with who made it and when
    History(File),
    /// Print the jobs that are derived from the datasets
    Jobs(File),
}

#[derive(Args)]
pub struct File {
    /// The exchange.xml
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    file: File,
    dataset: String,
    system: String,
    /// Who decides [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn dispatch(command: &Command) -> Result<u8, Problem> {
    let (Command::List(File { file })
    | Command::History(File { file })
    | Command::Jobs(File { file })
    | Command::Request(Decide { file: File { file }, .. })
    | Command::Approve(Decide { file: File { file }, .. })
    | Command::Revoke(Decide { file: File { file }, .. })) = command;
    let Ok((exchange, ledger)) = load(file).inspect_err(|mistakes| console::mistakes(mistakes)) else {
        return Ok(REFUSED);
    };
    match command {
        Command::List(_) => console::print(list(&exchange, &ledger)),
        Command::History(_) => console::print(history(&ledger)),
        Command::Jobs(_) => console::print(exchange.jobs(&ledger).iter().map(Job::to_xml).collect::<String>()),
        Command::Request(arguments) => decide(&exchange, Verdict::Requested, arguments),
        Command::Approve(arguments) => decide(&exchange, Verdict::Approved, arguments),
        Command::Revoke(arguments) => decide(&exchange, Verdict::Revoked, arguments),
    }
}

pub fn load(file: &Path) -> Result<(Exchange, Ledger), Vec<Problem>> {
    if file.is_file() && file.file_name() != Some(flowgate_exchange::FILE_NAME.as_ref()) {
        let message =
            format!("{} must be called {}, so that tasks find it", file.display(), flowgate_exchange::FILE_NAME);
        return Err(vec![Problem::config(message)]);
    }
    let exchange = Exchange::load(file)?;
    let ledger = exchange.ledger().map_err(|problem| vec![problem])?;
    Ok((exchange, ledger))
}

/// The derived job of this name, or one that holds them all.
pub fn job(file: &Path, name: Option<&str>) -> Result<Job, Vec<Problem>> {
    let (exchange, ledger) = load(file)?;
    let Some(name) = name else { return Ok(exchange.whole_job(&ledger)) };
    let jobs = exchange.jobs(&ledger);
    let unknown = || vec![Problem::config(unknown_name("derived job", name, jobs.iter().map(|job| job.name.as_str())))];
    jobs.iter().find(|job| job.name == name).cloned().ok_or_else(unknown)
}

pub fn list(exchange: &Exchange, ledger: &Ledger) -> String {
    let mut rows = vec![table::header(&["dataset", "producer", "subscriber", "state", "fields"])];
    for dataset in &exchange.datasets {
        let start = [dataset.id.clone(), dataset.producer.clone()];
        rows.extend(dataset.subscribers.is_empty().then(|| start.to_vec()));
        for subscription in dataset.subscribers.iter().map(|subscriber| ledger.subscription(dataset, subscriber)) {
            let (asked, approved) = (subscription.fields.join(", "), subscription.approved_fields.join(", "));
            let fields = if approved.is_empty() || approved == asked {
                asked
            } else {
                format!("{asked} (approved: {approved})")
            };
            rows.push([&start[..], &[subscription.system, subscription.state.to_string(), fields]].concat());
        }
    }
    render(rows)
}

fn history(ledger: &Ledger) -> String {
    let decisions = ledger.decisions.iter().cloned().map(|it| {
        vec![
            it.at,
            it.by,
            it.verdict.to_string(),
            it.dataset,
            it.system,
            it.fields.join(", "),
            it.note.unwrap_or_default(),
        ]
    });
    let header = table::header(&["when", "who", "decision", "dataset", "subscriber", "fields", "note"]);
    render([header].into_iter().chain(decisions).collect())
}

/// A note may have come through the server, and must not drive the terminal.
fn render(mut rows: Vec<Vec<String>>) -> String {
    rows.iter_mut().flatten().for_each(|cell| *cell = cell.replace(char::is_control, " "));
    table::render(&rows, |_| false)
}

fn decide(
    exchange: &Exchange,
    verdict: Verdict,
    Decide { dataset, system, by, note, .. }: &Decide,
) -> Result<u8, Problem> {
    let login = || ["SUDO_USER", "USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
    let by = by.clone().or_else(login).ok_or_else(|| Problem::config("say who decides, with --by NAME"))?;
    let decision = exchange.decide(dataset, system, verdict, &by, Utc::now(), note.clone())?;
    console::say(format!("{verdict}: `{system}` reading `{dataset}` ({})", decision.fields.join(", ")));
    Ok(0)
}
