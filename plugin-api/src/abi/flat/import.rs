//! Wraps the buffers of a foreign batch, with no copy.

use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::types::{BinaryType, ByteArrayType, Utf8Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, GenericByteArray, NullArray, PrimitiveArray, downcast_primitive,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Fields};

use super::RawArray;

/// The columns, if all are flat, aligned and whole. Offsets between the first and last, and UTF-8, are not checked.
///
/// # Safety
/// `owner` must follow the C Data Interface, and have the types of `fields`.
pub unsafe fn import(owner: &Arc<FFI_ArrowArray>, fields: &Fields) -> Option<Vec<ArrayRef>> {
    // SAFETY: the C Data Interface fixes the layout.
    let root = unsafe { &*Arc::as_ptr(owner).cast::<RawArray>() };
    if root.offset != 0 || root.null_count != 0 || root.n_children != fields.len() as i64 || root.children.is_null() {
        return None;
    }
    let (rows, mut columns) = (usize::try_from(root.length).ok()?, Vec::with_capacity(fields.len()));
    for (position, field) in fields.iter().enumerate() {
        // SAFETY: there are as many children as fields.
        let array = unsafe { root.children.add(position).read().as_ref() }?;
        if array.offset != 0 || array.length != root.length || array.n_children != 0 || !array.dictionary.is_null() {
            return None;
        }
        columns.push(Column { owner, array, rows }.of_type(field.data_type())?);
    }
    Some(columns)
}

/// One child of an array that [`import`]'s caller has vouched for.
struct Column<'a> {
    owner: &'a Arc<FFI_ArrowArray>,
    array: &'a RawArray,
    rows: usize,
}

impl Column<'_> {
    fn of_type(&self, data_type: &DataType) -> Option<ArrayRef> {
        macro_rules! primitive {
            ($primitive:ty) => {
                self.primitive::<$primitive>(data_type)
            };
        }
        downcast_primitive! {
            data_type => (primitive),
            DataType::Boolean => Some(Arc::new(BooleanArray::new(self.bits(1)?, self.nulls(2)?))),
            DataType::Utf8 => self.bytes::<Utf8Type>(),
            DataType::Binary => self.bytes::<BinaryType>(),
            DataType::Null => (self.array.n_buffers == 0).then(|| Arc::new(NullArray::new(self.rows)) as ArrayRef),
            _ => None,
        }
    }

    fn primitive<T: ArrowPrimitiveType>(&self, data_type: &DataType) -> Option<ArrayRef> {
        let array = PrimitiveArray::<T>::new(self.values(1, self.rows)?, self.nulls(2)?);
        Some(Arc::new(array.with_data_type(data_type.clone())))
    }

    fn bytes<T: ByteArrayType<Offset = i32>>(&self) -> Option<ArrayRef> {
        // An array of no rows need not have even one offset.
        let offsets = self.values::<i32>(1, Some(self.rows).filter(|&rows| rows > 0)? + 1)?;
        let end = Some(offsets[self.rows]).filter(|&end| (0..=end).contains(&offsets[0]))?;
        let (bytes, nulls) = (self.values::<u8>(2, end as usize)?.into_inner(), self.nulls(3)?);
        // SAFETY: the producer vouches for the offsets and the text, and there is a null bit for each row.
        let array = unsafe { GenericByteArray::<T>::new_unchecked(OffsetBuffer::new_unchecked(offsets), bytes, nulls) };
        Some(Arc::new(array))
    }

    /// The validity of an array that should have `buffers` buffers.
    fn nulls(&self, buffers: i64) -> Option<Option<NullBuffer>> {
        if self.array.n_buffers != buffers {
            return None;
        }
        Some(if self.array.null_count == 0 { None } else { Some(NullBuffer::new(self.bits(0)?)) })
    }

    fn bits(&self, buffer: usize) -> Option<BooleanBuffer> {
        Some(BooleanBuffer::new(self.values::<u8>(buffer, self.rows.div_ceil(8))?.into_inner(), 0, self.rows))
    }

    fn values<T: ArrowNativeType>(&self, buffer: usize, count: usize) -> Option<ScalarBuffer<T>> {
        if buffer as i64 >= self.array.n_buffers || self.array.buffers.is_null() {
            return None;
        }
        // SAFETY: the array has this buffer.
        let start = NonNull::new(unsafe { self.array.buffers.add(buffer).read() }.cast_mut())?;
        let bytes = count.checked_mul(size_of::<T>()).filter(|_| start.cast::<T>().is_aligned())?;
        // SAFETY: the array's type and length give the buffer this size, and it lives until the owner is released.
        Some(unsafe { Buffer::from_custom_allocation(start, bytes, self.owner.clone()) }.into())
    }
}
