// Defines a function of the C interface from inside a namespace, where GCC would otherwise ignore
// the visibility that its declaration has.
#ifndef TVM_FFI_RUNTIME_CORE_EXPORT_H_
#define TVM_FFI_RUNTIME_CORE_EXPORT_H_

#include <tvm/ffi/c_api.h>

#define TVM_FFI_C_EXPORT extern "C" TVM_FFI_DLL

#endif  // TVM_FFI_RUNTIME_CORE_EXPORT_H_
