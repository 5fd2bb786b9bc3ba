// Adds the element types of CUDA and HIP to dtype_trait.
#ifndef TVM_FFI_EXTRA_DTYPE_H_
#define TVM_FFI_EXTRA_DTYPE_H_

#include <tvm/ffi/dtype_trait.h>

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

#define TVM_FFI_IMPL_DTYPE(Type, code, bits, lanes) \
  template <>                                       \
  struct dtype_trait<Type> : impl::DTypeConstant<code, bits, lanes> {}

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

#undef TVM_FFI_IMPL_DTYPE

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_DTYPE_H_
