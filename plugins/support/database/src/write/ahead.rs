//! Reads the input while the writer is busy with its table, so that the source and the target work side by side.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use flowgate_plugin_api::{Error, Node, Reservation, Result};

use super::input::{Chunk, Input};

const MOST_BYTES: usize = 128 << 20;
/// The rest of the node's memory is for the hashes of the table.
const MEMORY_SHARE: usize = 8;

/// Does `work`, and gives with its result the chunks that came meanwhile, and the claim on their memory.
pub(super) fn read_during<T>(
    node: &Node,
    input: &mut Input,
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, Vec<Chunk>, Reservation)> {
    let (is_done, most_bytes) = (AtomicBool::new(false), MOST_BYTES.min(node.memory_budget() / MEMORY_SHARE));
    let read = || {
        let (mut chunks, mut claim) = (Vec::new(), node.reservation());
        while !is_done.load(Ordering::Relaxed)
            && let Some(chunk) = input.next()?
        {
            let bytes = chunk.arrays.iter().map(|array| array.get_array_memory_size()).sum();
            chunks.push(chunk);
            if claim.bytes() + bytes > most_bytes || !claim.try_grow(bytes) {
                break;
            }
        }
        Ok::<_, Error>((chunks, claim))
    };
    thread::scope(|scope| {
        let reader = thread::Builder::new().spawn_scoped(scope, read);
        let reader = reader.map_err(|error| Error::io("cannot start a thread", error))?;
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        // Ends the reader's wait, if the source is slow.
        let result = result.inspect_err(|_| node.close_input(0))?;
        let (chunks, claim) = reader.join().map_err(|_| Error::internal("the thread that reads ahead panicked"))??;
        Ok((result, chunks, claim))
    })
}
