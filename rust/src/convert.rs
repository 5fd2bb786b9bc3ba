//! Conversions between values and Rust's own types.

use std::any::type_name;
use std::ffi::c_void;

use crate::sys::{self, Span};
use crate::{Any, AnyView, DataType, Device, Error, Result};

/// A type that a value converts to, and that may borrow from the value for `'a`.
pub trait FromAny<'a>: Sized {
    /// Converts the value. [`Any::get`] and [`AnyView::get`] are shorter to call.
    fn from_any(value: &'a AnyView) -> Result<Self>;
}

/// Marks a `&[u8]` or `Vec<u8>` as bytes. A bare `Vec<u8>` is an array of ints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes<B>(pub B);

macro_rules! inline_values {
    ($($type:ty => $index:path, $payload:expr;)*) => {$(
        impl From<$type> for AnyView<'_> {
            fn from(value: $type) -> Self {
                let payload: fn($type) -> u64 = $payload;
                Self::inline($index, payload(value))
            }
        }

        impl From<$type> for Any {
            fn from(value: $type) -> Self {
                Self::inline(value.into())
            }
        }
    )*};
}

inline_values! {
    () => sys::NONE, |()| 0;
    bool => sys::BOOL, u64::from;
    i8 => sys::INT, |n| n as u64;
    i16 => sys::INT, |n| n as u64;
    i32 => sys::INT, |n| n as u64;
    i64 => sys::INT, |n| n as u64;
    isize => sys::INT, |n| n as u64;
    u8 => sys::INT, u64::from;
    u16 => sys::INT, u64::from;
    u32 => sys::INT, u64::from;
    f32 => sys::FLOAT, |x| f64::from(x).to_bits();
    f64 => sys::FLOAT, f64::to_bits;
    *mut c_void => sys::OPAQUE_PTR, |pointer| pointer as u64;
    DataType => sys::DATA_TYPE, DataType::to_payload;
    Device => sys::DEVICE, Device::to_payload;
}

impl From<u64> for Any {
    fn from(value: u64) -> Self {
        let words = u128::from(value).to_le_bytes();
        // SAFETY: the runtime copies the span, and stores an int if that fits or else a BigInt.
        unsafe { Self::create(|out| sys::TVMFFIBigIntFromByteArray(&Span::new(&words), out)) }
            .expect("out of memory")
    }
}

impl From<usize> for Any {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

fn integer<T: TryFrom<i128>>(value: &AnyView) -> Result<T> {
    let wide = match value.raw().type_index {
        sys::INT | sys::BOOL => Some(i128::from(value.raw().payload as i64)),
        sys::BIG_INT => {
            // SAFETY: the value is a BigInt, which is immutable and outlives its words.
            let words = unsafe { sys::TVMFFIBigIntGetContentByteArray(value.raw()).items() };
            words.try_into().ok().map(i128::from_le_bytes)
        }
        _ => return Err(value.mismatch("int")),
    };
    wide.and_then(|n| n.try_into().ok()).ok_or_else(|| {
        let number = wide.map_or("the integer".into(), |n| n.to_string());
        Error::new("OverflowError", format!("{number} does not fit {}", type_name::<T>()))
    })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromAny<'_> for $type {
            fn from_any(value: &AnyView) -> Result<Self> {
                integer(value)
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl FromAny<'_> for () {
    fn from_any(value: &AnyView) -> Result<Self> {
        value.is_none().then_some(()).ok_or_else(|| value.mismatch("None"))
    }
}

impl FromAny<'_> for bool {
    fn from_any(value: &AnyView) -> Result<Self> {
        match value.raw().type_index {
            sys::INT | sys::BOOL => Ok(value.raw().payload != 0),
            _ => Err(value.mismatch("bool")),
        }
    }
}

impl FromAny<'_> for f64 {
    fn from_any(value: &AnyView) -> Result<Self> {
        match value.raw().type_index {
            sys::FLOAT => Ok(f64::from_bits(value.raw().payload)),
            sys::INT | sys::BOOL => Ok(value.raw().payload as i64 as f64),
            _ => Err(value.mismatch("float")),
        }
    }
}

impl FromAny<'_> for f32 {
    fn from_any(value: &AnyView) -> Result<Self> {
        value.get::<f64>().map(|x| x as f32)
    }
}

impl FromAny<'_> for *mut c_void {
    fn from_any(value: &AnyView) -> Result<Self> {
        match value.raw().type_index {
            sys::OPAQUE_PTR | sys::NONE => Ok(value.raw().payload as Self),
            _ => Err(value.mismatch("void*")),
        }
    }
}

impl From<&str> for Any {
    fn from(text: &str) -> Self {
        Self::string(text.as_bytes())
    }
}

impl From<&String> for Any {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Any {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl<'a> FromAny<'a> for &'a str {
    fn from_any(value: &'a AnyView) -> Result<Self> {
        std::str::from_utf8(value.text().ok_or_else(|| value.mismatch("str"))?)
            .map_err(|error| Error::new("ValueError", format!("the string is not UTF-8: {error}")))
    }
}

impl FromAny<'_> for String {
    fn from_any(value: &AnyView) -> Result<Self> {
        value.get::<&str>().map(Self::from)
    }
}

impl<B: AsRef<[u8]>> From<Bytes<B>> for Any {
    fn from(bytes: Bytes<B>) -> Self {
        let span = Span::new(bytes.0.as_ref());
        // SAFETY: the runtime copies the span and stores an owned value.
        unsafe { Self::create(|out| sys::TVMFFIBytesFromByteArray(&span, out)) }
            .expect("out of memory")
    }
}

impl<'a, B: From<&'a [u8]>> FromAny<'a> for Bytes<B> {
    fn from_any(value: &'a AnyView) -> Result<Self> {
        Ok(Self(value.bytes().ok_or_else(|| value.mismatch("bytes"))?.into()))
    }
}

impl<T: Into<Any>> From<Option<T>> for Any {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}

impl<'a, T: FromAny<'a>> FromAny<'a> for Option<T> {
    fn from_any(value: &'a AnyView) -> Result<Self> {
        (!value.is_none()).then(|| value.get()).transpose()
    }
}
