//! Calling functions, and making them from closures.

use std::ffi::{c_int, c_void};
use std::{fmt, ptr};

use crate::error::{check, contain_panic, status_of};
use crate::object::{object_conversions, Object};
use crate::sys::{self, Span, Value};
use crate::{Any, AnyView, Error, FromAny, Result};

/// A function written in any language.
#[derive(Clone)]
pub struct Function(Object);

object_conversions!(Function, sys::FUNCTION);

impl Function {
    /// Finds a function in the global table, or fails with a `ValueError`.
    pub fn get_global(name: &str) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the span is valid during the call, which stores null or an owned Function.
        let found = unsafe {
            check(sys::TVMFFIFunctionGetGlobal(&Span::new(name.as_bytes()), &mut handle))?;
            Object::adopt(handle)
        };
        let missing = || Error::new("ValueError", format!("Cannot find global function {name}"));
        found.map(Self).ok_or_else(missing)
    }

    /// Adds the function to the global table. A name that is taken is an error.
    pub fn register(&self, name: &str) -> Result<()> {
        self.set_global(name, false)
    }

    /// Adds the function to the global table, in place of any other of that name.
    pub fn register_override(&self, name: &str) -> Result<()> {
        self.set_global(name, true)
    }

    fn set_global(&self, name: &str, replace: bool) -> Result<()> {
        let name = Span::new(name.as_bytes());
        // SAFETY: the runtime copies the name and takes a reference of its own.
        check(unsafe { sys::TVMFFIFunctionSetGlobal(&name, self.0.handle(), replace.into()) })
    }

    /// Calls the function with a tuple, such as `()`, `(1,)` or `("a", &tensor)`, or with a slice.
    pub fn call(&self, arguments: impl Arguments) -> Result<Any> {
        arguments.with_views(|views| {
            let count =
                views.len().try_into().map_err(|_| wrong_count(i32::MAX as usize, views))?;
            let (handle, values) = (self.0.handle(), views.as_ptr().cast());
            // SAFETY: views are values that outlive the call, and a function's result is owned.
            unsafe { Any::create(|out| sys::TVMFFIFunctionCall(handle, values, count, out)) }
        })
    }

    /// Wraps a closure whose parameters are converted for it, and that returns a [`Result`].
    pub fn from_fn<Parameters>(f: impl TypedFn<Parameters>) -> Self {
        Self::from_packed(move |arguments| f.call_packed(arguments))
    }

    /// Wraps a closure that borrows any number of arguments. A panic becomes a `RuntimeError`.
    pub fn from_packed<F>(f: F) -> Self
    where
        F: Fn(&[AnyView]) -> Result<Any> + Send + Sync + 'static,
    {
        let context = Box::into_raw(Box::new(f)).cast();
        // SAFETY: both callbacks get the box that they expect, and the result is owned.
        let object = unsafe {
            Object::create(|out| sys::TVMFFIFunctionCreate(context, invoke::<F>, free::<F>, out))
        };
        Self(object.expect("out of memory"))
    }
}

/// # Safety
/// `context` must point to an `F`, `args` to `count` borrowed values, and `result` to None.
unsafe extern "C" fn invoke<F: Fn(&[AnyView]) -> Result<Any>>(
    context: *mut c_void,
    args: *const Value,
    count: i32,
    result: *mut Value,
) -> c_int {
    let arguments = Span { data: args.cast::<AnyView>(), size: count.max(0) as usize };
    // SAFETY: the caller's promise; the closure cannot keep the views beyond the call.
    let (f, arguments) = unsafe { (&*context.cast::<F>(), arguments.items()) };
    // SAFETY: the slot holds None, so nothing leaks, and the caller takes over the value.
    status_of(|| f(arguments).map(|value| unsafe { result.write(value.into_raw()) }))
}

/// # Safety
/// `context` must be a `Box<F>` that is not used again.
unsafe extern "C" fn free<F>(context: *mut c_void) {
    // SAFETY: the caller's promise.
    let closure = unsafe { Box::from_raw(context.cast::<F>()) };
    // A deleter has nobody to report to, and the panic hook has already printed the message.
    let _ = contain_panic(|| drop(closure));
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Function({:p})", self.0.handle())
    }
}

/// The arguments of a call: a tuple of up to 12 items that convert into [`Any`], or a slice.
pub trait Arguments {
    /// Lends the arguments to `call`.
    fn with_views<R>(self, call: impl FnOnce(&[AnyView]) -> R) -> R;
}

impl Arguments for &[AnyView<'_>] {
    fn with_views<R>(self, call: impl FnOnce(&[AnyView]) -> R) -> R {
        call(self)
    }
}

impl Arguments for &[Any] {
    fn with_views<R>(self, call: impl FnOnce(&[AnyView]) -> R) -> R {
        call(Any::as_views(self))
    }
}

/// A closure of up to 12 owned parameters that converts from values, for [`Function::from_fn`].
pub trait TypedFn<Parameters>: Send + Sync + 'static {
    /// Checks and converts the arguments, and calls the closure.
    fn call_packed(&self, arguments: &[AnyView]) -> Result<Any>;
}

fn wrong_count(expected: usize, arguments: &[AnyView]) -> Error {
    Error::new("TypeError", format!("expected {expected} arguments, got {}", arguments.len()))
}

fn argument<T: for<'a> FromAny<'a>>(arguments: &[AnyView], index: usize) -> Result<T> {
    arguments[index].get().map_err(|error| {
        Error::new(&error.kind(), format!("argument #{index}: {}", error.message()))
    })
}

macro_rules! arity {
    ($count:literal $(, $T:ident $index:tt)*) => {
        impl<$($T: Into<Any>),*> Arguments for ($($T,)*) {
            fn with_views<R>(self, call: impl FnOnce(&[AnyView]) -> R) -> R {
                call(Any::as_views(&[$(self.$index.into()),*]))
            }
        }

        impl<Body, R: Into<Any>, $($T: for<'a> FromAny<'a>),*> TypedFn<($($T,)*)> for Body
        where
            Body: Fn($($T),*) -> Result<R> + Send + Sync + 'static,
        {
            fn call_packed(&self, arguments: &[AnyView]) -> Result<Any> {
                if arguments.len() != $count {
                    return Err(wrong_count($count, arguments));
                }
                self($(argument::<$T>(arguments, $index)?),*).map(Into::into)
            }
        }
    };
}

arity!(0);
arity!(1, A 0);
arity!(2, A 0, B 1);
arity!(3, A 0, B 1, C 2);
arity!(4, A 0, B 1, C 2, D 3);
arity!(5, A 0, B 1, C 2, D 3, E 4);
arity!(6, A 0, B 1, C 2, D 3, E 4, F 5);
arity!(7, A 0, B 1, C 2, D 3, E 4, F 5, G 6);
arity!(8, A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
arity!(9, A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
arity!(10, A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
arity!(11, A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
arity!(12, A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
