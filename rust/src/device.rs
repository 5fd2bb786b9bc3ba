//! Devices, and each thread's current stream on them.

use std::ffi::c_void;
use std::ptr;

use crate::error::check;
use crate::{sys, AnyView, FromAny, Result};

/// DLPack's `DLDevice`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Device {
    /// A `DLDeviceType`: 1 for the CPU, 2 for CUDA, and so on.
    pub device_type: i32,
    /// Which device of that type.
    pub index: i32,
}

impl Device {
    /// The CPU.
    pub const CPU: Self = Self { device_type: 1, index: 0 };

    /// Returns a CUDA device.
    pub const fn cuda(index: i32) -> Self {
        Self { device_type: 2, index }
    }

    pub(crate) fn to_payload(self) -> u64 {
        u64::from(self.device_type as u32) | (u64::from(self.index as u32) << 32)
    }
}

impl FromAny<'_> for Device {
    fn from_any(value: &AnyView) -> Result<Self> {
        let sys::Value { type_index: sys::DEVICE, payload, .. } = *value.raw() else {
            return Err(value.mismatch("Device"));
        };
        Ok(Self { device_type: payload as i32, index: (payload >> 32) as i32 })
    }
}

/// Returns this thread's stream on the device. Null is the default stream.
pub fn current_stream(device: Device) -> *mut c_void {
    // SAFETY: takes plain numbers, and gives null for a device that it does not know.
    unsafe { sys::TVMFFIEnvGetStream(device.device_type, device.index) }
}

/// Runs `body` with `stream` as this thread's stream on the device. The previous stream is restored
/// afterwards, also if `body` fails or panics.
///
/// # Safety
/// `stream` must be null, or a stream of that device that is alive until `body` ends: kernels that
/// `body` calls will use it.
pub unsafe fn with_stream<T>(
    device: Device,
    stream: *mut c_void,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    struct Restore(Device, *mut c_void);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: whoever set the previous stream vouches for it, and is further up the stack.
            unsafe { sys::TVMFFIEnvSetStream(self.0.device_type, self.0.index, self.1, None) };
        }
    }

    let mut previous = ptr::null_mut();
    // SAFETY: the caller vouches for the stream.
    check(unsafe {
        sys::TVMFFIEnvSetStream(device.device_type, device.index, stream, Some(&mut previous))
    })?;
    let _restore = Restore(device, previous);
    body()
}
