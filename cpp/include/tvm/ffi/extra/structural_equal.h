// Equality by structure, up to the names of bound variables.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_EQUAL_H_
#define TVM_FFI_EXTRA_STRUCTURAL_EQUAL_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/extra/base.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>
#include <tvm/ffi/reflection/access_path.h>
#include <tvm/ffi/reflection/accessor.h>

namespace tvm::ffi {

// With `map_free_vars`, variables that nothing binds may be paired up too. With
// `skip_tensor_content`, tensors need only agree in shape and dtype.
class StructuralEqual {
 public:
  TVM_FFI_EXTRA_CXX_API static bool Equal(const Any& lhs, const Any& rhs,
                                          bool map_free_vars = false,
                                          bool skip_tensor_content = false);

  // The paths to the first difference, or nothing if the values are equal.
  TVM_FFI_EXTRA_CXX_API static Optional<reflection::AccessPathPair> GetFirstMismatch(
      const Any& lhs, const Any& rhs, bool map_free_vars = false, bool skip_tensor_content = false);

  bool operator()(const Any& lhs, const Any& rhs) const { return Equal(lhs, rhs); }
};

namespace type_attr {

// Compares two objects in place of their fields. Its callback takes two children, the region to
// open for them (0 keeps the current one) and the name that they have in a mismatch path.
inline constexpr reflection::AttrKey<TypedFunction<bool(
    const Object*, const Object*, const TypedFunction<bool(AnyView, AnyView, int, AnyView)>&)>>
    kSEqual{"__s_equal__"};

}  // namespace type_attr
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_STRUCTURAL_EQUAL_H_
