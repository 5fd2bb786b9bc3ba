// The source of the library that the stored torch programs call. The tests never compile it.
#include <tvm/ffi/tvm_ffi.h>

using tvm::ffi::Optional, tvm::ffi::TensorView, tvm::ffi::reflection::arg;

void Scale(TensorView x, TensorView out, double by) {
  for (int64_t i = 0; i < x.numel(); ++i) out.data<float>()[i] = by * x.data<float>()[i];
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, Scale, arg("x", "float32[..., d]"),
                              arg("out", "out float32[..., d]"), arg("by") = 2.0);

void Add(TensorView total, TensorView x, int64_t times) {
  for (int64_t i = 0; i < x.numel(); ++i) total.data<float>()[i] += times * x.data<float>()[i];
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add, arg("total", "mut float32[n]"), arg("x", "float32[n]"),
                              arg("times"));

void Halves(TensorView low, TensorView high, TensorView x, tvm::ffi::String sign,
            Optional<TensorView> copy) {
  const int64_t n = low.numel();
  for (int64_t i = 0; i < 2 * n; ++i) {
    (i < n ? low : high).data<float>()[i % n] = (sign == "-" ? -1 : 1) * x.data<float>()[i];
    if (copy) copy.value().data<float>()[i] = x.data<float>()[i];
  }
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(halves, Halves, arg("low", "out float32[n]"),
                              arg("high", "out float32[n]"), arg("x", "float32[2*n]"),
                              arg("sign") = "+", arg("copy", "out float32[2*n]") = nullptr);
