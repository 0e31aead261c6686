//! The outputs of a node that ran in an earlier step of a run in parts.

use std::thread;

use super::{Answer, Node};
use crate::run::parts::Segment;

impl Node {
    /// Feeds each queue on a thread of its own, so that their consumers work side by side.
    pub(super) fn replay(&self) -> Answer {
        let Some(context) = self.shared.parts.get() else { return Ok(()) };
        let queues = self.spec().outputs.iter().filter(|&&queue| !context.replays[queue].is_empty());
        thread::scope(|scope| {
            let start = |&queue: &usize| scope.spawn(move || self.play(queue, &context.replays[queue]));
            let players: Vec<_> = queues.map(start).collect();
            let damaged = |_| Err(self.fault("left staged rows that cannot be read"));
            let answers: Vec<_> = players.into_iter().map(|player| player.join().unwrap_or_else(damaged)).collect();
            answers.into_iter().collect()
        })
    }

    fn play(&self, queue: usize, segments: &[Segment]) -> Answer {
        let is_wanted = || self.shared.queues[queue].is_open();
        let mut answer: Answer = Ok(());
        for segment in segments.iter().take_while(|_| is_wanted()) {
            let played = segment.play(|batch| {
                answer = self.check_cancelled().and_then(|()| self.send(queue, batch));
                answer.is_ok() && is_wanted()
            });
            answer.and(played.map_err(|problem| self.fail(problem)))?;
        }
        Ok(())
    }
}
