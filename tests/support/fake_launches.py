"""For a process whose libcuda.so.1 is `gpu/launch_driver.c`: its record, and tensors for it."""

import ctypes
import functools

import numpy as np

import tvm_ffi


class _Record(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("launches", "loads", "device", "stream")),
        ("geometry", ctypes.c_int64 * 7),
        ("size", ctypes.c_int64),
        ("fail_with", ctypes.c_int64),
        ("symbol", ctypes.c_char * 256),
        ("bytes", ctypes.c_ubyte * 4096),
    )

    @property
    def passed(self):
        """The bytes of the arguments, one after the other."""
        return bytes(self.bytes[: self.size])


@functools.cache
def record():
    return _Record.in_dll(ctypes.CDLL("libcuda.so.1"), "record")


_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def on_gpu(array, index=0, device_type=2):
    """Return a tensor that claims to be on a GPU, over the memory of a numpy array."""
    capsule = array.__dlpack__()
    device = (ctypes.c_int32 * 2).from_address(_pointer_in(capsule, b"dltensor") + 8)
    device[:] = device_type, index
    return tvm_ffi.from_dlpack(capsule)


def gpu(*shape, dtype="float32", index=0):
    return on_gpu(np.zeros(shape, dtype), index)
