// An export for each way to spell a function and its types.

#include "lib/api.h"

using namespace lib;
using std::vector;
#define REAL float

namespace {

namespace inner {
int64_t Run(int64_t hidden) { return hidden; }
}  // namespace inner

bool Run(bool flag, unsigned long size, Count count, REAL real, Mode mode) {
  return flag && size && count && real && mode == Mode::kFast;
}

auto Text(tf::String text, const char* raw, tf::Bytes data) -> std::string {
  return std::string(text) + raw + std::string(data);
}

tf::Tensor Tensors(tf::Tensor owned, DLTensor* /* raw */, tf::Optional<TensorView>) {
  return owned;
}

void Values(DLDataType, DLDevice, void*, tf::Shape, tf::AnyView, tf::ObjectRef, tf::Module) {}

tf::Tuple<int64_t, tf::String> Containers(Many<Many<double>>, tf::Map<tf::String, Count>,
                                          vector<int>, std::array<int, 2>,
                                          std::optional<tf::Variant<int64_t, tf::String>>) {
  return {1, "a"};
}

void Callbacks(tf::Function, tf::TypedFunction<double(Many<int64_t>, bool)>,
               std::function<void()>) {}

template <typename T, int kTimes>
T Times(T value) {
  return value * kTimes;
}

void Scale(TensorView, TensorView, double) {}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(pack, Pack);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(run, Run)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(run_inner, &inner::Run);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(text, Text);
TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC(text,
                                  "Joins \"all\" "
                                  "three.");
TVM_FFI_DLL_EXPORT_TYPED_FUNC(tensors, Tensors);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(values, Values);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(containers, Containers);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(callbacks, Callbacks);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(kind, (Times<double, 3>));
TVM_FFI_DLL_EXPORT_TYPED_FUNC(negate, [](int64_t number) -> int64_t { return -number; });
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, Scale, "Scales.", tf::reflection::arg("x", "float32[n]"),
                              tf::reflection::arg("y", "out float32[n]"),
                              tf::reflection::arg("by") = 2.0, tf::reflection::where("n > 0"));

#if 0
TVM_FFI_DLL_EXPORT_TYPED_FUNC(disabled, Run);
#endif
// TVM_FFI_DLL_EXPORT_TYPED_FUNC(commented, Run);
