// Functions with contracts, of every kind that can have one.
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/reflection/overload.h>
#include <tvm/ffi/tvm_ffi.h>

namespace {

using namespace tvm::ffi;
namespace refl = tvm::ffi::reflection;

float* Data(TensorView tensor) { return static_cast<float*>(tensor.data_ptr()); }

void Add(TensorView x, Optional<TensorView> bias, TensorView out, double scale) {
  for (int64_t i = 0; i < x.numel(); ++i) {
    Data(out)[i] = scale * Data(x)[i] + (bias ? Data(*bias)[i % x.size(-1)] : 0);
  }
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add, "Scales and shifts.",
                              refl::arg("x", "float32[..., d] @cpu"),
                              refl::arg("bias", "float32[d]") = std::nullopt,
                              refl::arg("out", "out float32[..., d]"), refl::arg("scale") = 1.0);

// The result comes first, and a required parameter follows it.
void Repeat(DLTensor* out, Tensor x, int64_t times) {
  for (int64_t i = 0; i < out->shape[0]; ++i) Data(out)[i] = Data(x)[i / times];
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(repeat, Repeat, refl::arg("out", "out float32[n*times]"),
                              refl::arg("x", "float32[n]"), refl::arg("times"));

int64_t Split(TensorView x, TensorView low, TensorView high, Optional<TensorView> total) {
  int64_t half = low.numel();
  std::copy_n(Data(x), half, Data(low));
  std::copy_n(Data(x) + half, half, Data(high));
  if (total) *Data(*total) = 2 * half;
  return half;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(split, Split, refl::arg("x", "float32[2*h]"),
                              refl::arg("low", "out float32[h]"),
                              refl::arg("high", "out float32[h]"),
                              refl::arg("total", "out float32[]"));

void Count(int64_t n, TensorView out) {
  for (int64_t i = 0; i < n; ++i) Data(out)[i] = i;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(count, Count, refl::arg("n") = 3, refl::arg("out", "out float32[n]"));

void Fill(TensorView x, double value) { std::fill_n(Data(x), x.numel(), value); }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(fill, Fill, refl::arg("x", "mut float32[...]"), refl::arg("value"));

TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    copy, [](TensorView, TensorView) {}, refl::arg("to", "mut T[n]"), refl::arg("source", "T[n]"));

Tensor Scratch(int64_t n) {
  return Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, {n, 2}, {kDLFloat, 32, 1}, {kDLCPU, 0});
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scratch, Scratch, refl::arg("n"));

// Calls as C does, with bare descriptions, and hands on whatever comes back.
Any CallWithViews(Function function, Array<Any> arguments) {
  std::vector<AnyView> views;
  for (const Any& each : arguments) {
    auto tensor = each.as<Tensor>();
    views.push_back(tensor ? AnyView(const_cast<DLTensor*>(tensor->GetDLTensorPtr()))
                           : AnyView(each));
  }
  Any result;
  function.CallPacked(views.data(), static_cast<int32_t>(views.size()), &result);
  return result;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(call_with_views, CallWithViews);

struct Nothing {
  void AllocData(DLTensor* tensor) { tensor->data = nullptr; }
  void FreeData(DLTensor*) {}
};

// A description of one element that claims to be elsewhere, or larger.
Tensor Pretend(Shape shape, DLDevice device) {
  Shape steps(std::vector<int64_t>(shape.size(), 1));
  return Tensor::FromNDAllocStrided(Nothing(), shape, steps, {kDLFloat, 32, 1}, device);
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(pretend, Pretend);

// A tensor of any description, which has no data.
Tensor Imagine(Shape shape, Shape strides, DLDataType dtype, DLDevice device) {
  if (strides.empty()) return Tensor::FromNDAlloc(Nothing(), shape, dtype, device);
  return Tensor::FromNDAllocStrided(Nothing(), shape, strides, dtype, device);
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(imagine, Imagine);

// Calls as C does, with an allocator of such tensors.
Any CallImagining(Function function, Array<Any> arguments) {
  struct Restore {
    ~Restore() { TVMFFIEnvSetDLPackManagedTensorAllocator(earlier, 0, nullptr); }
    DLPackManagedTensorAllocator earlier;
  } restore;
  TVMFFIEnvSetDLPackManagedTensorAllocator(
      [](DLTensor* like, DLManagedTensorVersioned** made, void*,
         void (*)(void*, const char*, const char*)) {
        Shape shape(like->shape, like->shape + like->ndim);
        return *made = Imagine(shape, {}, like->dtype, like->device).ToDLPackVersioned(), 0;
      },
      0, &restore.earlier);
  std::vector<AnyView> views(arguments.begin(), arguments.end());
  Any result;
  function.CallPacked(views.data(), static_cast<int32_t>(views.size()), &result);
  return result;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(call_imagining, CallImagining);

// Every addition to the first notation. It returns the size of its workspace.
int64_t Gather(Array<Tensor> parts, TensorView order, String side, DLDataType, Optional<int64_t>,
               TensorView, TensorView work) {
  return work.numel() + parts.size() + order.numel() * (side == "left");
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    gather, Gather, refl::arg("parts", "T=float16|float32[*rows, _, d] row_align=8"),
    refl::where("side in ('left', 'right')"), refl::arg("order", "int32[1] | [len(parts)] host"),
    refl::arg("side") = "left", refl::arg("dtype") = DLDataType{kDLInt, 8, 1},
    refl::arg("limit") = std::nullopt,
    refl::arg("out", "out dtype[*rows, cdiv(d, 4)] if side == 'left' else [d] alias=order"),
    refl::arg("work", "scratch uint8[8*prod(rows)]"), refl::where("limit is None or d <= limit"));

TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    halve, [](int64_t n) { return n / 2; }, refl::arg("n"), refl::where("n % 2 == 0"));

TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    unique, [](TensorView, TensorView, TensorView) {}, refl::arg("x", "T[n] | [n, d]"),
    refl::arg("values", "out T[m]"), refl::arg("counts", "out int64[m]"));

struct OffsetObj : Object {
  explicit OffsetObj(TensorView start) : by(*Data(start)) {}
  void Apply(TensorView x, TensorView out) const {
    for (int64_t i = 0; i < x.numel(); ++i) Data(out)[i] = Data(x)[i] + by;
  }

  float by;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("contracts.Offset", OffsetObj, Object);
};

struct PickerObj : Object {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("contracts.Picker", PickerObj, Object);
};

template <int kNumber>
struct SpareObj : Object {
  explicit SpareObj(TensorView) {}
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(kNumber == 0 ? "contracts.Spare0" : "contracts.Spare1",
                                    SpareObj, Object);
};

// Registers what must be refused.
void Misdeclare(String what) {
  auto one = [](TensorView) {};
  if (what == "integer") refl::GlobalDef().def("a.b", [](int) {}, refl::arg("n", "int32[]"));
  if (what == "optional") refl::GlobalDef().def("a.b", one, refl::arg("x", "optional int32[]"));
  if (what == "default") refl::GlobalDef().def("a.b", one, refl::arg("x", "T[]") = std::nullopt);
  if (what == "constructor") {
    refl::ObjectDef<SpareObj<0>>().def(refl::init<TensorView>(), refl::arg("x", "out int32[]"));
  }
  if (what == "overload") {
    refl::OverloadObjectDef<SpareObj<1>>()
        .def_static("f", one, refl::arg("x", "out int32[]"))
        .def_static("f", one, refl::arg("x", "int8[]"));
  }
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(misdeclare, Misdeclare);

template <size_t>
using View = TensorView;

template <size_t... kIndex>
void DefineTotal(std::index_sequence<kIndex...>) {
  refl::GlobalDef().def(
      "contracts.total", [](View<kIndex>... each) { return (*Data(each) + ...); },
      refl::arg(("x" + std::to_string(kIndex)).c_str(), "float32[1]")...);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  DefineTotal(std::make_index_sequence<14>());
  refl::GlobalDef()
      .def("contracts.count", Count, refl::arg("n"), refl::arg("out", "out float32[n]"))
      .def(
          "contracts.like", [](TensorView, TensorView, TensorView) {},
          refl::arg("x", "T=float16|float32[..., d]"), refl::arg("weight", "T[d]"),
          refl::arg("out", "out T[..., d]"));
  auto nothing = [](const OffsetObj*, TensorView, TensorView) {};
  refl::ObjectDef<OffsetObj>()
      .def(refl::init<TensorView>(), refl::arg("start", "float32[]"))
      .def("apply", &OffsetObj::Apply, refl::arg("x", "float32[n]"),
           refl::arg("out", "out float32[n]"))
      .def("like", nothing, refl::arg("x", "T[n]"), refl::arg("out", "out T[n]"))
      .def("like", nothing, refl::arg("x", "T[n, d]"), refl::arg("out", "out T[d]"));
  refl::OverloadObjectDef<PickerObj>()
      .def(refl::init<>())
      .def(
          "pick", [](const PickerObj*, TensorView) { return 1; }, refl::arg("x", "float32[n]"))
      .def(
          "pick", [](const PickerObj*, TensorView) { return 2; }, refl::arg("x", "T[n, d]"))
      .def(
          "only", [](const PickerObj*, TensorView, TensorView) {}, refl::arg("x", "T[n]"),
          refl::arg("out", "out T[n]"));
}

}  // namespace
