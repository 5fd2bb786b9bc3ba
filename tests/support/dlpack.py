"""A DLPack producer that can claim any device, over four elements of host memory."""

import ctypes


class _Managed(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_NAME = b"dltensor"
_SHAPE = ctypes.c_int64(4)
_MEMORY = (ctypes.c_float * 8)(*range(8))
_lent = []


class Producer:
    """`streams` lists the stream that each export was asked to order its work before."""

    def __init__(self, device=1, offset=0, dtype=(2, 32, 1), deleter=None):
        self.address = ctypes.addressof(_MEMORY)
        self.deleter = deleter and ctypes.CFUNCTYPE(None, ctypes.c_void_p)(deleter)
        self.device, self.offset, self.dtype, self.streams = device, offset, dtype, []

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        shape = ctypes.addressof(_SHAPE)
        _lent.append(
            _Managed(self.address, (self.device, 0), 1, self.dtype, shape, None, self.offset)
        )
        _lent[-1].deleter = ctypes.cast(self.deleter, ctypes.c_void_p)
        return _new_capsule(ctypes.addressof(_lent[-1]), _NAME, None)
