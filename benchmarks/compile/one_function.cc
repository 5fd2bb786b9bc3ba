// One exported function, with the header that most extensions include.
#include <tvm/ffi/tvm_ffi.h>

static int64_t Add(int64_t a, int64_t b) { return a + b; }

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add);
