//! One queue: first in, first out, bounded in rows and bytes, with an overflow on disk.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, NullArray, RecordBatch, RecordBatchOptions};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType, SchemaRef};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::lock;

#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub rows: u64,
    pub bytes: u64,
}

impl Load {
    pub fn of(batch: &RecordBatch) -> Self {
        Self { rows: batch.num_rows() as u64, bytes: batch.get_array_memory_size() as u64 }
    }
}

/// A failure is never an item: it reaches the consumer as cancellation, so it cannot be taken for the end.
pub(super) enum Item {
    Batch(RecordBatch, Load),
    /// The next batch in the spill file.
    Spilled,
    End,
}

/// A channel can only count items, so [`offer`](Self::offer) keeps the bound.
pub(super) struct Queue {
    sender: Sender<Item>,
    pub receiver: Receiver<Item>,
    bell: Sender<()>,
    /// Rings when a waiting producer should look again.
    pub room: Receiver<()>,
    state: Mutex<State>,
    spill: Mutex<Spill>,
}

#[derive(Default)]
struct State {
    limit: Load,
    held: Load,
    /// What the consumer sees, once it has said which columns it needs.
    pruned: Option<SchemaRef>,
    is_closed: bool,
    has_ended: bool,
    rows_taken: u64,
    spilled_bytes: u64,
}

/// Batches one after another, each a whole IPC stream, in a file with no name.
#[derive(Default)]
struct Spill {
    file: Option<File>,
    read_at: u64,
    write_at: u64,
}

impl Default for Queue {
    fn default() -> Self {
        let ((sender, receiver), (bell, room)) = (unbounded(), bounded(1));
        Self { sender, receiver, bell, room, state: Mutex::default(), spill: Mutex::default() }
    }
}

impl Queue {
    pub fn set_limit(&self, limit: Load) {
        lock(&self.state).limit = limit;
    }

    pub fn set_pruned_schema(&self, schema: SchemaRef) {
        lock(&self.state).pruned = Some(schema);
    }

    pub fn pruned_schema(&self) -> Option<SchemaRef> {
        lock(&self.state).pruned.clone()
    }

    /// The batch without the columns that the consumer does not need.
    pub fn prune(&self, batch: RecordBatch) -> Result<RecordBatch, ArrowError> {
        let Some(schema) = self.pruned_schema().filter(|schema| schema != batch.schema_ref()) else { return Ok(batch) };
        let rows = batch.num_rows();
        let columns = schema.fields().iter().zip(batch.columns()).map(|(field, column)| match field.data_type() {
            DataType::Null => Arc::new(NullArray::new(rows)) as ArrayRef,
            _ => column.clone(),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(schema.clone(), columns.collect(), &options)
    }

    pub fn has_room_for(&self, load: Load) -> bool {
        lock(&self.state).has_room_for(load)
    }

    /// Adds the batch if there is room, or drops it if the far end has closed. `false` means wait.
    pub fn offer(&self, batch: &RecordBatch, load: Load) -> bool {
        let mut state = lock(&self.state);
        let has_room = state.has_room_for(load);
        if has_room && !state.is_closed {
            state.held = Load { rows: state.held.rows + load.rows, bytes: state.held.bytes + load.bytes };
            let _ = self.sender.send(Item::Batch(batch.clone(), load));
        }
        has_room
    }

    pub fn spill(&self, batch: &RecordBatch, folder: &Path) -> Result<(), ArrowError> {
        let spill = &mut *lock(&self.spill);
        let mut file = &*match &mut spill.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(folder)?),
        };
        file.seek(SeekFrom::Start(spill.write_at))?;
        let mut writer = StreamWriter::try_new(BufWriter::new(file), batch.schema_ref())?;
        writer.write(batch)?;
        let end = writer.into_inner()?.stream_position()?;
        lock(&self.state).spilled_bytes += end - spill.write_at;
        spill.write_at = end;
        let _ = self.sender.send(Item::Spilled);
        Ok(())
    }

    pub fn end(&self) {
        let _ = self.sender.send(Item::End);
    }

    /// The next batch if one is waiting. Otherwise see [`is_open`](Self::is_open).
    pub fn take(&self) -> Result<Option<RecordBatch>, ArrowError> {
        let (batch, load) = match self.receiver.try_recv() {
            Ok(Item::Batch(batch, load)) => (batch, load),
            Ok(Item::Spilled) => (self.prune(lock(&self.spill).read()?)?, Load::default()),
            Ok(Item::End) => {
                let mut state = lock(&self.state);
                state.has_ended |= !state.is_closed;
                return Ok(None);
            }
            Err(_) => return Ok(None),
        };
        let mut state = lock(&self.state);
        state.held = Load { rows: state.held.rows - load.rows, bytes: state.held.bytes - load.bytes };
        state.rows_taken += batch.num_rows() as u64;
        self.ring();
        Ok(Some(batch))
    }

    /// The consumer wants no more.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.receiver.try_iter().for_each(drop);
        // Wakes any other thread of the consumer that waits here.
        self.end();
        self.ring();
    }

    /// Ends a queue whose consumer took its rows in an earlier step of a run in parts.
    pub fn settle(&self, rows_taken: u64) {
        let mut state = lock(&self.state);
        (state.has_ended, state.rows_taken) = (true, rows_taken);
    }

    /// Frees the disk, once both ends are done.
    pub fn remove_spill_file(&self) {
        *lock(&self.spill) = Spill::default();
    }

    pub fn ring(&self) {
        let _ = self.bell.try_send(());
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.state).is_closed
    }

    /// Whether the consumer has reached the end of the data.
    pub fn has_ended(&self) -> bool {
        lock(&self.state).has_ended
    }

    /// Whether the consumer may still get rows.
    pub fn is_open(&self) -> bool {
        let state = lock(&self.state);
        !state.has_ended && !state.is_closed
    }

    pub fn rows_taken(&self) -> u64 {
        lock(&self.state).rows_taken
    }

    pub fn spilled_bytes(&self) -> u64 {
        lock(&self.state).spilled_bytes
    }
}

impl State {
    fn has_room_for(&self, load: Load) -> bool {
        let fits = self.held.rows + load.rows <= self.limit.rows && self.held.bytes + load.bytes <= self.limit.bytes;
        fits || self.held.rows == 0 || self.is_closed
    }
}

impl Spill {
    fn read(&mut self) -> Result<RecordBatch, ArrowError> {
        let lost = || ArrowError::IpcError("a spilled batch is missing".into());
        let mut file = self.file.as_ref().ok_or_else(lost)?;
        file.seek(SeekFrom::Start(self.read_at))?;
        let mut reader = StreamReader::try_new(BufReader::new(file), None)?;
        let batch = reader.by_ref().collect::<Result<Vec<_>, _>>()?.pop().ok_or_else(lost)?;
        self.read_at = reader.get_mut().stream_position()?;
        if self.read_at == self.write_at {
            file.set_len(0)?;
            (self.read_at, self.write_at) = (0, 0);
        }
        Ok(batch)
    }
}
