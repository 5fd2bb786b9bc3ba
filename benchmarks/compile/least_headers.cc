// One exported function, with only the header that it needs.
#include <tvm/ffi/function.h>

static int64_t Add(int64_t a, int64_t b) { return a + b; }

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add);
