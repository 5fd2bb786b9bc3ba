// The library that release 0.2.0 stores, for its contracts. Under that release:
//
//   c++ -std=c++17 -Os -s -shared -fPIC contracted.cc $(tvm-ffi-config --cflags) \
//       -o 0.2.0/libcontracted.so
//   python -m tvm_ffi.stub.gen --lib 0.2.0/libcontracted.so --out 0.2.0
#include <tvm/ffi/tvm_ffi.h>

namespace {

using namespace tvm::ffi;
namespace refl = tvm::ffi::reflection;

float* Data(TensorView tensor) { return static_cast<float*>(tensor.data_ptr()); }

void Shift(TensorView x, Optional<TensorView> bias, TensorView out, double scale) {
  for (int64_t i = 0; i < x.numel(); ++i) {
    Data(out)[i] = scale * Data(x)[i] + (bias ? Data(*bias)[i % x.size(-1)] : 0);
  }
}

struct TilerObj : Object {
  void Tile(TensorView x, int64_t times, TensorView out) const {
    for (int64_t i = 0; i < out.numel(); ++i) Data(out)[i] = Data(x)[i % x.numel()];
  }
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("contracted.Tiler", TilerObj, Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<TilerObj>()
      .def(refl::init<>())
      .def("tile", &TilerObj::Tile, refl::arg("x", "float32[n]"), refl::arg("times"),
           refl::arg("out", "out float32[n*times]"));
  refl::GlobalDef()
      .def("contracted.shift", Shift, refl::arg("x", "float32[..., d] @cpu"),
           refl::arg("bias", "float32[d]") = std::nullopt, refl::arg("out", "out float32[..., d]"),
           refl::arg("scale") = 1.0)
      // Its sizes have names that are also words of later notations.
      .def(
          "contracted.words", [](TensorView, TensorView, TensorView) {},
          refl::arg("x", "T=int8|float32[min, 2*max+1, if] last_contiguous"),
          refl::arg("y", "mut T[prod+rest, prod, not, host] strided align=4"),
          refl::arg("out", "out T[max-min, rest*if, not]"));
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(shift, Shift, refl::arg("x", "float32[..., d]"),
                              refl::arg("bias", "float32[d]"),
                              refl::arg("out", "out float32[..., d]"), refl::arg("scale") = 1.0);
