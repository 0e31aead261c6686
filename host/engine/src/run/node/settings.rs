//! What a plug-in asks about its node, and what it declares: settings, facts and schemas.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use flowgate_plugin_api::Port;
use flowgate_plugin_api::schema::without_attributes;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::{Answer, Node, Step, pruned};
use crate::Problem;
use crate::graph::REJECTED;

impl Node {
    /// The value at a JSON pointer: a string as it is, anything else as JSON.
    pub(super) fn setting(&self, pointer: &str) -> Answer<Option<String>> {
        let (spec, shared) = (self.spec(), &self.shared);
        let Some(pointer) = pointer.strip_prefix('/') else { return Ok(None) };
        let (key, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let assignment = shared.parts.get().map(|context| &context.assignments[self.index]);
        let root = match key {
            "id" => json!(spec.id),
            "run_id" => json!(shared.run_id),
            "phase" => json!(shared.graph.phases().binary_search(&spec.phase).ok()),
            "partition" => json!(shared.graph.partition),
            "splitting" => json!(shared.parts.get().and_then(|context| context.split_run(self.index))),
            "part" => json!(assignment.and_then(|assignment| assignment.part.as_ref())),
            "tokens" => json!(assignment.map(|assignment| &assignment.tokens).filter(|tokens| !tokens.is_empty())),
            "cursors" => return self.cursor_setting(rest),
            "options" => return Ok(spec.options.pointer(rest).filter(|value| !value.is_null()).map(text)),
            "paths" => json!(spec.paths),
            "params" => json!(shared.graph.params),
            "outputs" => json!(self.connected_outputs()),
            "may_defer" => json!(self.facts().may_defer),
            "used" => json!(self.facts().used),
            "threads" => json!(self.facts().threads.max(1)),
            "memory" => json!(self.facts().memory),
            "dry_run" => json!(shared.settings.dry_run),
            "scratch" => json!(self.scratch_folder()?.to_string_lossy()),
            _ => Json::Null,
        };
        Ok(root.pointer(rest).filter(|value| !value.is_null()).map(text))
    }

    fn connected_outputs(&self) -> BTreeSet<Port> {
        let queues = self.spec().outputs.iter().map(|&queue| self.shared.graph.queues[queue].from_port);
        let tapped = self.shared.tap.iter().filter(|tap| tap.node == self.index).map(|tap| tap.port);
        queues.chain(tapped).filter(|&port| port != REJECTED).collect()
    }

    /// `false` for a key that this host does not know.
    pub(super) fn declare(&self, key: &str, json: &str) -> Answer<bool> {
        match key {
            "holds_rows" => self.parse(key, json).map(|holds_rows| self.facts().holds_rows = holds_rows),
            "parallel" => self.parse(key, json).map(|is_parallel| self.facts().is_parallel = is_parallel),
            "splits" => self.parse(key, json).map(|splits| self.facts().splits = splits),
            // A later SDK may know a kind that this host does not.
            "splitting" => {
                return Ok(serde_json::from_str(json).map(|kind| self.facts().splitting = Some(kind)).is_ok());
            }
            "parts" => self.parse(key, json).map(|parts| self.facts().parts = parts),
            "token" => self.parse(key, json).map(|token| self.facts().token = token),
            "keeps_cursor" => self.parse(key, json).map(|source| self.facts().kept_cursors.push(source)),
            "cursor" => self.parse(key, json).and_then(|cursor| self.set_cursor(cursor)),
            "needs" => self.parse(key, json).map(|needs| self.facts().needs = Some(needs)),
            "writes" => self.parse(key, json).map(|resource| self.facts().writes.push(resource)),
            "repeatable" => self.parse(key, json).map(|it| self.facts().is_repeatable = Some(it)),
            "reads" => self.parse(key, json).map(|resource| self.facts().reads.push(resource)),
            "incomplete" => self.parse(key, json).map(|reason: String| {
                self.facts().passes_on_part = true;
                self.shared.mark_incomplete(self.index, &format!("`{}`: {reason}", self.spec().id));
            }),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn parse<T: DeserializeOwned>(&self, key: &str, json: &str) -> Answer<T> {
        serde_json::from_str(json).map_err(|error| self.fault(format!("declared `{key}` wrongly: {error}")))
    }

    pub(super) fn log(&self, level: log::Level, message: &str) {
        if level <= log::Level::Warn {
            self.shared.warn(Some(self.index), message);
        } else {
            log::log!(target: &self.spec().id, level, "{}", crate::secrets::redact(message));
        }
    }

    pub(super) fn input_schema(&self, port: Port) -> Option<SchemaRef> {
        let queue = *self.spec().inputs.get(port as usize)?;
        self.shared.queues[queue].pruned_schema().or_else(|| self.shared.queue_schema(queue))
    }

    pub(super) fn output_schema(&self, port: Port) -> Option<SchemaRef> {
        let facts = self.facts();
        let planned = facts.planned_outputs.get(&port)?;
        let used = facts.used.as_ref().filter(|_| facts.needs.is_some()).map(|used| used.get(&port));
        Some(pruned(planned, |column| used.is_none_or(|used| used.is_some_and(|used| used[column]))))
    }

    pub(super) fn set_output_schema(&self, port: Port, schema: &Schema) -> Answer {
        self.require_step("set_output_schema", Step::Plan)?;
        if port == REJECTED || self.spec().output_ports().iter().all(|(known, _)| *known != port) {
            return Err(self.fault(format!("gave a schema for output {port}, which its description lacks")));
        }
        let mut names = BTreeSet::new();
        if let Some(field) = schema.fields().iter().find(|field| !names.insert(field.name())) {
            let message = format!("its output would have two fields named `{}`; rename one", field.name());
            return Err(self.fail(Problem::config(message)));
        }
        let fields: Vec<_> = schema.fields().iter().map(|field| without_attributes(field)).collect();
        self.facts().planned_outputs.insert(port, Arc::new(Schema::new(fields)));
        Ok(())
    }

    pub(super) fn reserve_memory(&self, bytes: u64) -> bool {
        let mut facts = self.facts();
        let reserved = facts.reserved.checked_add(bytes).filter(|&reserved| reserved <= facts.memory);
        facts.reserved = reserved.unwrap_or(facts.reserved);
        reserved.is_some()
    }
}
