// Maps C++ element types to dtypes at compile time: `dtype_trait<float>::value`.
// float16.h adds the types of 16 bits for the CPU, and extra/dtype.h those of CUDA and HIP.
#ifndef TVM_FFI_DTYPE_TRAIT_H_
#define TVM_FFI_DTYPE_TRAIT_H_

#include <tvm/ffi/base_detail.h>

namespace tvm::ffi {

// Has a `DLDataType value` if `T` is an element type. Specialise it for types of your own.
template <typename T>
struct dtype_trait {};

template <typename T>
struct dtype_trait<const T> : dtype_trait<T> {};

namespace impl {

template <uint8_t kCode, uint8_t kBits, uint16_t kLanes = 1>
struct DTypeConstant {
  static constexpr DLDataType value = {kCode, kBits, kLanes};
};

}  // namespace impl

#define TVM_FFI_DTYPE_(Type, code) \
  template <>                      \
  struct dtype_trait<Type> : impl::DTypeConstant<code, 8 * sizeof(Type)> {}
#define TVM_FFI_INTEGER_DTYPES_(Type)  \
  TVM_FFI_DTYPE_(signed Type, kDLInt); \
  TVM_FFI_DTYPE_(unsigned Type, kDLUInt)

TVM_FFI_INTEGER_DTYPES_(char);
TVM_FFI_INTEGER_DTYPES_(short);
TVM_FFI_INTEGER_DTYPES_(int);
TVM_FFI_INTEGER_DTYPES_(long);
TVM_FFI_INTEGER_DTYPES_(long long);
TVM_FFI_DTYPE_(bool, kDLBool);
TVM_FFI_DTYPE_(float, kDLFloat);
TVM_FFI_DTYPE_(double, kDLFloat);

#undef TVM_FFI_INTEGER_DTYPES_
#undef TVM_FFI_DTYPE_

}  // namespace tvm::ffi

#endif  // TVM_FFI_DTYPE_TRAIT_H_
