// The name that function_detail.h had before version 0.1.16.
#ifndef TVM_FFI_FUNCTION_DETAILS_H_
#define TVM_FFI_FUNCTION_DETAILS_H_

#include <tvm/ffi/function_detail.h>

#endif  // TVM_FFI_FUNCTION_DETAILS_H_
