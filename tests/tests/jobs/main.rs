//! Jobs and exchange rules.

mod exchange;
mod files;
mod guard;
mod order;
mod processes;
mod requests;
mod running;
mod schedules;
mod support;

#[test]
fn cases() {
    flowgate_tests::run_cases("jobs", support::PLUGINS);
}
