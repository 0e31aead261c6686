//! Which datasets a task moves, so that their freshness is known whoever wrote it.

use flowgate_engine::Graph;

use super::TableName;
use super::touches::Map;
use crate::Exchange;

/// A dataset on its way into the centre, or from there to a subscriber.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub dataset: String,
    pub subscriber: Option<String>,
}

impl Exchange {
    /// Those that show in the options of a task that the rules allow.
    pub fn transfers(&self, graph: &Graph) -> Vec<Transfer> {
        let touches = Map::new(self).touches(graph, &[], &mut Vec::new());
        let named = graph.system.as_ref().map(|(id, _)| id);
        let acts_for = |system: &&String| named == Some(system) || touches.iter().any(|it| it.party.id == **system);
        let mut transfers = Vec::new();
        for touch in touches.iter().filter(|touch| touch.party.id == self.centre.id) {
            let Some(table) = touch.table.as_deref().map(TableName::parse) else { continue };
            for dataset in self.datasets.iter().filter(|dataset| table.may_be(&TableName::parse(&dataset.table))) {
                let readers = dataset.subscribers.iter().map(|subscriber| &subscriber.system).filter(acts_for);
                let ends = if touch.is_write { vec![None] } else { readers.cloned().map(Some).collect() };
                transfers
                    .extend(ends.into_iter().map(|subscriber| Transfer { dataset: dataset.id.clone(), subscriber }));
            }
        }
        transfers
    }
}
