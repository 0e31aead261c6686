//! The last step: removes all that a run has staged.

use std::path::Path;

use flowgate_plugin_api::SplitStep;

use super::folder::{DECISION, Decision, Folder, LAYOUT};
use super::layout::Layout;
use super::{Context, Duty};
use crate::Problem;
use crate::report::PartsReport;
use crate::run::crew::Crew;
use crate::run::node::Step;
use crate::run::planner::{self, Purpose};

/// The folder goes last, since a repeated discard needs it to find the rest.
pub fn run(crew: &mut Crew, path: &Path, summary: &mut PartsReport) -> Result<(), Problem> {
    let Some(folder) = Folder::find(path)? else { return Folder::remove(path) };
    summary.count = folder.header.count;
    folder.write_once(DECISION, &Decision::Discard)?;
    if let Some(layout) = folder.read::<Layout>(LAYOUT)?.filter(|layout| layout.has_staging_writers) {
        discard_writers(crew, &folder, &layout)?;
    }
    if crew.shared.is_ending() { Ok(()) } else { Folder::remove(path) }
}

fn discard_writers(crew: &mut Crew, folder: &Folder, layout: &Layout) -> Result<(), Problem> {
    let shared = crew.shared.clone();
    folder.check_task(&shared.graph)?;
    let writers = layout.staging_writers(&shared);
    let duty = |node| if writers.contains(&node) { Duty::Runs } else { Duty::Absent };
    shared.parts.get_or_init(|| Context {
        attempt: folder.attempts(),
        ..Context::new(&shared, folder, SplitStep::Discard, duty)
    });
    layout.restore(&shared)?;
    planner::plan_all(crew, Purpose::Run);
    crew.call(Step::Discard, &writers);
    Ok(())
}
