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

void Seeded(TensorView, TensorView out, uint64_t seed, double scale) {
  *out.data<float>() = scale * (seed >> 60);
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(seeded, Seeded, refl::arg("x", "float32[_]"),
                              refl::arg("out", "out float32[1]"), refl::arg("seed"),
                              refl::arg("scale") = 1.0);

// A plan. Its `width` shapes a result, while only a check names its `most`.
struct PlanObj : ffi::Object {
  double scale = 1;
  int64_t width = 2, most = 100, calls = 0;

  void Run(TensorView x, TensorView out) const {
    for (int64_t i = 0; i < x.numel(); ++i) out.data<float>()[i] = scale * x.data<float>()[i];
  }
  void Next(TensorView, TensorView out) { std::fill_n(out.data<float>(), width, ++calls); }
  void Take(TensorView x) { scale = *x.data<float>(); }
  void Read(TensorView out) const { *out.data<float>() = scale; }

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("operators.Plan", PlanObj, ffi::Object);
};

struct FactorObj : ffi::Object {
  double value;
  explicit FactorObj(double value) : value(value) {}
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("operators.Factor", FactorObj, ffi::Object);
};

void Times(TensorView x, const FactorObj* factor, TensorView out) {
  for (int64_t i = 0; i < x.numel(); ++i) out.data<float>()[i] = factor->value * x.data<float>()[i];
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(times, Times, refl::arg("x", "float32[n]"), refl::arg("factor"),
                              refl::arg("out", "out float32[n]"));

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<FactorObj>().def(refl::init<double>()).def_ro("value", &FactorObj::value);
  refl::ObjectDef<PlanObj>()
      .def(refl::init<>())
      .def_rw("scale", &PlanObj::scale)
      .def_rw("width", &PlanObj::width)
      .def_rw("most", &PlanObj::most)
      .def_rw("calls", &PlanObj::calls)
      .def("run", &PlanObj::Run, refl::arg("x", "float32[n]"), refl::arg("out", "out float32[n]"),
           refl::where("n <= self.most"))
      .def("next", &PlanObj::Next, refl::arg("x", "float32[_]"),
           refl::arg("out", "out float32[self.width]"))
      .def("take", &PlanObj::Take, refl::arg("x", "float32[1]"))
      .def("read", &PlanObj::Read, refl::arg("out", "out float32[1]"));
}

void Undeclared(TensorView) {}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(undeclared, Undeclared);

}  // namespace operators
