//! The types of tensor elements.

use std::fmt;
use std::str::FromStr;

use crate::error::check;
use crate::sys::{self, Span};
use crate::{Any, AnyView, Error, FromAny, Result};

/// DLPack's `DLDataType`. It parses from and prints as a name such as `float32` or `int8x4`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    /// A `DLDataTypeCode`: 0 for int, 1 for uint, 2 for float, and so on.
    pub code: u8,
    /// The width of one lane.
    pub bits: u8,
    /// The number of lanes; 1 for a scalar.
    pub lanes: u16,
}

impl DataType {
    pub(crate) fn to_payload(self) -> u64 {
        u64::from(self.code) | (u64::from(self.bits) << 8) | (u64::from(self.lanes) << 16)
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut dtype = u8::DTYPE;
        // SAFETY: the span is valid during the call.
        check(unsafe { sys::TVMFFIDataTypeFromString(&Span::new(name.as_bytes()), &mut dtype) })?;
        Ok(dtype)
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the runtime stores an owned string.
        let name = unsafe { Any::create(|out| sys::TVMFFIDataTypeToString(self, out)) };
        match name.and_then(|name| name.get::<String>()) {
            Ok(name) => f.pad(&name),
            // Some codes, such as complex, have no name.
            Err(_) => fmt::Debug::fmt(self, f),
        }
    }
}

impl FromAny<'_> for DataType {
    fn from_any(value: &AnyView) -> Result<Self> {
        if value.text().is_some() {
            return value.get::<&str>()?.parse();
        }
        let sys::Value { type_index: sys::DATA_TYPE, payload, .. } = *value.raw() else {
            return Err(value.mismatch("DataType"));
        };
        Ok(Self { code: payload as u8, bits: (payload >> 8) as u8, lanes: (payload >> 16) as u16 })
    }
}

/// A Rust type that is also the element type of a tensor.
///
/// # Safety
/// Every bit pattern must be a valid value, zero included. The type must have no padding, the size
/// that `DTYPE` describes, and an alignment of at most 64.
pub unsafe trait Element: Copy {
    /// The matching data type.
    const DTYPE: DataType;
}

macro_rules! elements {
    ($($code:literal: $($type:ty),*;)*) => {$($(
        // SAFETY: a primitive number, whose width is taken from the type itself.
        unsafe impl Element for $type {
            const DTYPE: DataType =
                DataType { code: $code, bits: 8 * size_of::<$type>() as u8, lanes: 1 };
        }
    )*)*};
}

elements! {
    0: i8, i16, i32, i64;
    1: u8, u16, u32, u64;
    2: f32, f64;
}
