//! The reader `parquet`.

use std::fs::File;

use flowgate_files::{Cut, Range};
use flowgate_plugin_api::arrow_array::RecordBatch;
use flowgate_plugin_api::arrow_schema::SchemaRef;
use flowgate_plugin_api::{Description, Result, log};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};

use crate::int96;
use crate::reader::{ColumnarFile, Damage, batch_rows, round_trip_example};

pub struct ParquetFile {
    file: File,
    footer: ArrowReaderMetadata,
    /// The row groups that are still to be read.
    groups: std::ops::Range<usize>,
}

impl ColumnarFile for ParquetFile {
    const NAME: &str = "Parquet";

    fn describe() -> Description {
        Description::reader("parquet", "Reads Parquet files.")
            .details(
                "Memory holds one page and one dictionary of each column, whatever the size of a row group. Page \
                 checksums are verified where the file has them. The old INT96 timestamps of Spark and Hive are read \
                 to the microsecond, which keeps years such as 9999; if they have finer digits, the run warns. \
                 A UUID is 16 bytes of `binary`. Encrypted files are not supported.",
            )
            .extension("parquet", &[])
            .example(round_trip_example("parquet", ""))
    }

    fn open(file: File) -> Result<Self, Damage> {
        let footer = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
        let metadata = footer.metadata();
        let (stated, grouped) = (metadata.file_metadata().num_rows(), metadata.row_groups().iter());
        let grouped = grouped.fold(0_i64, |sum, group| sum.saturating_add(group.num_rows()));
        if stated != grouped {
            return Err(format!("it states {stated} rows, but its row groups have {grouped}").into());
        }
        Ok(Self { file, groups: 0..metadata.num_row_groups(), footer: int96::as_microseconds(footer)? })
    }

    fn schema(&self) -> SchemaRef {
        self.footer.schema().clone()
    }

    /// Each row group goes to the side of a cut that its middle is on.
    fn cuts(&self, offsets: &[u64]) -> Vec<Cut> {
        let (mut cut, mut bytes) = (Cut { position: 0, line: 1 }, 0_u64);
        let mut groups = self.footer.metadata().row_groups().iter().peekable();
        let cut_at = |&offset: &u64| {
            while let Some(group) = groups.next_if(|it| bytes.saturating_add(it.compressed_size() as u64 / 2) < offset)
            {
                bytes = bytes.saturating_add(group.compressed_size() as u64);
                cut = Cut { position: cut.position + 1, line: cut.line.saturating_add(group.num_rows() as u64) };
            }
            cut
        };
        [0].iter().chain(offsets).map(cut_at).collect()
    }

    fn narrow(&mut self, range: Range) {
        self.groups = range.start.position as usize..range.end.map_or(self.groups.end, |end| end as usize);
    }

    fn read(self, columns: Vec<usize>) -> Result<impl Iterator<Item = Result<(RecordBatch, f64), Damage>>, Damage> {
        let mask = ProjectionMask::roots(self.footer.parquet_schema(), columns);
        let groups = self.footer.metadata().row_groups().get(self.groups.clone()).ok_or("it lacks some row groups")?;
        let rows = groups.iter().fold(0_i64, |sum, group| sum.saturating_add(group.num_rows()));
        let mut batches =
            Batches { parquet: self, mask, rows, group: None, rows_read: 0, rows_begun: 0, has_warned: false };
        Ok(std::iter::from_fn(move || batches.next().transpose()))
    }
}

/// Reads one row group at a time, to size its batches and check its count of rows.
struct Batches {
    parquet: ParquetFile,
    mask: ProjectionMask,
    /// In all the groups to read.
    rows: i64,
    group: Option<ParquetRecordBatchReader>,
    rows_read: i64,
    /// The rows that the footer states for the groups begun so far.
    rows_begun: i64,
    has_warned: bool,
}

impl Batches {
    fn next(&mut self) -> Result<Option<(RecordBatch, f64)>, Damage> {
        let metadata = self.parquet.footer.metadata().clone();
        loop {
            if let Some(batch) = self.group.as_mut().and_then(Iterator::next).transpose()? {
                self.rows_read += batch.num_rows() as i64;
                return Ok(Some((batch, self.rows_read as f64 / self.rows as f64)));
            }
            if self.rows_read != self.rows_begun {
                return Err(
                    format!("row group {} does not have the rows that it states", self.parquet.groups.start).into()
                );
            }
            let Some(number) = self.parquet.groups.next() else { return Ok(None) };
            let group = metadata.row_group(number);
            let chunks = group.columns().iter().enumerate().filter(|&(leaf, _)| self.mask.leaf_included(leaf));
            for (_, chunk) in chunks.clone() {
                if !self.has_warned && int96::has_nanoseconds(&self.parquet.file, chunk)? {
                    log::warn!("the INT96 column {} has nanoseconds, and is cut to microseconds", chunk.column_path());
                    self.has_warned = true;
                }
            }
            let bytes = chunks.fold(0_i64, |sum, (_, chunk)| {
                let decoded = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.num_values().saturating_mul(8));
                sum.saturating_add(decoded.max(chunk.uncompressed_size()))
            });
            let (file, footer) = (self.parquet.file.try_clone()?, self.parquet.footer.clone());
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer)
                .with_row_groups(vec![number])
                .with_projection(self.mask.clone())
                .with_batch_size(batch_rows(group.num_rows().try_into()?, bytes.try_into()?));
            self.group = Some(reader.build()?);
            self.rows_begun += group.num_rows();
        }
    }
}
