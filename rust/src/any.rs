//! Values of any type, borrowed and owned.

use std::ffi::{c_int, CStr};
use std::marker::PhantomData;
use std::{fmt, mem, ptr};

use crate::error::check;
use crate::object::{cell, Object};
use crate::sys::{self, Handle, Span, Value};
use crate::{Bytes, Error, FromAny, Result};

/// A borrowed value, such as an argument. Copying it touches no reference count.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct AnyView<'a> {
    /// Canonical, and whatever it points to is alive for `'a`.
    raw: Value,
    owner: PhantomData<&'a ()>,
}

impl<'a> AnyView<'a> {
    /// The value None.
    pub const NONE: Self = Self::inline(sys::NONE, 0);

    /// Converts the value, or fails with a `TypeError`, `OverflowError` or `ValueError`.
    pub fn get<'b, T: FromAny<'b>>(&'b self) -> Result<T> {
        T::from_any(self)
    }

    /// Returns whether the value is None.
    pub fn is_none(&self) -> bool {
        self.raw.type_index == sys::NONE
    }

    /// Returns the name of the value's type, such as `int` or `ffi.Array`.
    pub fn type_key(&self) -> &'static str {
        let index = match self.raw.type_index {
            sys::SMALL_STR | sys::RAW_STR => sys::STR,
            sys::SMALL_BYTES | sys::BYTE_ARRAY_PTR => sys::BYTES,
            index => index,
        };
        // SAFETY: a value's type is registered, and the type table is never freed.
        let key = unsafe { (*sys::TVMFFIGetTypeInfo(index)).type_key.items() };
        std::str::from_utf8(key).unwrap_or("?")
    }

    /// `type_index` must name a type whose payload points to nothing.
    pub(crate) const fn inline(type_index: i32, payload: u64) -> Self {
        Self { raw: Value { type_index, small_len: 0, payload }, owner: PhantomData }
    }

    pub(crate) fn of_object(object: &'a Object) -> Self {
        // SAFETY: the object is alive, and its type never changes.
        let type_index = unsafe { (*object.handle()).type_index };
        let raw = Value { type_index, small_len: 0, payload: object.handle() as u64 };
        Self { raw, owner: PhantomData }
    }

    pub(crate) fn raw(&self) -> &Value {
        &self.raw
    }

    fn object(&self) -> Option<Handle> {
        match self.raw.type_index {
            sys::FIRST_OBJECT.. => Some(self.raw.payload as Handle),
            // SAFETY: the payload is the address of the caller's variable, which holds a handle.
            sys::RVALUE_REF => Some(unsafe { *(self.raw.payload as *const Handle) }),
            _ => None,
        }
        .filter(|handle| !handle.is_null())
    }

    pub(crate) fn object_of(&self, type_index: i32) -> Option<Handle> {
        // SAFETY: the view keeps its object alive.
        self.object().filter(|&handle| unsafe { (*handle).type_index } == type_index)
    }

    /// Returns the content of a string, in any of its forms.
    pub(crate) fn text(&self) -> Option<&[u8]> {
        if self.raw.type_index == sys::RAW_STR {
            // SAFETY: the payload of this type is a C string, borrowed like the view.
            return Some(unsafe { CStr::from_ptr(self.raw.payload as *const _) }.to_bytes());
        }
        self.content(sys::SMALL_STR, sys::STR)
    }

    /// Returns the content of bytes, in any of their forms.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        if self.raw.type_index == sys::BYTE_ARRAY_PTR {
            // SAFETY: the payload of this type points to a span, borrowed like the view.
            return Some(unsafe { (*(self.raw.payload as *const Span)).items() });
        }
        self.content(sys::SMALL_BYTES, sys::BYTES)
    }

    fn content(&self, small: i32, heap: i32) -> Option<&[u8]> {
        if self.raw.type_index == small {
            // SAFETY: any u64 is eight valid bytes.
            let payload: &[u8; 8] = unsafe { &*ptr::from_ref(&self.raw.payload).cast() };
            return payload.get(..self.raw.small_len as usize);
        }
        // SAFETY: strings and bytes are immutable, and their cell is a span.
        self.object_of(heap).map(|handle| unsafe { cell::<Span>(handle).items() })
    }

    pub(crate) fn mismatch(&self, expected: &str) -> Error {
        Error::new("TypeError", format!("expected {expected}, got {}", self.type_key()))
    }
}

