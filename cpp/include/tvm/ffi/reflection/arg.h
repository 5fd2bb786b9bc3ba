// Brings `reflection::arg` and `reflection::keep_gil` (arg.h).
#ifndef TVM_FFI_REFLECTION_ARG_H_
#define TVM_FFI_REFLECTION_ARG_H_

#include <tvm/ffi/arg.h>

#endif  // TVM_FFI_REFLECTION_ARG_H_
