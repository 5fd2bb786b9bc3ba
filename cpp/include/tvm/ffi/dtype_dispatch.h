// Runs the instance of a generic kernel that fits a dtype known only at run time:
//
//   DispatchDType<Float16, float>(x.dtype(), [&](auto zero) {
//     using T = decltype(zero);
//     Scale(x.data<T>(), x.numel());
//   });
#ifndef TVM_FFI_DTYPE_DISPATCH_H_
#define TVM_FFI_DTYPE_DISPATCH_H_

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/float16.h>

namespace tvm::ffi {
namespace impl {

template <typename T, typename... Rest, typename Body>
inline decltype(auto) CallForDType([[maybe_unused]] DLDataType dtype, Body& body) {
  if constexpr (sizeof...(Rest) > 0) {
    if (dtype != DTypeOf<T>()) return CallForDType<Rest...>(dtype, body);
  }
  return body(T{});
}

}  // namespace impl

// Returns `body(T{})` for the one of `Types` that has this dtype. Any other dtype is a TypeError.
template <typename... Types, typename Body>
inline decltype(auto) DispatchDType(DLDataType dtype, Body&& body) {
  static_assert(sizeof...(Types) > 0, "list the element types: DispatchDType<float, double>(...)");
  if (((dtype != impl::DTypeOf<Types>()) && ...)) {
    impl::ThrowWrongDType(dtype, {impl::DTypeOf<Types>()...});
  }
  return impl::CallForDType<Types...>(dtype, body);
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_DTYPE_DISPATCH_H_