impl fmt::Debug for AnyView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.raw.type_index, self.text()) {
            (_, Some(text)) => String::from_utf8_lossy(text).fmt(f),
            (sys::NONE, _) => f.write_str("None"),
            (sys::INT, _) => (self.raw.payload as i64).fmt(f),
            (sys::BOOL, _) => (self.raw.payload != 0).fmt(f),
            (sys::FLOAT, _) => f64::from_bits(self.raw.payload).fmt(f),
            _ => write!(f, "<{}>", self.type_key()),
        }
    }
}

/// An owned value, such as a result.
#[repr(transparent)]
pub struct Any(Value);

impl Any {
    /// Borrows the value.
    pub fn view(&self) -> AnyView<'_> {
        AnyView { raw: self.0, owner: PhantomData }
    }

    /// Converts the value, or fails with a `TypeError`, `OverflowError` or `ValueError`.
    pub fn get<'a, T: FromAny<'a>>(&'a self) -> Result<T> {
        T::from_any(self.as_view())
    }

    /// Returns whether the value is None.
    pub fn is_none(&self) -> bool {
        self.view().is_none()
    }

    /// Returns the name of the value's type, such as `int` or `ffi.Array`.
    pub fn type_key(&self) -> &'static str {
        self.view().type_key()
    }

    fn as_view(&self) -> &AnyView<'_> {
        &Self::as_views(std::slice::from_ref(self))[0]
    }

    pub(crate) fn as_views(values: &[Any]) -> &[AnyView<'_>] {
        // SAFETY: both types are a `Value`, and the views live no longer than their owners.
        unsafe { &*(ptr::from_ref(values) as *const [AnyView]) }
    }

    /// `view` must come from `AnyView::inline`.
    pub(crate) fn inline(view: AnyView) -> Self {
        Self(view.raw)
    }

    pub(crate) fn from_object(object: Object) -> Self {
        let value = Self(AnyView::of_object(&object).raw);
        mem::forget(object);
        value
    }

    /// Calls a C function that returns a status and a value.
    ///
    /// # Safety
    /// If `create` stores a value, it must be an owned one.
    pub(crate) unsafe fn create(create: impl FnOnce(&mut Value) -> c_int) -> Result<Self> {
        let mut value = Self::default();
        check(create(&mut value.0))?;
        if (sys::DLTENSOR_PTR..=sys::RVALUE_REF).contains(&value.0.type_index) {
            return Err(value.view().mismatch("a result that owns its data"));
        }
        Ok(value)
    }

    pub(crate) fn string(text: &[u8]) -> Self {
        // SAFETY: the runtime copies the span and stores an owned value.
        unsafe { Self::create(|out| sys::TVMFFIStringFromByteArray(&Span::new(text), out)) }
            .expect("out of memory")
    }

    pub(crate) fn into_raw(self) -> Value {
        mem::ManuallyDrop::new(self).0
    }
}

impl FromAny<'_> for Any {
    fn from_any(value: &AnyView) -> Result<Self> {
        if let Some(handle) = value.object() {
            // SAFETY: the view keeps its object alive.
            return Ok(Self::from_object(unsafe { Object::retain(handle) }));
        }
        match value.raw.type_index {
            sys::RAW_STR => Ok(Self::string(value.text().unwrap_or_default())),
            sys::BYTE_ARRAY_PTR => Ok(Bytes(value.bytes().unwrap_or_default()).into()),
            sys::DLTENSOR_PTR => Err(value.mismatch("a value that can outlive the call")),
            sys::RVALUE_REF => Ok(Self::default()),
            _ => Ok(Self(value.raw)),
        }
    }
}

impl Default for Any {
    fn default() -> Self {
        Self::inline(AnyView::NONE)
    }
}

impl Clone for Any {
    fn clone(&self) -> Self {
        if let Some(handle) = self.view().object() {
            // SAFETY: `self` keeps the object alive.
            unsafe { sys::TVMFFIObjectIncRef(handle) };
        }
        Self(self.0)
    }
}

impl Drop for Any {
    fn drop(&mut self) {
        if self.0.type_index >= sys::FIRST_OBJECT {
            // SAFETY: releases the one reference that `self` owns.
            unsafe { sys::TVMFFIObjectDecRef(self.0.payload as Handle) };
        }
    }
}

impl From<&Any> for Any {
    fn from(value: &Any) -> Self {
        value.clone()
    }
}

impl fmt::Debug for Any {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.view().fmt(f)
    }
}
