//! The trait that a reader, transformer or writer implements.

use std::collections::BTreeMap;

use arrow_schema::Schema;

use crate::{Description, Node, Opaque, Plan, Port, Result};

/// A reader, transformer or writer. One instance serves one node, and all its calls come from one thread.
///
/// A panic fails the node, and then only [`abort`](Self::abort) is called. In `abort` or `drop` it is a warning, since
/// the outcome is settled by then.
pub trait Component: Sized + 'static {
    /// The role, ports, options and example. The host checks every task against this before it calls `plan`.
    fn describe() -> Description;

    /// Checks the options against the input schemas, and sets the output schemas. It may look at its source, and
    /// changes nothing.
    ///
    /// Phases are planned in ascending order, and the readers of a phase first, in file order. A node that defers,
    /// and all that it feeds, is planned when its phase starts.
    fn plan(plan: &mut Plan) -> Result<Self>;

    /// Given the output columns in use, returns for each input which of its columns are needed. A reader that can
    /// skip columns returns an empty list; `None` leaves every schema as it was planned.
    ///
    /// Columns that are not needed, or not used, then have Arrow's Null type in the schemas of the [`Node`]. Which
    /// rows are rejected, and their `raw` text, must not depend on it.
    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        None
    }

    /// Work that comes before any node of the phase runs, such as opening a transaction. It may take long, and must
    /// then heed cancellation. It cannot pull, push, reject or stage a file. If it fails, no node of the phase runs.
    ///
    /// Nodes begin one at a time: readers that declare [`Plan::writes`], then other readers, then the rest; each
    /// group in file order.
    fn begin(&mut self, _node: &Node) -> Result<()> {
        Ok(())
    }

    /// Pulls and pushes until done. Pass errors from the [`Node`] on with `?`: they also carry cancellation, and
    /// the news that nobody wants more rows. A writer must read its input to the end.
    fn run(&mut self, node: &Node) -> Result<()>;

    /// Makes the work durable but not visible, once every node of the phase has finished. It cannot reject rows.
    fn prepare(&mut self, _node: &Node) -> Result<()> {
        Ok(())
    }

    /// Makes the work visible. A writer, or a node that declares [`Plan::writes`], commits with its phase. Others
    /// commit when the whole run has succeeded, which is the time to archive an input; but not if a later node, such
    /// as a limit, left some of their rows unread. Never called in a dry run.
    fn commit(&mut self, _node: &Node) -> Result<()> {
        Ok(())
    }

    /// Undoes the work. Called if `begin` was, and no `commit` succeeded.
    fn abort(&mut self, _node: &Node) -> Result<()> {
        Ok(())
    }

    /// Starts a run in parts, for a component that has stated its [`Splitting`](crate::Splitting). It may be repeated.
    ///
    /// A reader returns exactly `count` parts, some of which may be empty. A writer returns none, and makes the one
    /// place in which all attempts stage. Attempts must never make it, so that none can stage after the discard.
    fn split(&mut self, _node: &Node, _count: u32) -> Result<Vec<Opaque>> {
        Ok(Vec::new())
    }

    /// Takes the place of `commit` in an attempt. It makes the work durable, changes no target, and returns a token
    /// for `publish`. A reader that is read whole has one such attempt, while the others are split.
    fn stage(&mut self, _node: &Node) -> Result<Opaque> {
        Ok(Opaque::default())
    }

    /// Takes the place of `run` at publication, with the token of one attempt of each part, in order. It may reject
    /// rows and use cursors, and cannot pull or push. A reader whose tokens are all empty takes no part.
    fn publish(&mut self, _node: &Node, _tokens: &[Opaque]) -> Result<()> {
        Ok(())
    }

    /// Removes what a writer's `split` made, if it is there. It follows `plan`, and ends every run in parts.
    fn discard(&mut self, _node: &Node) -> Result<()> {
        Ok(())
    }
}

/// Which output columns some later node reads.
#[derive(Debug, Default, serde::Deserialize)]
pub struct ColumnUse(BTreeMap<Port, Vec<bool>>);

impl ColumnUse {
    /// Whether any queue from `port` needs this column.
    pub fn is_used(&self, port: Port, column: usize) -> bool {
        self.0.get(&port).is_some_and(|used| used.get(column) != Some(&false))
    }

    /// The needs of an input whose columns pass unchanged to every output.
    pub fn passed_through(&self, input: &Schema) -> Vec<bool> {
        (0..input.fields().len()).map(|column| self.0.keys().any(|&port| self.is_used(port, column))).collect()
    }
}
