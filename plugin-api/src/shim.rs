//! The C functions of the plug-in table, which call a [`Component`] and let no panic out.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::abi::{self, Status};
use crate::host::HostLink;
use crate::{ColumnUse, Component, Description, Error, Node, Opaque, Plan, Result};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static PANIC_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Keeps the place of a panic for its error, and logs those on threads that the plug-in started.
pub(crate) fn install_panic_hook() {
    // Inside the host's binary, a panic elsewhere may be the host's own.
    let hook_of_host = cfg!(feature = "bundled").then(std::panic::take_hook);
    std::panic::set_hook(Box::new(move |panic| {
        if CATCHING.get() {
            PANIC_PLACE.set(panic.location().map(|place| format!(" at {place}")));
        } else if let Some(hook) = &hook_of_host {
            hook(panic);
        } else {
            log::error!("a thread of the plug-in {panic}");
        }
    }));
}

pub(crate) fn catch<T>(step: &str, call: impl FnOnce() -> T) -> Result<T> {
    let was_catching = CATCHING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(call));
    CATCHING.set(was_catching);
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let place = PANIC_PLACE.take().unwrap_or_default();
        Error::internal(format!("the plug-in panicked in {step}{place}: {}", text.unwrap_or("no message")))
    })
}

/// A [`Component`] with its type erased.
trait Steps {
    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>>;
    fn begin(&mut self, node: &Node) -> Result<()>;
    fn run(&mut self, node: &Node) -> Result<()>;
    fn prepare(&mut self, node: &Node) -> Result<()>;
    fn commit(&mut self, node: &Node) -> Result<()>;
    fn abort(&mut self, node: &Node) -> Result<()>;
    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>>;
    fn stage(&mut self, node: &Node) -> Result<Opaque>;
    fn publish(&mut self, node: &Node, tokens: &[Opaque]) -> Result<()>;
    fn discard(&mut self, node: &Node) -> Result<()>;
}

impl<C: Component> Steps for C {
    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Component::prune(self, used)
    }
    fn begin(&mut self, node: &Node) -> Result<()> {
        Component::begin(self, node)
    }
    fn run(&mut self, node: &Node) -> Result<()> {
        Component::run(self, node)
    }
    fn prepare(&mut self, node: &Node) -> Result<()> {
        Component::prepare(self, node)
    }
    fn commit(&mut self, node: &Node) -> Result<()> {
        Component::commit(self, node)
    }
    fn abort(&mut self, node: &Node) -> Result<()> {
        Component::abort(self, node)
    }
    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        Component::split(self, node, count)
    }
    fn stage(&mut self, node: &Node) -> Result<Opaque> {
        Component::stage(self, node)
    }
    fn publish(&mut self, node: &Node, tokens: &[Opaque]) -> Result<()> {
        Component::publish(self, node, tokens)
    }
    fn discard(&mut self, node: &Node) -> Result<()> {
        Component::discard(self, node)
    }
}

/// How to describe and plan one component of a library.
#[derive(Clone, Copy)]
pub struct Registration {
    pub(crate) describe: fn() -> Description,
    plan: fn(&mut Plan) -> Result<Box<dyn Steps>>,
}

impl Registration {
    /// The registration of `C`.
    pub const fn of<C: Component>() -> Self {
        Self { describe: C::describe, plan: |plan| Ok(Box::new(C::plan(plan)?)) }
    }
}

struct Instance {
    component: Box<dyn Steps>,
    link: Arc<HostLink>,
}

