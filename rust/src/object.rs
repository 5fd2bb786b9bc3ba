//! Counted references to heap objects.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use crate::error::check;
use crate::sys::{self, Handle, Header};
use crate::Result;

/// One strong reference.
pub(crate) struct Object(NonNull<Header>);

// SAFETY: the counts are atomic, and the ABI lets any thread use and release an object.
unsafe impl Send for Object {}
// SAFETY: as for `Send`; this crate only reads the parts of an object that never change.
unsafe impl Sync for Object {}

impl Object {
    /// # Safety
    /// `handle` must be null, or a reference that the caller gives up.
    pub unsafe fn adopt(handle: Handle) -> Option<Self> {
        NonNull::new(handle).map(Self)
    }

    /// # Safety
    /// `handle` must be a live object.
    pub unsafe fn retain(handle: Handle) -> Self {
        // SAFETY: the caller's promise, which also rules out null.
        unsafe {
            sys::TVMFFIObjectIncRef(handle);
            Self(NonNull::new_unchecked(handle))
        }
    }

    /// Calls a C function that returns a status and an object.
    ///
    /// # Safety
    /// If `create` returns 0, it must have stored an owned reference.
    pub unsafe fn create(create: impl FnOnce(&mut Handle) -> c_int) -> Result<Self> {
        let mut handle = ptr::null_mut();
        check(create(&mut handle))?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::adopt(handle) }.expect("the runtime returned a null object"))
    }

    pub fn handle(&self) -> Handle {
        self.0.as_ptr()
    }

    /// # Safety
    /// The object's cell must begin with a `T`.
    pub unsafe fn cell<T>(&self) -> &T {
        // SAFETY: the caller's promise; this reference keeps the object alive.
        unsafe { cell(self.handle()) }
    }
}

/// # Safety
/// The object must live for `'a`, and its cell must begin with a `T`.
pub(crate) unsafe fn cell<'a, T>(handle: Handle) -> &'a T {
    // SAFETY: the cell follows the header directly.
    unsafe { &*handle.add(1).cast() }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        // SAFETY: this reference keeps the object alive.
        unsafe { Self::retain(self.handle()) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: releases the one reference that `self` owns.
        unsafe { sys::TVMFFIObjectDecRef(self.handle()) };
    }
}

/// Converts between `Any` and a wrapper of `Object` that holds only the given type.
macro_rules! object_conversions {
    ($wrapper:ident, $type_index:path) => {
        impl From<$wrapper> for $crate::Any {
            fn from(value: $wrapper) -> Self {
                Self::from_object(value.0)
            }
        }

        impl From<&$wrapper> for $crate::Any {
            fn from(value: &$wrapper) -> Self {
                Self::from_object(value.0.clone())
            }
        }

        impl<'a> From<&'a $wrapper> for $crate::AnyView<'a> {
            fn from(value: &'a $wrapper) -> Self {
                Self::of_object(&value.0)
            }
        }

        impl $crate::FromAny<'_> for $wrapper {
            fn from_any(value: &$crate::AnyView) -> $crate::Result<Self> {
                let handle = value.object_of($type_index);
                let handle = handle.ok_or_else(|| value.mismatch(stringify!($wrapper)))?;
                // SAFETY: the view keeps its object alive.
                Ok(Self(unsafe { Object::retain(handle) }))
            }
        }
    };
}
pub(crate) use object_conversions;
