"""Private names of Apache TVM FFI that released clients rely on. New code should not use them.

Those that are our own internals too live where they are used:

- `core._set_class_tensor`, `core._set_class_device` and `registry._SKIP_UNKNOWN_OBJECTS`
- `core._lookup_or_register_type_info_from_type_key`
- `Object._move`, `Device._DEVICE_TYPE_TO_NAME` and `Device._DEVICE_NAME_TO_TYPE`
- `libinfo._find_library_by_basename` and `libinfo._resolve_and_validate`
- the module `_ffi_api`

The modules `_convert`, `_dtype`, `_tensor` and `_optional_torch_c_dlpack` exist for
their names alone.
"""

from __future__ import annotations

from tvm_ffi._values.dtype import dtype


class _NumpyDtypeNames:
    """Maps numpy dtypes to their names, without importing numpy before somebody asks."""

    def __get__(self, instance: object, owner: type) -> dict[object, str]:
        import numpy

        codes = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8"
        kinds = [numpy.dtype(code) for code in codes.split()]
        try:
            import ml_dtypes  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            pass
        else:
            names = ("bfloat16", "bcomplex32", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn")
            kinds += [numpy.dtype(kind) for n in names if (kind := getattr(ml_dtypes, n, None))]
        table: dict[object, str] = {kind: kind.name for kind in kinds}
        setattr(owner, "_NUMPY_DTYPE_TO_STR", table)  # noqa: B010
        return table


setattr(dtype, "_NUMPY_DTYPE_TO_STR", _NumpyDtypeNames())  # noqa: B010
