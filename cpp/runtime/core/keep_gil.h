// Marks a function that has no name, and so no metadata, as one that keeps the GIL.
#ifndef TVM_FFI_RUNTIME_CORE_KEEP_GIL_H_
#define TVM_FFI_RUNTIME_CORE_KEEP_GIL_H_

#include <tvm/ffi/function.h>

namespace tvm::ffi::runtime {

// For a function that reads Lists or Dicts. The result's `safe_call` is the address that
// `ffi._GilKeepingEntry` gives, which is how the binding knows it.
Function KeepingGil(Function function);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_KEEP_GIL_H_
