// An include path that clients use. The machinery of typed calls is in impl/typed_call.h.
#ifndef TVM_FFI_FUNCTION_DETAIL_H_
#define TVM_FFI_FUNCTION_DETAIL_H_

#include <tvm/ffi/impl/typed_call.h>

#endif  // TVM_FFI_FUNCTION_DETAIL_H_
