//! Errors, and their passage across the C ABI in both directions.

use std::borrow::Cow;
use std::ffi::c_int;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::{fmt, mem, ptr};

use crate::object::Object;
use crate::sys::{self, ErrorCell, Span};

/// The result of anything that crosses the ABI.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from any language. One that a closure passes on stays the same object.
#[derive(Clone)]
pub struct Error(Object);

impl Error {
    /// Creates an error. `kind` names a Python exception class, such as `ValueError`.
    pub fn new(kind: &str, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        let [kind, message, backtrace] = [kind, &message, ""].map(|s| Span::new(s.as_bytes()));
        let mut handle = ptr::null_mut();
        // SAFETY: the runtime copies the spans, and stores an owned Error unless memory runs out.
        let object = unsafe {
            sys::TVMFFIErrorCreate(&kind, &message, &backtrace, &mut handle);
            Object::adopt(handle)
        };
        Self(object.expect("out of memory"))
    }

    /// Returns the name of the error's class, such as `TypeError`.
    pub fn kind(&self) -> Cow<'_, str> {
        // SAFETY: the kind never changes, and lives as long as the error.
        String::from_utf8_lossy(unsafe { self.cell().kind.items() })
    }

    /// Returns what went wrong.
    pub fn message(&self) -> Cow<'_, str> {
        // SAFETY: the message never changes, and lives as long as the error.
        String::from_utf8_lossy(unsafe { self.cell().message.items() })
    }

    /// Returns the native frames, one to a line, innermost first.
    pub fn backtrace(&self) -> String {
        // SAFETY: the backtrace grows only while the error is being raised; it is copied at once.
        String::from_utf8_lossy(unsafe { self.cell().backtrace.items() }).into_owned()
    }

    fn cell(&self) -> &ErrorCell {
        // SAFETY: the object is an Error.
        unsafe { self.0.cell() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}")?;
        self.backtrace().lines().try_for_each(|frame| write!(f, "\n{frame}"))
    }
}

impl std::error::Error for Error {}

/// Turns the status of a C function into a result.
pub(crate) fn check(status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut handle = ptr::null_mut();
    // SAFETY: the runtime stores null or an owned Error.
    let raised = unsafe {
        sys::TVMFFIErrorMoveFromRaised(&mut handle);
        Object::adopt(handle)
    };
    Err(match (raised, status) {
        (_, -2) => Error::new("EnvErrorAlreadySet", "the host language has an exception pending"),
        (Some(error), _) => Error(error),
        (None, _) => Error::new("RuntimeError", format!("status {status}, with no error raised")),
    })
}

/// Runs Rust code for a C caller: raises its error or its panic, and returns the status.
pub(crate) fn status_of(body: impl FnOnce() -> Result<()>) -> c_int {
    let Err(error) = contain_panic(body).and_then(|result| result) else {
        return 0;
    };
    // SAFETY: the object is an Error, and the runtime takes a reference of its own.
    unsafe { sys::TVMFFIErrorSetRaised(error.0.handle()) };
    -1
}

pub(crate) fn contain_panic<T>(body: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let error = Error::new("RuntimeError", format!("Rust panic: {text}"));
        // Dropping the payload can panic too.
        catch_unwind(AssertUnwindSafe(|| drop(payload))).unwrap_or_else(mem::forget);
        error
    })
}
