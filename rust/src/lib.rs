//! Load and call TVM FFI libraries from Rust, over the C ABI of `libtvm_ffi.so`.
//!
//! ```
//! use tvm_ffi::Function;
//!
//! Function::from_fn(|name: String, times: usize| Ok(name.repeat(times))).register("demo.repeat")?;
//! let repeat = Function::get_global("demo.repeat")?;
//! assert_eq!(repeat.call(("ab", 2))?.get::<&str>()?, "abab");
//! assert_eq!(repeat.call(("ab", -2)).unwrap_err().kind(), "OverflowError");
//! # Ok::<(), tvm_ffi::Error>(())
//! ```
//!
//! Every type can be shared between threads. Native functions are trusted, as they are in Python:
//! this crate cannot see that one writes to a tensor or a list, so do not let a call write what
//! another thread is using.

mod any;
mod array;
mod convert;
mod device;
mod dtype;
mod error;
mod function;
mod module;
mod object;
mod sys;
mod tensor;

pub use any::{Any, AnyView};
pub use array::Array;
pub use convert::{Bytes, FromAny};
pub use device::{current_stream, with_stream, Device};
pub use dtype::{DataType, Element};
pub use error::{Error, Result};
pub use function::{Arguments, Function, TypedFn};
pub use module::Module;
pub use tensor::{Tensor, TensorView};
