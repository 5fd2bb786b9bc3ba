// Compiler attributes and preprocessor helpers.
#ifndef TVM_FFI_BASE_DETAIL_H_
#define TVM_FFI_BASE_DETAIL_H_

#include <tvm/ffi/c_api.h>
#include <tvm/ffi/endian.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#define TVM_FFI_INLINE [[gnu::always_inline]] inline
#define TVM_FFI_NO_INLINE [[gnu::noinline]]
#define TVM_FFI_COLD_CODE [[gnu::cold]]
#define TVM_FFI_UNREACHABLE() __builtin_unreachable()
#define TVM_FFI_PREDICT_TRUE(test) __builtin_expect(static_cast<bool>(test), true)
#define TVM_FFI_PREDICT_FALSE(test) __builtin_expect(static_cast<bool>(test), false)
#define TVM_FFI_UNSAFE_ASSUME(test) ((test) ? void() : __builtin_unreachable())
#define TVM_FFI_FUNC_SIG __PRETTY_FUNCTION__

// Keeps a symbol inside its own library. A process may also hold Apache's inline code under the
// same names, so whatever behaves differently here is either marked so or lives in `impl`.
#define TVM_FFI_LOCAL __attribute__((visibility("hidden")))

// For error paths and registration: compiled once per library, and for size.
#define TVM_FFI_OUTLINE __attribute__((noinline, cold, visibility("hidden"))) inline

#define TVM_FFI_STR_CONCAT_(head, tail) head##tail
#define TVM_FFI_STR_CONCAT(head, tail) TVM_FFI_STR_CONCAT_(head, tail)

#define TVM_FFI_CLEAR_PTR_PADDING_IN_FFI_ANY(value) ((value)->v_int64 = 0)

#define TVM_FFI_DEFINE_DEFAULT_COPY_MOVE_AND_ASSIGN(Class) \
  Class(Class&&) noexcept = default;                       \
  Class& operator=(Class&&) noexcept = default;            \
  Class(const Class&) = default;                           \
  Class& operator=(const Class&) = default;

namespace tvm::ffi {

namespace detail {

// Calls `visit(position, item)` for each item, in order.
template <typename Visit, typename... Items>
void for_each([[maybe_unused]] const Visit& visit, Items&&... items) {
  [[maybe_unused]] size_t position = 0;
  (static_cast<void>(visit(position++, std::forward<Items>(items))), ...);
}

}  // namespace detail

// The name that `detail` had before version 0.1.16.
namespace details {
using namespace detail;
}

namespace impl {

template <typename T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <bool kCondition>
using If = std::enable_if_t<kCondition, int>;

}  // namespace impl
}  // namespace tvm::ffi

#endif  // TVM_FFI_BASE_DETAIL_H_
