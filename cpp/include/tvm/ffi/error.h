// Brings Error (base/error.h) and the macros that throw one (base/check.h).
#ifndef TVM_FFI_ERROR_H_
#define TVM_FFI_ERROR_H_

#include <tvm/ffi/object.h>

#endif  // TVM_FFI_ERROR_H_
