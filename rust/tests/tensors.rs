//! Tensors and streams.

use std::ffi::c_void;
use std::panic::catch_unwind;
use std::ptr::null_mut;

use tvm_ffi::{current_stream, with_stream};
use tvm_ffi::{Device, Element, Error, Function, Result, Tensor, TensorView};

#[test]
fn tensors_describe_themselves() -> Result<()> {
    let tensor = Tensor::from_slice(&[2, 3], &[1_i32, 2, 3, 4, 5, 6])?;
    assert_eq!((tensor.shape(), tensor.strides()), (&[2, 3][..], Some(&[3, 1][..])));
    assert_eq!((tensor.dtype(), tensor.device()), (i32::DTYPE, Device::CPU));
    assert_eq!(tensor.data_ptr() as usize % 64, 0);
    assert_eq!(tensor.to_vec::<i32>()?, [1, 2, 3, 4, 5, 6]);
    assert_eq!(Tensor::zeros(&[], f64::DTYPE)?.to_vec::<f64>()?, [0.0]);
    assert!(Tensor::from_slice::<u8>(&[4, 0], &[])?.to_vec::<u8>()?.is_empty());
    Ok(())
}

#[test]
fn bad_shapes_and_types_are_errors() -> Result<()> {
    for shape in [&[-1][..], &[0, -1], &[i64::MAX, 4]] {
        assert_eq!(Tensor::zeros(shape, u8::DTYPE).unwrap_err().kind(), "ValueError");
    }
    assert_eq!(Tensor::zeros(&[1 << 58], u8::DTYPE).unwrap_err().kind(), "MemoryError");
    assert_eq!(Tensor::from_slice(&[3], &[1.0_f32]).unwrap_err().kind(), "ValueError");
    let error = Tensor::zeros(&[1], f32::DTYPE)?.to_vec::<i32>().unwrap_err();
    assert_eq!(error.message(), "expected a tensor of int32, got float32");
    Ok(())
}

#[test]
fn a_closure_writes_into_its_argument() -> Result<()> {
    let fill = Function::from_packed(|arguments| {
        let elements = arguments[0].get::<&TensorView>()?.elements::<f32>()?;
        // SAFETY: the tensor is writable, and nobody else uses it during the call.
        unsafe { &mut *elements }.fill(arguments[1].get()?);
        Ok(().into())
    });
    let tensor = Tensor::zeros(&[2], f32::DTYPE)?;
    fill.call((&tensor, 1.5))?;
    assert_eq!(tensor.to_vec::<f32>()?, [1.5, 1.5]);
    Ok(())
}

#[test]
fn dlpack_shares_the_elements_and_keeps_them_alive() -> Result<()> {
    let original = Tensor::from_slice(&[2], &[7_u8, 9])?;
    let (address, exported) = (original.data_ptr(), original.to_dlpack()?);
    drop(original);
    // SAFETY: a fresh export, used once.
    let imported = unsafe { Tensor::from_dlpack(exported) }?;
    assert_eq!((imported.data_ptr(), imported.to_vec::<u8>()?), (address, vec![7, 9]));
    Ok(())
}

#[test]
fn strided_and_device_tensors_are_not_read_as_slices() -> Result<()> {
    static TRANSPOSED: [i64; 2] = [1, 2];
    const DEVICE_OFFSET: usize = 40;
    const STRIDES_OFFSET: usize = 64;
    let refusal = |offset: usize, word: usize| -> Result<String> {
        let exported = Tensor::zeros(&[2, 2], u8::DTYPE)?.to_dlpack()?;
        // SAFETY: the export is ours, and each change leaves it a valid DLManagedTensorVersioned.
        let changed = unsafe {
            exported.byte_add(offset).cast::<usize>().write(word);
            Tensor::from_dlpack(exported)
        };
        Ok(changed?.to_vec::<u8>().unwrap_err().message().into())
    };
    let strides = TRANSPOSED.as_ptr() as usize;
    assert_eq!(refusal(STRIDES_OFFSET, strides)?, "the tensor is not contiguous");
    assert_eq!(refusal(DEVICE_OFFSET, 2)?, "the tensor is not on the CPU");
    Ok(())
}

#[test]
fn streams_nest_and_are_restored() -> Result<()> {
    const GPU: Device = Device::cuda(1);
    fn on<T>(stream: usize, body: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: no kernel runs, so nothing uses the made-up stream.
        unsafe { with_stream(GPU, stream as *mut c_void, body) }
    }
    on(16, || {
        assert_eq!(on(32, || Ok(current_stream(GPU) as usize))?, 32);
        assert!(on::<()>(48, || Err(Error::new("ValueError", ""))).is_err());
        assert!(catch_unwind(|| on::<()>(64, || panic!())).is_err());
        assert_eq!(current_stream(GPU) as usize, 16);
        assert_eq!(current_stream(Device::cuda(0)), null_mut());
        Ok(())
    })?;
    assert_eq!(current_stream(GPU), null_mut());
    Ok(())
}
