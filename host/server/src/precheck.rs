//! The mistakes of a job that show without running it.

use flowgate_engine::{Catalog, Graph, Problem};
use flowgate_jobs::{Given, Job, Launch};

pub fn mistakes(job: &Job, given: &Given, catalog: &Catalog) -> Vec<Problem> {
    let resolved = match job.resolve(given) {
        Ok(resolved) => resolved,
        Err(mistakes) => return mistakes,
    };
    let prepared = job.leaves().into_iter().map(|leaf| resolved.prepare(&leaf.path));
    let mistakes = prepared.filter(|step| !step.usage.lacks_file).flat_map(|step| match step.into_launch() {
        Ok(Launch::Task { task, .. }) => Graph::new(&task, catalog).mistakes,
        Ok(Launch::Program(_)) => Vec::new(),
        Err(mistakes) => mistakes,
    });
    mistakes.collect()
}
