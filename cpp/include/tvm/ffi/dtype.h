// Brings the names, comparison and conversion of DLDataType (base/dtype.h).
#ifndef TVM_FFI_DTYPE_H_
#define TVM_FFI_DTYPE_H_

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/function.h>

#endif  // TVM_FFI_DTYPE_H_
