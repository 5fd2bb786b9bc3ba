// What an author can say about a function beyond its types:
//
//   def("scale", Scale, "Multiplies in place.", refl::arg("x", "mut float32[n]"),
//       refl::arg("by") = 1.0, refl::keep_gil());
#ifndef TVM_FFI_ARG_H_
#define TVM_FFI_ARG_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/impl/guard.h>
#include <tvm/ffi/impl/json_literal.h>

namespace tvm::ffi::reflection {

// Names a parameter. Give one for each, in order; a method's object needs none.
struct TVM_FFI_LOCAL arg {
  explicit arg(const char* parameter) : name(parameter) {}
  // With a tensor's contract, such as "out T[n, d]". The manual has the notation. This is defined
  // with container/tensor.h, so that a source without tensors does not read the checker.
  inline arg(const char* parameter, const char* tensor);

  // Sets the default: None, a bool, number, string, dtype or device, an Array of these, or an enum.
  template <typename T>
  arg& operator=(T&& value) {
    if constexpr (impl::kIsReflectedEnum<impl::Bare<T>>) {
      fallback = static_cast<int64_t>(value);
    } else if constexpr (!std::is_same_v<impl::Bare<T>, std::nullopt_t>) {
      fallback = Any(std::forward<T>(value));
    }
    fallback_json = impl::JsonLiteral(fallback.raw());
    return *this;
  }

  const char* name;
  Any fallback;
  std::string fallback_json;  // empty without a default
  const char* contract = nullptr;
  impl::Guard::Maker make_guard = nullptr;
};

// A condition on the sizes and the parameters, such as "d % 16 == 0". It may stand anywhere among
// the `arg`s, and like their contracts, needs container/tensor.h.
struct TVM_FFI_LOCAL where {
  inline explicit where(const char* condition);

  const char* text;
  impl::Guard::Maker make_guard;
};

// Promises that a function is short and never waits for another thread, so Python need not release
// the GIL around it.
struct keep_gil {};

}  // namespace tvm::ffi::reflection

#endif  // TVM_FFI_ARG_H_
