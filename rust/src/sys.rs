//! The part of `tvm/ffi/c_api.h` and `dlpack/dlpack.h` that this crate uses.

use std::ffi::{c_int, c_void};
use std::{mem::size_of, slice};

use crate::{DataType, Device};

pub const NONE: i32 = 0;
pub const INT: i32 = 1;
pub const BOOL: i32 = 2;
pub const FLOAT: i32 = 3;
pub const OPAQUE_PTR: i32 = 4;
pub const DATA_TYPE: i32 = 5;
pub const DEVICE: i32 = 6;
pub const DLTENSOR_PTR: i32 = 7;
pub const RAW_STR: i32 = 8;
pub const BYTE_ARRAY_PTR: i32 = 9;
pub const RVALUE_REF: i32 = 10;
pub const SMALL_STR: i32 = 11;
pub const SMALL_BYTES: i32 = 12;
pub const FIRST_OBJECT: i32 = 64;
pub const STR: i32 = 65;
pub const BYTES: i32 = 66;
pub const FUNCTION: i32 = 68;
pub const SHAPE: i32 = 69;
pub const TENSOR: i32 = 70;
pub const ARRAY: i32 = 71;
pub const MODULE: i32 = 73;
pub const LIST: i32 = 75;
pub const BIG_INT: i32 = 78;

/// `TVMFFIAny`. Payload bytes that the type does not use are zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Value {
    pub type_index: i32,
    pub small_len: u32,
    pub payload: u64,
}

/// `TVMFFIObject`. The type's own cell follows it.
#[repr(C)]
pub struct Header {
    counts: u64,
    pub type_index: i32,
    padding: u32,
    deleter: *const c_void,
}

pub type Handle = *mut Header;

/// `TVMFFIByteArray`, `TVMFFIShapeCell` and the start of `TVMFFISeqCell`.
#[repr(C)]
pub struct Span<T = u8> {
    pub data: *const T,
    pub size: usize,
}

impl<T> Span<T> {
    pub fn new(items: &[T]) -> Self {
        Self { data: items.as_ptr(), size: items.len() }
    }

    /// # Safety
    /// Unless the span is empty, its items must be valid and unchanged for `'a`.
    pub unsafe fn items<'a>(&self) -> &'a [T] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: the caller's promise. Only an empty span may have a null pointer.
        unsafe { slice::from_raw_parts(self.data, self.size) }
    }
}

/// The start of `TVMFFIErrorCell`.
#[repr(C)]
pub struct ErrorCell {
    pub kind: Span,
    pub message: Span,
    pub backtrace: Span,
}

/// The start of `TVMFFITypeInfo`.
#[repr(C)]
pub struct TypeInfo {
    type_index: i32,
    type_depth: i32,
    pub type_key: Span,
}

#[repr(C)]
pub struct DLTensor {
    pub data: *mut c_void,
    pub device: Device,
    pub ndim: i32,
    pub dtype: DataType,
    pub shape: *const i64,
    pub strides: *const i64,
    pub byte_offset: u64,
}

#[repr(C)]
pub struct DLManagedTensor {
    pub dl_tensor: DLTensor,
    pub manager_ctx: *mut c_void,
    pub deleter: unsafe extern "C" fn(*mut DLManagedTensor),
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Header>() == 24);
const _: () = assert!(size_of::<DLManagedTensor>() == 64 && cfg!(target_endian = "little"));

pub type SafeCall = unsafe extern "C" fn(*mut c_void, *const Value, i32, *mut Value) -> c_int;
pub type Deleter = unsafe extern "C" fn(*mut c_void);

extern "C" {
    pub fn TVMFFIObjectIncRef(object: Handle) -> c_int;
    pub fn TVMFFIObjectDecRef(object: Handle) -> c_int;
    pub fn TVMFFIGetTypeInfo(index: i32) -> *const TypeInfo;
    pub fn TVMFFIStringFromByteArray(text: &Span, out: &mut Value) -> c_int;
    pub fn TVMFFIBytesFromByteArray(bytes: &Span, out: &mut Value) -> c_int;
    pub fn TVMFFIBigIntFromByteArray(words: &Span, out: &mut Value) -> c_int;
    pub fn TVMFFIBigIntGetContentByteArray(value: &Value) -> Span;
    pub fn TVMFFIDataTypeFromString(name: &Span, out: &mut DataType) -> c_int;
    pub fn TVMFFIDataTypeToString(dtype: &DataType, out: &mut Value) -> c_int;
    pub fn TVMFFIErrorCreate(kind: &Span, text: &Span, trace: &Span, out: &mut Handle) -> c_int;
    pub fn TVMFFIErrorSetRaised(error: Handle);
    pub fn TVMFFIErrorMoveFromRaised(out: &mut Handle);
    pub fn TVMFFIFunctionCreate(
        context: *mut c_void,
        call: SafeCall,
        deleter: Deleter,
        out: &mut Handle,
    ) -> c_int;
    pub fn TVMFFIFunctionCall(f: Handle, args: *const Value, count: i32, out: &mut Value) -> c_int;
    pub fn TVMFFIFunctionGetGlobal(name: &Span, out: &mut Handle) -> c_int;
    pub fn TVMFFIFunctionSetGlobal(name: &Span, f: Handle, replace: c_int) -> c_int;
    pub fn TVMFFITensorFromDLPack(
        tensor: *mut DLManagedTensor,
        alignment: i32,
        contiguous: i32,
        out: &mut Handle,
    ) -> c_int;
    pub fn TVMFFITensorFromDLPackVersioned(
        tensor: *mut c_void,
        alignment: i32,
        contiguous: i32,
        out: &mut Handle,
    ) -> c_int;
    pub fn TVMFFITensorToDLPackVersioned(tensor: Handle, out: &mut *mut c_void) -> c_int;
    pub fn TVMFFIEnvGetStream(device_type: i32, device_id: i32) -> *mut c_void;
    pub fn TVMFFIEnvSetStream(
        device_type: i32,
        device_id: i32,
        stream: *mut c_void,
        previous: Option<&mut *mut c_void>,
    ) -> c_int;
}
