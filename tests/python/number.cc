// A class whose methods would still run, wrongly, if they lost their object.
#include <tvm/ffi/reflection/overload.h>

namespace compiled {

namespace ffi = tvm::ffi;
namespace refl = ffi::reflection;

struct Number : ffi::Object {
  explicit Number(int64_t value) : value(value) {}
  int64_t Minus(ffi::Optional<ffi::Arc<Number>> other) const {
    return value - (other.has_value() ? other.value()->value : 0);
  }

  int64_t value;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("compiled.Number", Number, ffi::Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::OverloadObjectDef<Number>()
      .def(refl::init<int64_t>())
      .def_ro("value", &Number::value)
      .def("minus", &Number::Minus, refl::arg("other") = std::nullopt)
      .def("size", [](const Number* self, int64_t n) { return self->value * n; })
      .def("size", [](const Number*, ffi::String text) { return text.size(); })
      .def("__eq__", [](const Number* a, const Number* b) { return a->value == b->value; })
      .def_static("twice", [](int64_t n) { return 2 * n; });
}

}  // namespace compiled
