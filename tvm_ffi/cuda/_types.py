"""The C++ types of a kernel's parameters: their names, and how to learn them from the compiler."""

from __future__ import annotations

import re
from typing import NamedTuple

from tvm_ffi.cpp.dtype import CUDA_DTYPE_MAP

_PLAIN = {
    "bool": "bool",
    "float32": "float",
    "float64": "double",
    **{
        f"int{8 << at}": name
        for at, name in enumerate(["signed char", "short", "int", "long long"])
    },
    **{
        f"uint{8 << at}": f"unsigned {name}"
        for at, name in enumerate(["char", "short", "int", "long long"])
    },
}
_NARROW = {
    dtype: (CUDA_DTYPE_MAP[dtype], f"cuda_{header}.h")
    for dtype, header in {
        "float16": "fp16",
        "bfloat16": "bf16",
        "float8_e4m3fn": "fp8",
        "float8_e5m2": "fp8",
        "float8_e8m0fnu": "fp8",
        "float4_e2m1fnx2": "fp4",
    }.items()
}
CPP_NAMES = _PLAIN | {dtype: name for dtype, (name, _) in _NARROW.items()}
HEADERS = {dtype: header for dtype, (_, header) in _NARROW.items()}

SCALARS = (*_PLAIN, "float16", "bfloat16")
"""The dtypes that can be passed by value."""

SPELLINGS = {
    **{dtype: dtype for dtype in CPP_NAMES},
    **{name: dtype for dtype, name in CPP_NAMES.items()},
    **{f"{dtype}_t": dtype for dtype in _PLAIN if "int" in dtype},
    "char": "int8",
    "unsigned": "uint32",
    "long": "int64",
    "unsigned long": "uint64",
    "size_t": "uint64",
    "half": "float16",
    "nv_bfloat16": "bfloat16",
}
"""The dtype that each name of a type stands for in a launch."""

# NVRTC has no reflection, but it gives the mangled name of a template's instance. So each
# parameter becomes a number there: its kind, whether it points and may write, and its alignment.
_KINDS = ("another type", "void", *CPP_NAMES)
_VECTORS = {
    **{name: SPELLINGS[name] for name in ("char", "short", "int", "long", "float", "double")},
    **{f"u{name}": f"u{SPELLINGS[name]}" for name in ("char", "short", "int", "long")},
    "longlong": "int64",
    "ulonglong": "uint64",
}


def _probe() -> str:
    kinds = {name: dtype for dtype, name in CPP_NAMES.items()}
    kinds |= {name: SPELLINGS[name] for name in ("char", "long", "unsigned long")}
    pairs = {"__half2": "float16", "__nv_bfloat162": "bfloat16"}
    vectors = {f"{name}{lanes}": dtype for name, dtype in _VECTORS.items() for lanes in (2, 3, 4)}
    declared = "".join(f"struct {name};" for name in kinds | pairs if name.startswith("__"))
    cases = "\n".join(
        f"template <> struct Kind<::{name}> {{ enum {{ k = {_KINDS.index(dtype)}, many = 1 }}; }};"
        for name, dtype in (pairs | vectors).items()
    ) + "".join(
        f"\ntemplate <> struct Kind<{name}> {{ enum {{ k = {_KINDS.index(dtype)}, many = 0 }}; }};"
        for name, dtype in kinds.items()
    )
    text = f"""
{declared}
namespace tvm_ffi_probe_ {{
template <class T_, bool = __is_enum(T_)> struct Plain {{ using type = T_; }};
template <class T_> struct Plain<T_, true> {{ using type = __underlying_type(T_); }};
template <class> struct Kind {{ enum {{ k = 0, many = 0 }}; }};
template <> struct Kind<void> {{ enum {{ k = 1, many = 0 }}; }};
{cases}
template <class T_> constexpr int Alignment(char (*)[sizeof(T_)]) {{ return alignof(T_); }}
template <class T_> constexpr int Alignment(...) {{ return 1; }}
template <class T_, int kWrites> constexpr int Pointer() {{
  return Kind<typename Plain<T_>::type>::k + 32 * (1 + kWrites) + 128 * Alignment<T_>(nullptr);
}}
template <class T_, class K_ = Kind<typename Plain<T_>::type>>
constexpr int kCode = K_::many ? 0 : int(K_::k);
template <class T_, class K_> constexpr int kCode<T_*, K_> = Pointer<T_, 1>();
template <class T_, class K_> constexpr int kCode<volatile T_*, K_> = Pointer<T_, 1>();
template <class T_, class K_> constexpr int kCode<const T_*, K_> = Pointer<T_, 0>();
template <class T_, class K_> constexpr int kCode<const volatile T_*, K_> = Pointer<T_, 0>();
template <class T_, class K_> constexpr int kCode<T_* __restrict__, K_> = kCode<T_*>;
template <int...> struct Codes {{}};
template <class... T_> Codes<kCode<T_>...> Of(void (*)(T_...));
template <class> __device__ char mark;
}}
"""
    # The user's macros must not meet these names.
    own = "type|k|many|Plain|Kind|Alignment|Pointer|kWrites|kCode|Codes|Of|mark|T_|K_"
    return re.sub(rf"\b({own})\b", r"tvm_ffi_\1", text)


PROBE = _probe()


def probe_of(kernel: str) -> str:
    """The expression whose mangled name `read_probe` reads."""
    return f"&tvm_ffi_probe_::tvm_ffi_mark<decltype(tvm_ffi_probe_::tvm_ffi_Of(&{kernel}))>"


class Slot(NamedTuple):
    """A parameter of a kernel."""

    dtype: str
    """For a pointer, that of what it points to, or of that vector's lanes."""
    is_pointer: bool = False
    writes: bool = False
    alignment: int = 1

    def __str__(self) -> str:
        name = CPP_NAMES.get(self.dtype, self.dtype)
        const = "" if self.writes else "const "
        return f"a pointer to {const}{name}" if self.is_pointer else name


def read_probe(mangled: str) -> list[Slot]:
    codes = map(int, re.findall(r"Li(\d+)E", mangled))
    return [Slot(_KINDS[c % 32], c % 128 >= 32, c % 128 >= 64, c // 128 or 1) for c in codes]
