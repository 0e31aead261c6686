//! A run's hold on its task's cursors: taking turns with other runs, and storing them after success.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::crew::Crew;
use super::lock;
use super::node::CLAIM_PAUSE;
use super::shared::Shared;
use crate::Problem;
use crate::cursors::{CursorStore, Key, Locks, StoredCursor};

pub(super) struct Cursors {
    pub store: CursorStore,
    /// `None` until the first cursor is used, so that other tasks leave no state folder.
    turns: Mutex<Option<(Locks, BTreeSet<Key>)>>,
}

impl Cursors {
    pub fn new(store: CursorStore) -> Self {
        Self { store, turns: Mutex::default() }
    }

    /// Takes a cursor for the rest of the run; `false` if another run has it.
    fn try_take(&self, key: &Key) -> Result<bool, Problem> {
        let mut turns = lock(&self.turns);
        let (locks, taken) = match &mut *turns {
            Some(open) => open,
            none => {
                let locks = self.store.open_locks()?;
                // A file that cannot be read could not be updated either, and by then the targets have changed.
                self.store.list()?;
                none.insert((locks, BTreeSet::new()))
            }
        };
        let is_taken = locks.try_take(key).map_err(|error| self.store.cannot_write(&error))?;
        taken.extend(is_taken.then(|| key.clone()));
        Ok(is_taken)
    }

    pub fn holds_any(&self) -> bool {
        lock(&self.turns).as_ref().is_some_and(|(_, taken)| !taken.is_empty())
    }

    /// Lets other runs go on now, since the thread of a hung node may keep this state for ever.
    pub fn release(&self) {
        lock(&self.turns).take();
    }
}

impl Shared {
    pub fn cursor_key(&self, node: usize, source: &str) -> Key {
        Key::new(&self.graph.nodes[node].id, source, self.graph.partition)
    }

    /// `false` if another run has the cursor. A dry run or a step that stages stores nothing, and need not wait.
    pub fn try_take_cursor(&self, key: &Key) -> Result<bool, Problem> {
        let stores = !self.settings.dry_run && !self.parts.get().is_some_and(|context| context.stages());
        Ok(self.has_cursors_at_hand() && (!stores || self.cursors.try_take(key)?))
    }
}

pub(super) fn log_waiting(key: &Key) {
    log::info!(target: &key.node, "waiting for another run to finish with its cursor");
}

/// Takes the cursors declared so far, in one order for all runs, so that runs take turns and never deadlock.
pub(super) fn take_declared(crew: &mut Crew) {
    let shared = crew.shared.clone();
    let mut keys = BTreeMap::new();
    for node in (0..shared.nodes.len()).filter(|_| !shared.settings.dry_run) {
        keys.extend(
            shared.nodes[node].facts().kept_cursors.iter().map(|source| (shared.cursor_key(node, source), node)),
        );
    }
    for (key, node) in keys {
        let mut has_told = false;
        while !shared.is_ending()
            && shared.try_take_cursor(&key).map_err(|problem| crew.node(node).fail(problem)) == Ok(false)
        {
            if !std::mem::replace(&mut has_told, true) {
                log_waiting(&key);
            }
            std::thread::sleep(CLAIM_PAUSE);
            crew.tick();
        }
    }
}

/// Stores the cursors that these nodes have set, all or none.
pub(super) fn store(shared: &Shared, nodes: impl Iterator<Item = usize>) {
    let mut new = Vec::new();
    for node in nodes {
        let set = std::mem::take(&mut shared.nodes[node].facts().new_cursors).into_iter();
        new.extend(set.map(|(source, cursor)| StoredCursor::new(shared.cursor_key(node, &source), &source, cursor)));
    }
    if let Some((locks, _)) = lock(&shared.cursors.turns).as_ref().filter(|_| !new.is_empty())
        && let Err(mut problem) = shared.cursors.store.save(locks, new)
    {
        problem.message += "; the targets are committed, and the next run will read the same rows again";
        shared.fail(vec![problem]);
    }
}
