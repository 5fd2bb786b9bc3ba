// An include path that clients use. The containers' shared parts are in seq_base.h and map_base.h.
#ifndef TVM_FFI_CONTAINER_CONTAINER_DETAIL_H_
#define TVM_FFI_CONTAINER_CONTAINER_DETAIL_H_

#include <tvm/ffi/container/seq_base.h>

#endif  // TVM_FFI_CONTAINER_CONTAINER_DETAIL_H_
