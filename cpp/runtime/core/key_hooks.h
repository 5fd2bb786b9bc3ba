// Lets clients of both generations share the columns __any_hash__ and __any_equal__.
//
// A native hook built with headers up to 0.1.14 returns a plain integer or bool and throws; a later
// one returns a value, which may be an Error. Each generation calls every native hook in its own
// way, but both accept a Function, so native hooks are stored wrapped in one.
#ifndef TVM_FFI_RUNTIME_CORE_KEY_HOOKS_H_
#define TVM_FFI_RUNTIME_CORE_KEY_HOOKS_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi::runtime {

// What to store for `entry`: itself, unless it is a native hook for one of those two columns.
Any AdaptKeyHook(int32_t type_index, std::string_view column, Any entry);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_KEY_HOOKS_H_
