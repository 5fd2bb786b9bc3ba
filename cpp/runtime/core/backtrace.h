// Native backtraces.
#ifndef TVM_FFI_RUNTIME_CORE_BACKTRACE_H_
#define TVM_FFI_RUNTIME_CORE_BACKTRACE_H_

namespace tvm::ffi::runtime {

// Backtraces end at frames of the library that holds `address`: the binding of a host language.
void MarkBacktraceBoundary(const void* address);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_BACKTRACE_H_
