//! Immutable sequences of values.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use crate::object::{cell, object_conversions, Object};
use crate::sys::{self, Span};
use crate::{Any, AnyView, FromAny, Function, Result};

/// An immutable, shared sequence. It is read as a slice, and built with `collect`.
#[derive(Clone)]
pub struct Array(Object);

object_conversions!(Array, sys::ARRAY);

impl Deref for Array {
    type Target = [Any];

    fn deref(&self) -> &[Any] {
        // SAFETY: an Array's cell begins with the span of its owned values. Only the holder of its
        // sole reference may change it, and `self` is a reference.
        unsafe { self.0.cell::<Span<Any>>().items() }
    }
}

impl<T: Into<Any>> FromIterator<T> for Array {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        static CREATE: OnceLock<Function> = OnceLock::new();
        let create = CREATE.get_or_init(|| Function::get_global("ffi.Array").expect("built in"));
        let items: Vec<Any> = items.into_iter().map(Into::into).collect();
        create.call(&items[..]).and_then(|array| array.get()).expect("the array is too large")
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T: Into<Any>> From<Vec<T>> for Any {
    fn from(items: Vec<T>) -> Self {
        Array::from_iter(items).into()
    }
}

/// Copies the items of an Array, a List or a Shape.
impl<T: for<'a> FromAny<'a>> FromAny<'_> for Vec<T> {
    fn from_any(value: &AnyView) -> Result<Self> {
        if let Some(handle) = value.object_of(sys::ARRAY) {
            // SAFETY: as in `Array::deref`; the view stands for a reference.
            return unsafe { cell::<Span<Any>>(handle).items() }.iter().map(Any::get).collect();
        }
        if let Some(handle) = value.object_of(sys::LIST) {
            // SAFETY: a List has an Array's cell. It is copied before a conversion can change it.
            let items = unsafe { cell::<Span<Any>>(handle).items() }.to_vec();
            return items.iter().map(Any::get).collect();
        }
        let handle = value.object_of(sys::SHAPE).ok_or_else(|| value.mismatch("Array"))?;
        // SAFETY: a Shape is immutable, and its cell is the span of its extents.
        let extents = unsafe { cell::<Span<i64>>(handle).items() };
        extents.iter().map(|&extent| AnyView::from(extent).get()).collect()
    }
}
