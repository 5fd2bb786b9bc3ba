//! Runs a compiled kernel of the form `kernel(x, y)` on the numbers 0, 1, 2, ... and prints `y`.
//!
//!     cargo run --example run_kernel -- ./mirror.so mirror 4096

use std::env;
use std::error::Error;

use tvm_ffi::{Element, Module, Tensor};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [library, name, length] = &arguments[..] else {
        return Err("usage: run_kernel LIBRARY FUNCTION LENGTH".into());
    };
    let length: u32 = length.parse()?;
    let kernel = Module::load(library)?.get_function(name)?;

    let numbers: Vec<f32> = (0..length).map(|i| i as f32).collect();
    let x = Tensor::from_slice(&[length.into()], &numbers)?;
    let y = Tensor::zeros(x.shape(), f32::DTYPE)?;
    kernel.call((&x, &y))?;

    for value in y.to_vec::<f32>()? {
        println!("{value}");
    }
    Ok(())
}
