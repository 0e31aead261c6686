//! Hashes of rows. Stored cursors hold them, so the encoding never changes.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use flowgate_plugin_api::arrow_array::cast::AsArray;
use flowgate_plugin_api::arrow_array::{Array, ArrayRef, BinaryArray};
use flowgate_plugin_api::arrow_schema::DataType;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::{Column, Limit};

/// Hashes the rows of some columns. Blanks that only pad a value do not count.
pub(crate) struct Fingerprints {
    columns: Vec<(Option<NullBuffer>, Values)>,
    seed: u64,
    encoded: Vec<u8>,
}

enum Values {
    Fixed { bytes: Buffer, width: usize },
    Bits(BooleanBuffer),
    Varying { values: BinaryArray, is_padded: bool },
}

impl Fingerprints {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a Column, &'a ArrayRef)>, seed: u64) -> Self {
        let values = |column: &Column, array: &ArrayRef| match (array.data_type(), array.data_type().primitive_width())
        {
            (_, Some(width)) => {
                let data = array.to_data();
                Values::Fixed { bytes: data.buffers()[0].slice(data.offset() * width), width }
            }
            (DataType::Boolean, _) => Values::Bits(array.as_boolean().values().clone()),
            (DataType::Utf8, _) => Values::Varying {
                values: array.as_string::<i32>().clone().into(),
                is_padded: matches!(column.limit, Limit::Padded(_)),
            },
            _ => Values::Varying { values: array.as_binary().clone(), is_padded: false },
        };
        let columns = columns.into_iter().map(|(column, array)| (array.nulls().cloned(), values(column, array)));
        Self { columns: columns.collect(), seed, encoded: Vec::new() }
    }

    pub fn of(&mut self, row: usize) -> u128 {
        let encoded = &mut self.encoded;
        encoded.clear();
        for (nulls, values) in &self.columns {
            let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
            encoded.push(is_null.into());
            match values {
                _ if is_null => {}
                // A copy of a known size needs no call.
                Values::Fixed { bytes, width: 4 } => encoded.extend_from_slice(&bytes.as_chunks::<4>().0[row]),
                Values::Fixed { bytes, width: 8 } => encoded.extend_from_slice(&bytes.as_chunks::<8>().0[row]),
                Values::Fixed { bytes, width: 16 } => encoded.extend_from_slice(&bytes.as_chunks::<16>().0[row]),
                Values::Fixed { bytes, width } => encoded.extend_from_slice(&bytes[row * width..][..*width]),
                Values::Bits(bits) => encoded.push(bits.value(row).into()),
                Values::Varying { values, is_padded } => {
                    let mut value = values.value(row);
                    while let (true, [rest @ .., b' ']) = (is_padded, value) {
                        value = rest;
                    }
                    encoded.extend_from_slice(&(value.len() as u32).to_le_bytes());
                    encoded.extend_from_slice(value);
                }
            }
        }
        xxh3_128_with_seed(encoded, self.seed)
    }
}
