//! Batches of numbers, bools and strings to and from the C Data Interface.
//!
//! Arrow's own calls serve every type, and allocate about twenty times for each column that crosses. These allocate
//! once for each buffer that is imported. What they cannot take is left to arrow's.

mod export;
mod import;

use std::ffi::c_void;

pub use export::export;
pub use import::import;

/// `struct ArrowArray`, whose fields arrow keeps private.
#[repr(C)]
struct RawArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *const *mut RawArray,
    dictionary: *mut RawArray,
    release: Option<unsafe extern "C" fn(*mut RawArray)>,
    private_data: *mut c_void,
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
    use arrow_array::types::Int32Type;
    use arrow_array::*;
    use arrow_schema::DataType;

    use super::*;
    use crate::abi::arrow::{Validation, export_batch, import_batch};

    fn sample() -> RecordBatch {
        let numbers = || (0..40).map(|number| (number % 3 != 0).then_some(number));
        let words = || numbers().map(|number| number.map(|number| "é".repeat(number as usize % 4)));
        let decimals = Decimal128Array::from_iter(numbers().map(|number| number.map(i128::from)));
        RecordBatch::try_from_iter([
            ("number", Arc::new(Int32Array::from_iter(numbers())) as ArrayRef),
            ("full", Arc::new(TimestampMicrosecondArray::from_iter_values(0..40).with_timezone("UTC"))),
            ("decimal", Arc::new(decimals.with_precision_and_scale(9, 2).unwrap())),
            ("bool", Arc::new(BooleanArray::from_iter(numbers().map(|number| number.map(|number| number % 2 == 0))))),
            ("string", Arc::new(StringArray::from_iter(words()))),
            ("empty", Arc::new(StringArray::from(vec![""; 40]))),
            ("binary", Arc::new(BinaryArray::from_iter(words()))),
            ("unused", Arc::new(NullArray::new(40))),
        ])
        .unwrap()
    }

    #[test]
    fn every_slice_crosses_unchanged_whichever_side_is_arrows() {
        let whole = sample();
        for batch in (0..=40).flat_map(|first| (0..=40 - first).map(move |rows| (first, rows))) {
            let batch = whole.slice(batch.0, batch.1);
            let by_arrow = || FFI_ArrowArray::new(&StructArray::from(batch.clone()).into_data());
            for validation in [Validation::Shape, Validation::Full] {
                for array in [export_batch(batch.clone()), by_arrow()] {
                    // SAFETY: the array has just been made from a batch with this schema.
                    assert_eq!(unsafe { import_batch(array, batch.schema(), validation) }.unwrap(), batch);
                }
            }
        }
    }

    #[test]
    fn only_flat_columns_that_start_at_a_whole_byte_are_taken() {
        let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
        assert!(export(RecordBatch::try_from_iter([("list", Arc::new(lists) as ArrayRef)]).unwrap()).is_err());
        assert!(export(sample().slice(3, 9)).is_err());
        let array = Arc::new(export(sample().slice(8, 9)).ok().unwrap());
        // SAFETY: the array has just been made from a batch with this schema.
        assert!(unsafe { import(&array, sample().schema().fields()) }.is_some());
    }

    #[test]
    fn a_column_that_is_moved_out_outlives_its_batch_and_then_frees_it() {
        let batch = sample();
        let (first, expected) = (Arc::downgrade(batch.column(0)), batch.column(4).to_data());
        let array = export_batch(batch);
        // SAFETY: the array is live and has this child, which the interface allows a consumer to move.
        let child = unsafe {
            let children = (*std::ptr::from_ref(&array).cast::<RawArray>()).children;
            FFI_ArrowArray::from_raw(children.add(4).read().cast())
        };
        drop(array);
        // SAFETY: that column holds strings.
        assert_eq!(unsafe { from_ffi_and_data_type(child, DataType::Utf8) }.unwrap(), expected);
        assert!(first.upgrade().is_none());
    }
}