/// # Safety
/// `node` and `instance` must be what the host passed to `plan`.
pub(crate) unsafe fn plan(
    registration: Option<&Registration>,
    node: *const abi::Node,
    instance: *mut *mut c_void,
) -> Status {
    // SAFETY: the link is withdrawn below or in `destroy`, while the node is still valid.
    let link = unsafe { HostLink::new(node) };
    let planned = catch("plan", || {
        let registration = registration.ok_or_else(|| Error::internal("the library has no such component"))?;
        let mut plan = Plan::new(link.clone())?;
        let component = (registration.plan)(&mut plan)?;
        plan.stop_on_mistakes().map(|()| component)
    });
    match planned.and_then(|result| result) {
        Ok(component) => {
            // SAFETY: the host passes a place for the instance.
            unsafe { instance.write(Box::into_raw(Box::new(Instance { component, link })).cast()) };
            abi::OK
        }
        Err(error) => {
            let status = link.report(&error);
            link.withdraw();
            status
        }
    }
}

/// # Safety
/// `instance` must come from [`plan`], and be in use by no other call.
unsafe fn step(
    name: &str,
    instance: *mut c_void,
    call: impl FnOnce(&mut dyn Steps, &Arc<HostLink>) -> Result<()>,
) -> Status {
    // SAFETY: the caller vouches for the instance.
    let Instance { component, link } = unsafe { &mut *instance.cast::<Instance>() };
    match catch(name, || call(component.as_mut(), link)).and_then(|result| result) {
        Ok(()) => abi::OK,
        Err(error) => link.report(&error),
    }
}

macro_rules! steps_with_a_node {
    ($($name:ident),*) => {$(
        pub(crate) unsafe extern "C" fn $name(_node: *const abi::Node, instance: *mut c_void) -> Status {
            // SAFETY: the host passes the instance from `plan`, one call at a time.
            unsafe { step(stringify!($name), instance, |component, link| component.$name(&Node::new(link.clone())?)) }
        }
    )*};
}
steps_with_a_node!(begin, run, prepare, commit, abort, discard);

pub(crate) unsafe extern "C" fn split(_node: *const abi::Node, instance: *mut c_void) -> Status {
    let split = |component: &mut dyn Steps, link: &Arc<HostLink>| {
        let parts = component.split(&Node::new(link.clone())?, link.setting_or_default("/splitting/count"))?;
        link.try_declare("parts", parts).map(drop)
    };
    // SAFETY: the host passes the instance from `plan`, one call at a time.
    unsafe { step("split", instance, split) }
}

pub(crate) unsafe extern "C" fn stage(_node: *const abi::Node, instance: *mut c_void) -> Status {
    let stage = |component: &mut dyn Steps, link: &Arc<HostLink>| {
        link.try_declare("token", component.stage(&Node::new(link.clone())?)?).map(drop)
    };
    // SAFETY: the host passes the instance from `plan`, one call at a time.
    unsafe { step("stage", instance, stage) }
}

pub(crate) unsafe extern "C" fn publish(_node: *const abi::Node, instance: *mut c_void) -> Status {
    let publish = |component: &mut dyn Steps, link: &Arc<HostLink>| {
        let tokens: Vec<Opaque> = link.setting("/tokens")?.unwrap_or_default();
        component.publish(&Node::new(link.clone())?, &tokens)
    };
    // SAFETY: the host passes the instance from `plan`, one call at a time.
    unsafe { step("publish", instance, publish) }
}

pub(crate) unsafe extern "C" fn prune(_node: *const abi::Node, instance: *mut c_void) -> Status {
    let prune = |component: &mut dyn Steps, link: &Arc<HostLink>| {
        if let Some(needs) = link.setting("/used")?.and_then(|used| component.prune(&used)) {
            link.declare("needs", needs);
        }
        Ok(())
    };
    // SAFETY: the host passes the instance from `plan`, one call at a time.
    unsafe { step("prune", instance, prune) }
}

pub(crate) unsafe extern "C" fn destroy(_node: *const abi::Node, instance: *mut c_void) {
    // SAFETY: the host passes the instance from `plan`, for the last time.
    let Instance { component, link } = *unsafe { Box::from_raw(instance.cast::<Instance>()) };
    if let Err(error) = catch("drop", || drop(component)) {
        link.report(&error);
    }
    link.withdraw();
}
