// Functions that allocate through the caller's framework, or keep what they are given.
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/tvm_ffi.h>

using namespace tvm::ffi;

namespace {

Tensor Like(TensorView x) {
  return Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
}

Array<Tensor> Halves(TensorView x) {
  Tensor whole = Like(x);
  for (int64_t i = 0; i < x.numel(); ++i) whole.data<float>()[i] = i;
  return {whole.as_strided({x.numel() / 2}, {2}), whole.as_strided({x.numel() / 2}, {2}, 1)};
}

Any Swap(Any value) {
  static Any* kept = new Any;
  return std::exchange(*kept, value);
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(like, Like);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(halves, Halves);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(swap, Swap);
