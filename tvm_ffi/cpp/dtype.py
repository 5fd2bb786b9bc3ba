"""Names the C++ type of a dtype, for generated source."""

from __future__ import annotations

from . import _gpu

CPU_DTYPE_MAP = {
    "bool": "bool",
    "float32": "float",
    "float64": "double",
    **{f"{kind}{bits}": f"{kind}{bits}_t" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
}

# Each vendor puts its own prefix on these.
_SHARED = {
    "bfloat16": "bfloat16",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float4_e2m1": "fp4_e2m1",
    "float4_e2m1fn": "fp4_e2m1",
    "float4_e2m1fn_x2": "fp4x2_e2m1",
    "float4_e2m1fnx2": "fp4x2_e2m1",
}
CUDA_DTYPE_MAP = {
    "float16": "__half",
    "float8_e8m0fnu": "__nv_fp8_e8m0",
    **{dtype: f"__nv_{name}" for dtype, name in _SHARED.items()},
}
ROCM_DTYPE_MAP = {
    "float16": "__half",
    "float8_e4m3fnuz": "__hip_fp8_e4m3_fnuz",
    "float8_e5m2fnuz": "__hip_fp8_e5m2_fnuz",
    **{dtype: f"__hip_{name}" for dtype, name in _SHARED.items()},
}


def to_cpp_dtype(dtype_str: object) -> str:
    """Return the C++ type for a dtype's name, or for a dtype of torch, numpy or tvm_ffi.

    Floats narrower than 32 bits get the names of the GPU backend that a build would use.
    """
    name = str(dtype_str).removeprefix("torch.")
    if name in CPU_DTYPE_MAP:
        return CPU_DTYPE_MAP[name]
    backend = _gpu.choose_backend(None)
    narrow = {"cuda": CUDA_DTYPE_MAP, "hip": ROCM_DTYPE_MAP}.get(backend, {})
    if name not in narrow:
        raise ValueError(
            f"Unsupported dtype string: {name} has no C++ type in the {backend} backend"
        )
    return narrow[name]
