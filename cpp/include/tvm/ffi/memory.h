// Brings make_object (base/memory.h).
#ifndef TVM_FFI_MEMORY_H_
#define TVM_FFI_MEMORY_H_

#include <tvm/ffi/object.h>

#endif  // TVM_FFI_MEMORY_H_
