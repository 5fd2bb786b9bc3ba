//! Values keep their meaning on the way through the runtime.

use std::fmt::Debug;

use tvm_ffi::{Any, AnyView, Array, Bytes, DataType, Device, Element, FromAny, Function, Result};

/// Stores the value in a native List and takes it out again.
fn through_runtime(value: impl Into<Any>) -> Any {
    let list = Function::get_global("ffi.List").unwrap().call((value,)).unwrap();
    Function::get_global("ffi.ListGetItem").unwrap().call((list, 0)).unwrap()
}

#[track_caller]
fn round_trip<T: Into<Any> + for<'a> FromAny<'a> + Clone + PartialEq + Debug>(value: T) {
    assert_eq!(through_runtime(value.clone()).get::<T>().unwrap(), value);
}

#[track_caller]
fn refusal<T: for<'a> FromAny<'a> + Debug>(value: impl Into<Any>) -> String {
    value.into().get::<T>().unwrap_err().to_string()
}

#[test]
fn scalars_round_trip() {
    round_trip(());
    round_trip(true);
    round_trip(i8::MIN);
    round_trip(i64::MIN);
    round_trip(u32::MAX);
    round_trip(u64::MAX);
    round_trip(7_usize);
    round_trip(1e-310_f64);
    round_trip(0.1_f32);
    round_trip(Device::cuda(3));
    round_trip(f64::DTYPE);
    round_trip(Some(4));
    round_trip(None::<i32>);
    round_trip(8 as *mut std::ffi::c_void);
}

#[test]
fn strings_and_bytes_round_trip_on_both_sides_of_the_small_form() {
    for text in ["", "7 bytes", "8 bytes.", "a\0b", "naïve, 字 and more"] {
        round_trip(text.to_string());
        round_trip(Bytes(text.as_bytes().to_vec()));
        assert_eq!(through_runtime(text).get::<&str>().unwrap(), text);
        assert_eq!(through_runtime(text).type_key(), "ffi.String");
    }
}

#[test]
fn conversions_widen_but_never_truncate() {
    assert_eq!(Any::from(3).get::<f64>().unwrap(), 3.0);
    assert_eq!(Any::from(true).get::<i32>().unwrap(), 1);
    assert_eq!(Any::from(5_u64).type_key(), "int");
    assert_eq!(refusal::<i32>((1_i64 << 32) + 5), "OverflowError: 4294967301 does not fit i32");
    assert_eq!(refusal::<u64>(-1), "OverflowError: -1 does not fit u64");
    assert!(refusal::<i64>(u64::MAX).starts_with("OverflowError"));
    assert_eq!(refusal::<i64>(1.5), "TypeError: expected int, got float");
    assert_eq!(refusal::<String>(Bytes(b"ab")), "TypeError: expected str, got ffi.Bytes");
    assert_eq!(refusal::<Function>(()), "TypeError: expected Function, got None");
}

#[test]
fn arrays_are_slices() -> Result<()> {
    let array: Array = [Any::from(1), "a longer string".into(), ().into()].iter().collect();
    let back: Array = through_runtime(&array).get()?;
    assert_eq!(back.as_ptr(), array.as_ptr());
    drop(array);
    assert_eq!(format!("{back:?}"), r#"[1, "a longer string", None]"#);
    assert_eq!(Function::get_global("ffi.ArraySize")?.call((&back,))?.get::<usize>()?, 3);
    assert_eq!(refusal::<Vec<i64>>(back), "TypeError: expected int, got ffi.String");
    round_trip(Vec::<i64>::new());
    round_trip(vec![vec!["a".to_string()], vec![]]);
    Ok(())
}

#[test]
fn lists_and_shapes_convert_to_vectors() -> Result<()> {
    for name in ["ffi.List", "ffi.Shape"] {
        assert_eq!(Function::get_global(name)?.call((2, 3))?.get::<Vec<u8>>()?, [2, 3]);
        assert!(Function::get_global(name)?.call(())?.get::<Vec<u8>>()?.is_empty());
    }
    Ok(())
}

#[test]
fn views_borrow_what_they_show() -> Result<()> {
    let owner = Any::from("a string on the heap");
    let view = owner.view();
    assert_eq!(view.get::<&str>()?.as_ptr(), owner.get::<&str>()?.as_ptr());
    let views = [view, AnyView::from(2), AnyView::NONE];
    let array = Function::get_global("ffi.Array")?.call(&views[..])?;
    drop(owner);
    assert_eq!(array.get::<Array>()?[0].get::<&str>()?, "a string on the heap");
    Ok(())
}

#[test]
fn dtypes_parse_and_print() -> Result<()> {
    assert_eq!("int8x4".parse::<DataType>()?, DataType { code: 0, bits: 8, lanes: 4 });
    assert_eq!(u16::DTYPE.to_string(), "uint16");
    assert_eq!(Any::from("float32").get::<DataType>()?, f32::DTYPE);
    assert_eq!("flaot".parse::<DataType>().unwrap_err().kind(), "ValueError");
    Ok(())
}
