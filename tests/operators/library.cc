// Kernels with each kind of parameter that an operator carries or refuses.
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>

namespace operators {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

enum class Sign { kPlus = 1, kMinus = -1 };
TVM_FFI_REFLECT_ENUM(Sign, "operators.Sign", {"plus", Sign::kPlus}, {"minus", Sign::kMinus});

// The result stands first, as in FlashInfer, and tensors and scalars alternate.
void Mix(TensorView out, ffi::Tensor x, int64_t shift, ffi::Optional<TensorView> bias,
         ffi::String mode, ffi::Array<double> factors, bool twice, ffi::Optional<double> most) {
  TVM_FFI_CHECK(mode == "plain" || mode == "it's \"négated\"", ValueError) << "unknown mode";
  for (int64_t i = 0; i < x.numel(); ++i) {
    double value = x.data<float>()[i] + shift + (bias ? bias.value().data<float>()[i] : 0);
    for (double factor : factors) value *= factor;
    value *= (mode == "plain" ? 1 : -1) * (twice ? 2 : 1);
    out.data<float>()[i] = most ? std::min(value, most.value()) : value;
  }
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(mix, Mix, "Uses each argument.", refl::arg("out", "out float32[n]"),
                              refl::arg("x", "float32[n]"), refl::arg("shift"),
                              refl::arg("bias", "float32[n]") = nullptr,
                              refl::arg("mode") = "plain",
                              refl::arg("factors") = ffi::Array<double>{},
                              refl::arg("twice") = false, refl::arg("most") = nullptr);

void Bits(TensorView x, TensorView out, DLDataType dtype, Sign sign) {
  std::fill_n(out.data<float>(), x.numel(), dtype.bits * static_cast<int>(sign));
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(bits, Bits, refl::arg("x", "float32[n]"),
                              refl::arg("out", "out float32[n]"), refl::arg("dtype"),
                              refl::arg("sign") = Sign::kPlus);

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::GlobalDef().def("operators.minus", [] { return Sign::kMinus; });
}

void Count(int64_t n, TensorView out) {
  for (int i = 0; i < n; ++i) out.data<int32_t>()[i] = i;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(count, Count, refl::arg("n"), refl::arg("out", "out int32[n]"));

// Adds x to the total, and gives the product of the two halves of x.
void Gate(TensorView x, TensorView total, TensorView out, ffi::Optional<TensorView> copy) {
  const int64_t d = out.numel();
  const float* from = x.data<float>();
  for (int64_t i = 0; i < d; ++i) out.data<float>()[i] = from[i] * from[d + i];
  for (int64_t i = 0; i < 2 * d; ++i) total.data<float>()[i] += from[i];
  if (copy) std::copy_n(from, 2 * d, copy.value().data<float>());
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(gate, Gate, refl::arg("x", "float32[2*d]"),
                              refl::arg("total", "mut float32[2*d]"),
                              refl::arg("out", "out float32[d]"),
                              refl::arg("copy", "out float32[2*d]") = nullptr);

void Sum(TensorView x, ffi::Array<ffi::Tensor> others, TensorView out) {
  std::copy_n(x.data<float>(), x.numel(), out.data<float>());
  for (ffi::Tensor other : others) {
    for (int64_t i = 0; i < x.numel(); ++i) out.data<float>()[i] += other.data<float>()[i];
  }
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(sum, Sum, refl::arg("x", "float32[n]"), refl::arg("others"),
                              refl::arg("out", "out float32[n]"));

void Visit(TensorView, ffi::Function) {}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(visit, Visit, refl::arg("x", "mut float32[n]"),
                              refl::arg("callback"));

struct BufferObj : ffi::Object {
  void Read(TensorView) const {}
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("operators.Buffer", BufferObj, ffi::Object);
};
TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<BufferObj>()
      .def(refl::init<>())
      .def("read", &BufferObj::Read, refl::arg("out", "out float32[4]"));
}

void Undeclared(TensorView) {}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(undeclared, Undeclared);

}  // namespace operators
