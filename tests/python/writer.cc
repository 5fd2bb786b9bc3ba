// A class whose overloaded methods and constructors have contracts.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/reflection/overload.h>

namespace written {

namespace ffi = tvm::ffi;
namespace refl = ffi::reflection;

struct Writer : ffi::Object {
  Writer() = default;
  explicit Writer(ffi::TensorView x) { *x.data<float>() = 7; }
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("written.Writer", Writer, ffi::Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::OverloadObjectDef<Writer>()
      .def(refl::init<>())
      .def(refl::init<ffi::TensorView>(), refl::arg("x", "mut float32[n]"))
      .def("use", [](const Writer*, int64_t) {})
      .def(
          "use", [](const Writer*, ffi::TensorView) {}, refl::arg("x", "float64[n]"))
      .def(
          "use", [](const Writer*, ffi::TensorView x) { *x.data<float>() = 7; },
          refl::arg("x", "mut float32[n]"))
      .def("__eq__", [](const Writer*, int64_t n) { return n == 7; });
}

}  // namespace written
