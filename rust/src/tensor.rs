//! DLPack tensors, borrowed and owned.

use std::alloc::{alloc_zeroed, dealloc, Layout};
use std::ffi::c_void;
use std::ops::Deref;
use std::{fmt, ptr};

use crate::error::check;
use crate::object::{cell, object_conversions, Object};
use crate::sys::{self, DLManagedTensor, DLTensor, Span};
use crate::{AnyView, DataType, Device, Element, Error, FromAny, Result};

/// The description of a tensor that someone else owns. It is used as `&TensorView`.
#[repr(transparent)]
pub struct TensorView(DLTensor);

impl TensorView {
    /// Returns the extent of each dimension.
    pub fn shape(&self) -> &[i64] {
        // SAFETY: a DLTensor has `ndim` extents, which do not change.
        unsafe { Span { data: self.0.shape, size: self.0.ndim as usize }.items() }
    }

    /// Returns the step of each dimension in elements, or `None` if the owner gave none.
    pub fn strides(&self) -> Option<&[i64]> {
        let span = Span { data: self.0.strides, size: self.0.ndim as usize };
        // SAFETY: a DLTensor has `ndim` strides or a null pointer.
        (!span.data.is_null()).then(|| unsafe { span.items() })
    }

    /// Returns the type of the elements.
    pub fn dtype(&self) -> DataType {
        self.0.dtype
    }

    /// Returns where the elements are.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Returns the number of elements.
    pub fn numel(&self) -> usize {
        self.shape().iter().fold(1, |count, &extent| count.saturating_mul(extent as usize))
    }

    /// Returns whether the elements lie in row-major order with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let Some(strides) = self.strides() else { return true };
        let mut dimensions = self.shape().iter().zip(strides).zip(row_major(self.shape()));
        self.numel() == 0 || dimensions.all(|((&n, &stride), wanted)| n == 1 || stride == wanted)
    }

    /// Returns the address of the first element, on the tensor's device.
    pub fn data_ptr(&self) -> *mut c_void {
        self.0.data.wrapping_byte_add(self.0.byte_offset as usize)
    }

    /// Returns the elements of a contiguous CPU tensor of `T`, without copying them.
    ///
    /// The result is a pointer because other references to the tensor may read and write them.
    pub fn elements<T: Element>(&self) -> Result<*mut [T]> {
        if self.dtype() != T::DTYPE {
            let message = format!("expected a tensor of {}, got {}", T::DTYPE, self.dtype());
            return Err(Error::new("TypeError", message));
        }
        let data = self.data_ptr().cast::<T>();
        let problem = if self.device().device_type != Device::CPU.device_type {
            "is not on the CPU"
        } else if self.numel() == 0 {
            return Ok(&mut []);
        } else if !self.is_contiguous() {
            "is not contiguous"
        } else if data.is_null() || !data.is_aligned() {
            "has null or misaligned data"
        } else {
            return Ok(ptr::slice_from_raw_parts_mut(data, self.numel()));
        };
        Err(Error::new("ValueError", format!("the tensor {problem}")))
    }

    /// Copies the elements of a contiguous CPU tensor of `T`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let elements = self.elements::<T>()?;
        // SAFETY: `elements` checked the type, place and layout; no call can come in between.
        Ok(unsafe { &*elements }.to_vec())
    }
}

impl fmt::Debug for TensorView {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Tensor({:?}, {}, {:?})", self.shape(), self.dtype(), self.device())
    }
}

impl<'a> FromAny<'a> for &'a TensorView {
    fn from_any(value: &'a AnyView) -> Result<Self> {
        if value.raw().type_index == sys::DLTENSOR_PTR {
            // SAFETY: the payload of this type points to a DLTensor, borrowed like the view.
            let view = unsafe { (value.raw().payload as *const TensorView).as_ref() };
            return view.ok_or_else(|| Error::new("ValueError", "the tensor is a null pointer"));
        }
        let handle = value.object_of(sys::TENSOR).ok_or_else(|| value.mismatch("Tensor"))?;
        // SAFETY: a Tensor's cell is a DLTensor, and the view keeps it alive.
        Ok(unsafe { cell(handle) })
    }
}

fn row_major(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1_i64; shape.len()];
    for i in (1..shape.len()).rev() {
        strides[i - 1] = strides[i].saturating_mul(shape[i]);
    }
    strides
}

