//! The host's C table. Each function only converts its arguments; the work is in the methods of [`Node`].

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{ptr, slice};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_schema::{Schema, SchemaRef};
use flowgate_plugin_api::abi::arrow::{Validation, export_batch, import_batch, import_schema, outline_schema};
use flowgate_plugin_api::abi::{self, ArrowArray, ArrowSchema, END, NO, OK, Status, Text};
use flowgate_plugin_api::{BadRow, ErrorClass};

use super::instance::node_of_this_thread;
use super::{Answer, Node, Step};
use crate::{Problem, secrets};

const MOST_COUNTERS: usize = 256;
/// Enough for most schemas.
const OUTLINE_BYTES: usize = 1000;

pub(crate) static HOST_TABLE: abi::Host = abi::Host {
    version: abi::VERSION,
    size: size_of::<abi::Host>() as u32,
    get_extension,
    max_log_level,
    log,
    fail,
    setting,
    declare,
    declared_schema,
    input_schema,
    output_schema,
    set_output_schema,
    pull,
    close_input,
    input_complete,
    push,
    reject,
    wait_for_cancel,
    count,
    progress,
    reserve_memory,
    release_memory,
    stage_file,
    read_stdin,
    write_stdout,
};

impl Node {
    /// Lets no panic reach the plug-in. Arrow panics on some malformed arrays and schemas.
    pub(super) fn guard(&self, call: impl FnOnce() -> Answer<Status>) -> Status {
        catch_unwind(AssertUnwindSafe(call))
            .unwrap_or_else(|_| Err(self.fault("passed something that the host could not take")))
            .unwrap_or_else(|status| status)
    }

    /// # Safety
    /// `out` must be a place for a schema.
    unsafe fn export_schema(&self, schema: Option<SchemaRef>, out: *mut ArrowSchema) -> Answer<Status> {
        let Some(schema) = schema else { return Ok(NO) };
        let schema = FFI_ArrowSchema::try_from(schema.as_ref())
            .map_err(|error| self.fail(Problem::config(format!("cannot pass a schema to the plug-in: {error}"))))?;
        // SAFETY: the caller vouches for the place.
        unsafe { out.cast::<FFI_ArrowSchema>().write(schema) };
        Ok(OK)
    }

    /// # Safety
    /// `schema` must be null or follow the C Data Interface.
    unsafe fn import_schema(&self, schema: *const ArrowSchema) -> Answer<Schema> {
        // SAFETY: the caller vouches for the schema.
        let schema =
            unsafe { schema.cast::<FFI_ArrowSchema>().as_ref() }.ok_or_else(|| self.fault("passed no schema"))?;
        import_schema(schema).map_err(|error| self.fault(format!("passed an invalid schema: {error}")))
    }

    /// The schema under which to take a batch. It is imported and checked only if it differs from the port's last.
    ///
    /// # Safety
    /// `schema` must be null or follow the C Data Interface.
    unsafe fn pushed_schema(&self, port: u32, schema: *const ArrowSchema) -> Answer<SchemaRef> {
        self.require_step("push", Step::Run)?;
        let mut outline = Vec::with_capacity(OUTLINE_BYTES);
        // SAFETY: the caller vouches for the schema.
        if let Some(schema) = unsafe { schema.cast::<FFI_ArrowSchema>().as_ref() } {
            outline_schema(schema, &mut outline);
        }
        if let Some((_, accepted)) = self.facts().pushed_schemas.get(&port).filter(|(known, _)| *known == outline) {
            return Ok(accepted.clone());
        }
        // SAFETY: as above.
        let accepted = self.accept_schema(port, &unsafe { self.import_schema(schema) }?)?;
        self.facts().pushed_schemas.insert(port, (outline, accepted.clone()));
        Ok(accepted)
    }
}

/// Defines functions of the table that take a node. Their bodies may trust the pointers as `flowgate.h` describes them.
macro_rules! node_functions {
    ($(fn $name:ident($node:ident $(, $argument:ident: $type:ty)*) $(-> $status:ty)? $body:block)*) => {$(
        unsafe extern "C" fn $name($node: *const abi::Node $(, $argument: $type)*) $(-> $status)? {
            // SAFETY: the host made the node, with this context, and keeps both until the instance is destroyed.
            let $node = unsafe { &*(*$node).context.cast::<Node>() };
            #[allow(unused_unsafe, reason = "some functions take no pointers")]
            // SAFETY: the interface obliges the plug-in to pass valid pointers and texts.
            let _status = $node.guard(|| unsafe { $body });
            $(_status as $status)?
        }
    )*};
}

