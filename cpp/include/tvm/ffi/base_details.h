// The name that base_detail.h had before version 0.1.16.
#ifndef TVM_FFI_BASE_DETAILS_H_
#define TVM_FFI_BASE_DETAILS_H_

#include <tvm/ffi/base_detail.h>

#endif  // TVM_FFI_BASE_DETAILS_H_