/// A shared reference to a tensor. A clone has the same elements, not a copy of them.
#[derive(Clone)]
pub struct Tensor(Object);

object_conversions!(Tensor, sys::TENSOR);

/// What a tensor made here owns.
#[repr(C)]
struct Storage {
    managed: DLManagedTensor,
    shape: Vec<i64>,
    layout: Layout,
}

/// # Safety
/// `managed` must be the start of a `Box<Storage>` that is not used again.
unsafe extern "C" fn free_storage(managed: *mut DLManagedTensor) {
    // SAFETY: the caller's promise; the data was allocated with the layout stored beside it.
    unsafe {
        let storage = Box::from_raw(managed.cast::<Storage>());
        dealloc(storage.managed.dl_tensor.data.cast(), storage.layout);
    }
}

impl Tensor {
    /// Creates a CPU tensor of zeros, aligned to 64 bytes as compiled kernels expect.
    pub fn zeros(shape: &[i64], dtype: DataType) -> Result<Self> {
        let invalid = || Error::new("ValueError", format!("{shape:?} is not a valid shape"));
        let element_bits = usize::from(dtype.bits) * usize::from(dtype.lanes);
        let bits = shape.iter().try_fold(element_bits, |n, &e| n.checked_mul(e.try_into().ok()?));
        let size = bits.ok_or_else(invalid)?.div_ceil(8);
        let ndim = shape.len().try_into().map_err(|_| invalid())?;
        let layout = Layout::from_size_align(size.max(1), 64).map_err(|_| invalid())?;
        // SAFETY: the size is not zero.
        let data = unsafe { alloc_zeroed(layout) }.cast::<c_void>();
        if data.is_null() {
            return Err(Error::new("MemoryError", format!("cannot allocate {size} bytes")));
        }

        let shape = shape.to_vec();
        let dl_tensor = DLTensor {
            data,
            device: Device::CPU,
            ndim,
            dtype,
            shape: shape.as_ptr(),
            strides: ptr::null(),
            byte_offset: 0,
        };
        let managed =
            DLManagedTensor { dl_tensor, manager_ctx: ptr::null_mut(), deleter: free_storage };
        let managed = Box::into_raw(Box::new(Storage { managed, shape, layout })).cast();
        // SAFETY: the storage describes itself, and the runtime takes it over only on success.
        unsafe {
            Object::create(|out| sys::TVMFFITensorFromDLPack(managed, 0, 0, out))
                .inspect_err(|_| free_storage(managed))
                .map(Self)
        }
    }

    /// Creates a CPU tensor with a copy of `elements`, in row-major order.
    pub fn from_slice<T: Element>(shape: &[i64], elements: &[T]) -> Result<Self> {
        let tensor = Self::zeros(shape, T::DTYPE)?;
        if tensor.numel() != elements.len() {
            let message = format!("{} elements do not fill the shape {shape:?}", elements.len());
            return Err(Error::new("ValueError", message));
        }
        let target = tensor.elements::<T>()?;
        // SAFETY: nobody else has the tensor yet.
        unsafe { &mut *target }.copy_from_slice(elements);
        Ok(tensor)
    }

    /// Takes over another library's tensor, on any device.
    ///
    /// # Safety
    /// `managed` must be a valid `DLManagedTensorVersioned` whose deleter may run on any thread.
    /// On success, the caller no longer owns it.
    pub unsafe fn from_dlpack(managed: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise; the result is owned.
        unsafe { Object::create(|out| sys::TVMFFITensorFromDLPackVersioned(managed, 0, 0, out)) }
            .map(Self)
    }

    /// Returns a `DLManagedTensorVersioned` that keeps the tensor alive until its deleter is called.
    pub fn to_dlpack(&self) -> Result<*mut c_void> {
        let mut managed = ptr::null_mut();
        // SAFETY: the object is a Tensor.
        check(unsafe { sys::TVMFFITensorToDLPackVersioned(self.0.handle(), &mut managed) })?;
        Ok(managed)
    }
}

impl Deref for Tensor {
    type Target = TensorView;

    fn deref(&self) -> &TensorView {
        // SAFETY: a Tensor's cell is a DLTensor.
        unsafe { self.0.cell() }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(f)
    }
}
