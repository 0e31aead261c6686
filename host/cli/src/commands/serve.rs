//! `flowgate serve`.

use flowgate_engine::Problem;
use flowgate_server::{Options, Plugins};

use super::plugins;
use crate::arguments::{Common, Limits};
use crate::console;
use crate::discovery::{Cache, catalog};

pub fn serve(mut options: Options, limits: &Limits, common: &Common) -> Result<u8, Problem> {
    let temp_dir = limits.temp_dir.as_ref().map(std::path::absolute).transpose();
    let temp_dir = temp_dir.map_err(|error| Problem::io("--temp-dir", &error))?;
    let flags = [
        limits.memory.map(|bytes| format!("--memory={bytes}")),
        limits.threads.map(|count| format!("--threads={count}")),
        limits.timeout.map(|time| format!("--timeout={}", humantime::format_duration(time))),
        temp_dir.map(|folder| format!("--temp-dir={}", folder.display())),
    ];
    options.run_flags = flags.into_iter().flatten().collect();
    let common = common.clone();
    let plugins = Plugins {
        folders: common.plugin_dir.clone(),
        find: Box::new(move || catalog(&common, Cache::Trust)),
        to_json: plugins::to_json,
    };
    flowgate_server::serve(&options, plugins, |greeting| console::print(greeting).map(drop))
}
