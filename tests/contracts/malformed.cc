// An export whose contract is refused when the library is loaded.
#include <tvm/ffi/container/tensor.h>

TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    broken, [](tvm::ffi::TensorView) {}, tvm::ffi::reflection::arg("x", "float32[n d]"));
