//! Closures, the global table, modules, errors and panics.

use std::panic::panic_any;
use std::sync::Arc;
use std::thread;

use tvm_ffi::{Any, Error, Function, Module, Result};

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("while dropping");
    }
}

#[test]
fn closures_are_registered_and_replaced() -> Result<()> {
    Function::from_fn(|a: i64, b: i64| Ok(a + b)).register("test.combine")?;
    assert_eq!(Function::get_global("test.combine")?.call((2, 3))?.get::<i64>()?, 5);
    let product = Function::from_fn(|a: i64, b: i64| Ok(a * b));
    assert!(product.register("test.combine").unwrap_err().message().contains("test.combine"));
    product.register_override("test.combine")?;
    assert_eq!(Function::get_global("test.combine")?.call((2, 3))?.get::<i64>()?, 6);
    assert_eq!(Function::get_global("test.absent").unwrap_err().kind(), "ValueError");
    Ok(())
}

#[test]
fn wrong_calls_say_what_is_wrong() {
    let f = Function::from_fn(|_: i64, _: String| Ok(()));
    let message = |result: Result<Any>| result.unwrap_err().to_string();
    assert_eq!(message(f.call((1,))), "TypeError: expected 2 arguments, got 1");
    assert_eq!(message(f.call((1, 2))), "TypeError: argument #1: expected str, got int");
}

#[test]
fn errors_pass_through_nested_calls() -> Result<()> {
    let apply = Function::from_fn(|f: Function| f.call(()));
    let failing = Function::from_fn(|| Err::<(), _>(Error::new("KeyError", "naïve\0key")));
    let error = apply.call((failing,)).unwrap_err();
    assert_eq!((&*error.kind(), &*error.message()), ("KeyError", "naïve\0key"));

    let error = Function::get_global("ffi.ArrayGetItem")?.call((vec![1], 5)).unwrap_err();
    assert_eq!(error.kind(), "IndexError");
    assert!(error.backtrace().contains("File \""));
    Ok(())
}

#[test]
fn panics_stop_at_the_boundary() {
    let f = Function::from_packed(|arguments| match arguments.len() {
        0 => panic!("plain"),
        1 => panic!("with {:?}", arguments[0]),
        _ => panic_any(Bomb),
    });
    assert_eq!(f.call(()).unwrap_err().to_string(), "RuntimeError: Rust panic: plain");
    assert_eq!(f.call((7,)).unwrap_err().message(), "Rust panic: with 7");
    assert_eq!(f.call((7, 8)).unwrap_err().message(), "Rust panic: no message");

    let captured = Arc::new(Bomb);
    let watcher = Arc::downgrade(&captured);
    drop(Function::from_fn(move || Ok(Arc::strong_count(&captured))));
    assert_eq!(watcher.strong_count(), 0);
}

#[test]
fn a_closure_lives_as_long_as_any_reference() -> Result<()> {
    let captured = Arc::new(7);
    let watcher = Arc::downgrade(&captured);
    let holder = Any::from(vec![Function::from_fn(move || Ok(*captured))]);
    let copy = holder.clone();
    drop(holder);
    assert_eq!(copy.get::<Vec<Function>>()?[0].call(())?.get::<i32>()?, 7);
    drop(copy);
    assert_eq!(watcher.strong_count(), 0);
    Ok(())
}

#[test]
fn each_thread_gets_its_own_error() {
    let fail = Function::from_fn(|n: i64| Err::<(), _>(Error::new("ValueError", n)));
    thread::scope(|scope| {
        for n in 0..4 {
            let fail = &fail;
            scope.spawn(move || {
                for _ in 0..1000 {
                    assert_eq!(fail.call((n,)).unwrap_err().message(), n.to_string());
                }
            });
        }
    });
}

#[test]
fn missing_libraries_and_functions_are_errors() -> Result<()> {
    assert!(Module::load("no such é.so").unwrap_err().message().contains("no such é.so"));
    let error = Module::system_library("")?.get_function("absent").unwrap_err();
    assert_eq!(error.to_string(), "AttributeError: Module has no function 'absent'");
    Ok(())
}
