//! The rows of a queue, kept as an Arrow stream from one step to a later one.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int64Array, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema};

use super::folder::{damaged, failure};
use crate::Problem;
use crate::run::lock;

/// By queue.
pub struct Recordings(Vec<Mutex<Option<Recording>>>);

struct Recording {
    path: PathBuf,
    stream: StreamWriter<BufWriter<File>>,
    rows: u64,
}

impl Recordings {
    pub fn new(queues: usize) -> Self {
        Self((0..queues).map(|_| Mutex::default()).collect())
    }

    pub fn start(&self, queue: usize, path: PathBuf, schema: &Schema) -> Result<(), Problem> {
        let file = File::create_new(&path).map_err(|error| failure(&path, &error))?;
        let stream = StreamWriter::try_new_buffered(file, schema).map_err(|error| problem(&path, error))?;
        *lock(&self.0[queue]) = Some(Recording { path, stream, rows: 0 });
        Ok(())
    }

    /// `false` if the queue is not being recorded.
    pub fn add(&self, queue: usize, batch: &RecordBatch) -> Result<bool, Problem> {
        let Some(Recording { path, stream, rows }) = &mut *lock(&self.0[queue]) else { return Ok(false) };
        stream.write(batch).map_err(|error| problem(path, error))?;
        *rows += batch.num_rows() as u64;
        Ok(true)
    }

    /// Makes the rows durable, and says how many they are.
    pub fn finish(&self, queue: usize) -> Result<u64, Problem> {
        let Some(Recording { path, stream, rows }) = lock(&self.0[queue]).take() else { return Ok(0) };
        let file = stream.into_inner().map_err(|error| problem(&path, error))?.into_inner().map_err(Into::into);
        file.and_then(|file| file.sync_all()).map(|()| rows).map_err(|error| failure(&path, &error))
    }
}

/// What one attempt sent into a queue.
#[derive(Clone)]
pub struct Segment {
    pub path: PathBuf,
    pub rows: u64,
    /// For a queue of rejects, how many rows its producer had in the earlier parts.
    pub rows_before: u64,
}

impl Segment {
    /// Hands over each batch, until `take` returns `false`.
    pub fn play(&self, mut take: impl FnMut(&RecordBatch) -> bool) -> Result<(), Problem> {
        let (path, mut rows) = (&self.path, 0);
        let file = File::open(path).map_err(|error| damaged(path, error))?;
        for batch in StreamReader::try_new(BufReader::new(file), None).map_err(|error| damaged(path, error))? {
            let batch = batch.and_then(|batch| self.renumber(batch)).map_err(|error| damaged(path, error))?;
            rows += batch.num_rows() as u64;
            if !take(&batch) {
                return Ok(());
            }
        }
        if rows == self.rows { Ok(()) } else { Err(damaged(path, format!("it has {rows} of {} rows", self.rows))) }
    }

    /// A reject that names no file has its ordinal in the part, which becomes that in the whole.
    fn renumber(&self, rejects: RecordBatch) -> Result<RecordBatch, ArrowError> {
        if self.rows_before == 0 {
            return Ok(rejects);
        }
        let (schema, mut columns, _) = rejects.into_parts();
        let (file, row) = (schema.index_of("file")?, schema.index_of("row")?);
        if let Some(ordinals) = columns[row].as_primitive_opt::<Int64Type>() {
            let shift = |at| if columns[file].is_null(at) { self.rows_before as i64 } else { 0 };
            let shifted = ordinals.values().iter().enumerate().map(|(at, ordinal)| ordinal + shift(at));
            columns[row] = Arc::new(Int64Array::from_iter_values(shifted));
        }
        RecordBatch::try_new(schema, columns)
    }
}

fn problem(path: &Path, error: ArrowError) -> Problem {
    match error {
        ArrowError::IoError(_, error) => failure(path, &error),
        other => damaged(path, other),
    }
}