node_functions! {
    fn fail(node, failure: *const abi::Failure) -> Status {
        let abi::Failure { class, message, option, position } = *failure;
        let mut problem = Problem::new(ErrorClass::from_code(class), message.read());
        let option = option.read();
        if !option.is_empty() {
            let (place, value) = node.spec().element.locate(&option);
            problem = problem.at(place);
            if let Some(value) = value.filter(|_| position > 0) {
                problem = problem.pointing(value, position as usize);
            }
        }
        Ok(node.fail(problem))
    }

    fn setting(node, pointer: Text, value: *mut Text) -> Status {
        let text = node.setting(&pointer.read())?.ok_or(NO)?;
        value.write(node.lend(text));
        Ok(OK)
    }

    fn declare(node, key: Text, json: Text) -> Status {
        Ok(if node.declare(&key.read(), &json.read())? { OK } else { NO })
    }

    fn declared_schema(node, id: Text, schema: *mut ArrowSchema) -> Status {
        node.export_schema(node.shared.graph.schemas.get(id.read().as_ref()).cloned(), schema)
    }

    fn input_schema(node, port: u32, schema: *mut ArrowSchema) -> Status {
        node.export_schema(node.input_schema(port), schema)
    }

    fn output_schema(node, port: u32, schema: *mut ArrowSchema) -> Status {
        node.export_schema(node.output_schema(port), schema)
    }

    fn set_output_schema(node, port: u32, schema: *const ArrowSchema) -> Status {
        node.set_output_schema(port, &node.import_schema(schema)?).map(|()| OK)
    }

    fn pull(node, port: *mut u32, batch: *mut ArrowArray) -> Status {
        let (from, pulled) = node.pull(*port)?.ok_or(END)?;
        port.write(from);
        batch.cast::<FFI_ArrowArray>().write(export_batch(pulled));
        Ok(OK)
    }

    fn close_input(node, port: u32) -> Status {
        node.shared.queues[node.input_queue(port)?].close();
        Ok(OK)
    }

    fn input_complete(node, port: u32, reason: *mut Text) -> Status {
        let why = node.input_incomplete(port)?.ok_or(OK)?;
        if !reason.is_null() {
            reason.write(node.lend(why));
        }
        Ok(NO)
    }

    fn push(node, port: u32, batch: *mut ArrowArray, schema: *const ArrowSchema) -> Status {
        let array = FFI_ArrowArray::from_raw(batch.cast());
        let schema = node.pushed_schema(port, schema)?;
        let validation = if node.facts().validates_fully { Validation::Full } else { Validation::Shape };
        let batch = import_batch(array, schema, validation);
        node.push(port, &batch.map_err(|error| node.fault(format!("sent an invalid batch: {error}")))?).map(|()| OK)
    }

    fn reject(node, row: *const abi::BadRow) -> Status {
        let abi::BadRow { file, row, field, reason, raw } = *row;
        let bad = BadRow { file: &file.read(), row, field: &field.read(), reason: &reason.read(), raw: &raw.read() };
        node.reject(bad).map(|()| OK)
    }

    fn wait_for_cancel(node, milliseconds: u64) -> Status {
        node.sleep(Duration::from_millis(milliseconds)).map(|()| OK)
    }

    fn count(node, name: Text, amount: u64) {
        let (name, counters) = (secrets::redact(&name.read()), &mut node.facts().counters);
        if counters.len() < MOST_COUNTERS || counters.contains_key(&name) {
            let counter = counters.entry(name).or_default();
            *counter = counter.saturating_add(amount);
        }
        Ok(OK)
    }

    fn progress(node, done: u64, total: u64) {
        node.facts().share_done = (total > 0).then(|| (done as f64 / total as f64).min(1.0));
        Ok(OK)
    }

    fn reserve_memory(node, bytes: u64) -> Status {
        Ok(if node.reserve_memory(bytes) { OK } else { NO })
    }

    fn release_memory(node, bytes: u64) {
        let mut facts = node.facts();
        facts.reserved = facts.reserved.saturating_sub(bytes);
        Ok(OK)
    }

    fn stage_file(node, target: Text, flags: u32, staged: *mut Text) -> Status {
        let path = node.stage_file(&target.read(), flags & abi::STAGE_APPEND != 0)?;
        staged.write(node.lend(path.to_string_lossy().into()));
        Ok(OK)
    }

    fn read_stdin(node, buffer: *mut u8, len: *mut usize) -> Status {
        if *len > 0 {
            *len = node.read_stdin(slice::from_raw_parts_mut(buffer, *len))?;
            return Ok(if *len == 0 { END } else { OK });
        }
        Ok(OK)
    }

    fn write_stdout(node, bytes: *const u8, len: usize) -> Status {
        node.write_stdout(if len == 0 { &[] } else { slice::from_raw_parts(bytes, len) }).map(|()| OK)
    }
}

extern "C" fn get_extension(_name: Text) -> *const c_void {
    ptr::null()
}

/// Warnings go to the report whatever the log shows.
extern "C" fn max_log_level() -> i32 {
    log::max_level().max(log::LevelFilter::Warn) as i32
}

unsafe extern "C" fn log(node: *const abi::Node, level: i32, message: Text) {
    let level = log::Level::iter().find(|&known| known as i32 == level).unwrap_or(log::Level::Info);
    // SAFETY: the node is null or the host's own, and the text is valid during the call.
    let (node, message) = unsafe { (node.as_ref().map(|node| &*node.context.cast::<Node>()), message.read()) };
    match node {
        Some(node) => node.log(level, &message),
        None => log_for_plugin(level, &message),
    }
}

/// Logs a plug-in's message under the node that the calling thread works for.
pub fn log_for_plugin(level: log::Level, message: &str) {
    match node_of_this_thread() {
        Some(node) => node.log(level, message),
        None => log::log!(target: "plug-in", level, "{}", secrets::redact(message)),
    }
}
