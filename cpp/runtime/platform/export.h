// How the runtime's symbols are named and exported. `exports.map` lists them for the linker.
#ifndef TVM_FFI_RUNTIME_PLATFORM_EXPORT_H_
#define TVM_FFI_RUNTIME_PLATFORM_EXPORT_H_

#include <tvm/ffi/c_api.h>

// Defines a function of the C interface from inside a namespace, where GCC would otherwise ignore
// the visibility that its declaration has.
#define TVM_FFI_C_EXPORT extern "C" TVM_FFI_DLL

// Gives a function the symbol under which libraries built before 0.1.13 import json::Stringify.
#define TVM_FFI_AS_OLD_STRINGIFY asm("_ZN3tvm3ffi4json9StringifyERKNS0_3AnyENS0_8OptionalIivEE")

#endif  // TVM_FFI_RUNTIME_PLATFORM_EXPORT_H_
