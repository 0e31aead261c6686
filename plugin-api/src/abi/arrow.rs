//! Record batches and schemas to and from the Arrow C Data Interface, for both sides of the boundary.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{Array, RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};

use super::flat;

/// A batch as a struct array that shares its buffers.
pub fn export_batch(batch: RecordBatch) -> FFI_ArrowArray {
    flat::export(batch).unwrap_or_else(|batch| FFI_ArrowArray::new(&StructArray::from(batch).into_data()))
}

/// How far [`import_batch`] examines an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validation {
    /// Buffer counts and lengths: enough for an array that safe Rust built.
    Shape,
    /// Also offsets, UTF-8 and dictionary keys.
    Full,
}

/// Takes over a struct array as a batch. Malformed input may panic inside arrow.
///
/// # Safety
/// `array` must follow the C Data Interface, and have the types of `schema`.
pub unsafe fn import_batch(
    array: FFI_ArrowArray,
    schema: SchemaRef,
    validation: Validation,
) -> Result<RecordBatch, ArrowError> {
    if array.is_released() {
        return Err(ArrowError::CDataInterface("the array was already released".into()));
    }
    let (options, array) = (RecordBatchOptions::new().with_row_count(Some(array.len())), Arc::new(array));
    if validation == Validation::Shape
        // SAFETY: the caller vouches for the array and its types.
        && let Some(columns) = unsafe { flat::import(&array, schema.fields()) }
    {
        return RecordBatch::try_new_with_options(schema, columns, &options);
    }
    let array = Arc::into_inner(array).expect("an import that gave up keeps no buffer");
    // SAFETY: as above.
    let data = unsafe { from_ffi_and_data_type(array, DataType::Struct(schema.fields().clone())) }?;
    match validation {
        Validation::Shape => data.validate()?,
        Validation::Full => data.validate_full()?,
    }
    if data.null_count() > 0 {
        return Err(ArrowError::CDataInterface("a whole row is null".into()));
    }
    let (_, columns, _) = StructArray::from(data).into_parts();
    RecordBatch::try_new_with_options(schema, columns, &options)
}

/// Copies a schema out of its C form. Malformed input may panic inside arrow.
pub fn import_schema(schema: &FFI_ArrowSchema) -> Result<Schema, ArrowError> {
    if is_released(schema) {
        return Err(ArrowError::CDataInterface("the schema was already released".into()));
    }
    Schema::try_from(schema)
}

/// Appends all that tells one C schema from another, metadata apart, which is far cheaper than importing it.
/// Malformed input may panic inside arrow.
pub fn outline_schema(schema: &FFI_ArrowSchema, outline: &mut Vec<u8>) {
    if is_released(schema) {
        return;
    }
    for text in [schema.format(), schema.name().unwrap_or_default()] {
        outline.extend_from_slice(text.as_bytes());
        outline.push(0);
    }
    outline.extend([schema.flags().map_or(0, |flags| flags.bits() as u8), u8::from(schema.dictionary().is_some())]);
    schema.children().chain(schema.dictionary()).for_each(|child| outline_schema(child, outline));
    outline.push(0);
}

/// Arrow 59 has no call for this.
fn is_released(schema: &FFI_ArrowSchema) -> bool {
    #[repr(C)]
    struct UpToRelease {
        texts: [*const u8; 3],
        numbers: [i64; 2],
        schemas: [*const u8; 2],
        release: *const u8,
    }
    // SAFETY: the C Data Interface fixes this layout.
    unsafe { (*std::ptr::from_ref(schema).cast::<UpToRelease>()).release.is_null() }
}

#[test]
fn a_released_schema_is_refused() {
    assert!(import_schema(&FFI_ArrowSchema::empty()).is_err());
    assert_eq!(import_schema(&(&Schema::empty()).try_into().unwrap()).unwrap(), Schema::empty());
}
