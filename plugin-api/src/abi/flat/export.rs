//! Lends a batch through structures that all share one owner.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::types::ByteArrayType;
use arrow_array::{Array, GenericByteArray, RecordBatch, downcast_primitive_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::RawArray;

/// A struct array's only buffer: no row is null.
const NO_NULLS: &[*const u8; 1] = &[null()];

struct Owner {
    /// The root and the columns that are not released yet. A consumer may move a column out, and keep only that.
    users: AtomicUsize,
    columns: Vec<Column>,
    children: Vec<*mut RawArray>,
    _batch: RecordBatch,
}

struct Column {
    array: RawArray,
    buffers: [*const u8; 3],
}

/// Gives the batch back if a column is not flat, or has bits that start within a byte.
pub fn export(batch: RecordBatch) -> Result<FFI_ArrowArray, RecordBatch> {
    let (rows, count) = (batch.num_rows(), batch.num_columns());
    let mut columns = Vec::with_capacity(count);
    columns.extend(batch.columns().iter().map_while(|array| column(array)));
    if columns.len() < count {
        return Err(batch);
    }
    let users = AtomicUsize::new(1 + count);
    let owner = Box::into_raw(Box::new(Owner { users, columns, children: Vec::with_capacity(count), _batch: batch }));
    // SAFETY: nothing else has the owner yet, and its vectors never grow, so these pointers last as long as it does.
    // The C Data Interface fixes the layout of both array types.
    unsafe {
        let first = (*owner).columns.as_mut_ptr();
        for column in (0..count).map(|position| first.add(position)) {
            (*column).array.buffers = (&raw const (*column).buffers).cast();
            (*column).array.private_data = owner.cast();
            (*owner).children.push(&raw mut (*column).array);
        }
        Ok(std::mem::transmute::<RawArray, FFI_ArrowArray>(RawArray {
            n_children: count as i64,
            buffers: NO_NULLS.as_ptr(),
            children: (*owner).children.as_ptr(),
            private_data: owner.cast(),
            ..raw_array(rows, 0, 1)
        }))
    }
}

fn raw_array(rows: usize, null_count: usize, n_buffers: i64) -> RawArray {
    RawArray {
        length: rows as i64,
        null_count: null_count as i64,
        offset: 0,
        n_buffers,
        n_children: 0,
        buffers: null(),
        children: null(),
        dictionary: null_mut(),
        release: Some(release),
        private_data: null_mut(),
    }
}

fn column(array: &dyn Array) -> Option<Column> {
    fn bits(bits: &BooleanBuffer) -> Option<*const u8> {
        bits.offset().is_multiple_of(8).then(|| bits.values()[bits.offset() / 8..].as_ptr())
    }
    fn bytes<T: ByteArrayType>(array: &GenericByteArray<T>) -> (i64, [*const u8; 2]) {
        (3, [array.value_offsets().as_ptr().cast(), array.value_data().as_ptr()])
    }
    let (n_buffers, [second, third]) = downcast_primitive_array! {
        array => (2, [array.values().inner().as_ptr(), null()]),
        DataType::Boolean => (2, [bits(array.as_boolean().values())?, null()]),
        DataType::Utf8 => bytes(array.as_string::<i32>()),
        DataType::Binary => bytes(array.as_binary::<i32>()),
        DataType::Null => (0, [null(); 2]),
        _ => return None,
    };
    let validity = array.nulls().map_or(Some(null()), |nulls| bits(nulls.inner()))?;
    let array = raw_array(array.len(), array.logical_null_count(), n_buffers);
    Some(Column { array, buffers: [validity, second, third] })
}

/// Releases a column, or the root with the columns that are still in it.
unsafe extern "C" fn release(array: *mut RawArray) {
    // SAFETY: the array is one that `export` made or a move of it, and is released only once, so its owner is live.
    unsafe {
        let owner = (*array).private_data.cast::<Owner>();
        let children: &[_] = if (*array).children.is_null() { &[] } else { &(*owner).children };
        let released = 1 + children.iter().filter(|&&child| (*child).release.take().is_some()).count();
        (*array).release = None;
        if (*owner).users.fetch_sub(released, Ordering::AcqRel) == released {
            drop(Box::from_raw(owner));
        }
    }
}
