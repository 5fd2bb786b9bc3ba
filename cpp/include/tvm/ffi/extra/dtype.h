// Maps C++ element types to dtypes at compile time: `dtype_trait<float>::value`.
#ifndef TVM_FFI_EXTRA_DTYPE_H_
#define TVM_FFI_EXTRA_DTYPE_H_

#include <dlpack/dlpack.h>

// Declared here so that this header needs neither CUDA nor ROCm.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;
struct __nv_fp4_e2m1;
struct __nv_fp4x2_e2m1;
struct hip_bfloat16;
struct __hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2;
struct __hip_fp8_e5m2_fnuz;
struct __hip_fp4_e2m1;
struct __hip_fp4x2_e2m1;

namespace tvm::ffi {

/// Has a `DLDataType value` if `T` is an element type. Specialise it for types of your own.
template <typename T>
struct dtype_trait {};

template <typename T>
struct dtype_trait<const T> : dtype_trait<T> {};

#define TVM_FFI_IMPL_DTYPE(Type, code, bits, lanes)          \
  template <>                                                \
  struct dtype_trait<Type> {                                 \
    static constexpr DLDataType value = {code, bits, lanes}; \
  }
#define TVM_FFI_IMPL_INTEGER_DTYPES(Type)                       \
  TVM_FFI_IMPL_DTYPE(signed Type, kDLInt, 8 * sizeof(Type), 1); \
  TVM_FFI_IMPL_DTYPE(unsigned Type, kDLUInt, 8 * sizeof(Type), 1)

TVM_FFI_IMPL_INTEGER_DTYPES(char);
TVM_FFI_IMPL_INTEGER_DTYPES(short);
TVM_FFI_IMPL_INTEGER_DTYPES(int);
TVM_FFI_IMPL_INTEGER_DTYPES(long);
TVM_FFI_IMPL_INTEGER_DTYPES(long long);
TVM_FFI_IMPL_DTYPE(bool, kDLBool, 8, 1);
TVM_FFI_IMPL_DTYPE(float, kDLFloat, 32, 1);
TVM_FFI_IMPL_DTYPE(double, kDLFloat, 64, 1);

TVM_FFI_IMPL_DTYPE(__half, kDLFloat, 16, 1);
TVM_FFI_IMPL_DTYPE(__nv_bfloat16, kDLBfloat, 16, 1);
TVM_FFI_IMPL_DTYPE(__nv_fp8_e4m3, kDLFloat8_e4m3fn, 8, 1);
TVM_FFI_IMPL_DTYPE(__nv_fp8_e5m2, kDLFloat8_e5m2, 8, 1);
TVM_FFI_IMPL_DTYPE(__nv_fp8_e8m0, kDLFloat8_e8m0fnu, 8, 1);
TVM_FFI_IMPL_DTYPE(__nv_fp4_e2m1, kDLFloat4_e2m1fn, 4, 1);
TVM_FFI_IMPL_DTYPE(__nv_fp4x2_e2m1, kDLFloat4_e2m1fn, 4, 2);

TVM_FFI_IMPL_DTYPE(hip_bfloat16, kDLBfloat, 16, 1);
TVM_FFI_IMPL_DTYPE(__hip_bfloat16, kDLBfloat, 16, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp8_e4m3, kDLFloat8_e4m3fn, 8, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp8_e4m3_fnuz, kDLFloat8_e4m3fnuz, 8, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp8_e5m2, kDLFloat8_e5m2, 8, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp8_e5m2_fnuz, kDLFloat8_e5m2fnuz, 8, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp4_e2m1, kDLFloat4_e2m1fn, 4, 1);
TVM_FFI_IMPL_DTYPE(__hip_fp4x2_e2m1, kDLFloat4_e2m1fn, 4, 2);

#undef TVM_FFI_IMPL_INTEGER_DTYPES
#undef TVM_FFI_IMPL_DTYPE

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_DTYPE_H_
