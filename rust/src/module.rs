//! Libraries of exported functions.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::object::{object_conversions, Object};
use crate::{sys, Any, Error, Function, Result};

/// A loaded library, or another source of functions.
#[derive(Clone)]
pub struct Module(Object);

object_conversions!(Module, sys::MODULE);

impl Module {
    /// Loads a library. That runs its code, so load only files that you trust.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = Any::string(path.as_ref().as_os_str().as_bytes());
        Function::get_global("ffi.ModuleLoadFromFile")?.call((path,))?.get()
    }

    /// Returns the kernels that were linked into the program under `prefix`, which may be empty.
    pub fn system_library(prefix: &str) -> Result<Self> {
        Function::get_global("ffi.SystemLib")?.call((prefix,))?.get()
    }

    /// Finds a function in the module or its imports, or fails with an `AttributeError`.
    pub fn get_function(&self, name: &str) -> Result<Function> {
        let found = Function::get_global("ffi.ModuleGetFunction")?.call((self, name, true))?;
        let missing = || Error::new("AttributeError", format!("Module has no function '{name}'"));
        found.get::<Option<Function>>()?.ok_or_else(missing)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Module({:p})", self.0.handle())
    }
}
