// Part of subject.cc with what only our headers can say: parameter names, and keeping the GIL.
#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/registry.h>
#include <tvm/ffi/string.h>

namespace annotated {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

struct PointObj : ffi::Object {
  PointObj(int64_t x, int64_t y) : x(x), y(y) {}
  int64_t Sum() const { return x + y; }
  int64_t Dot(int64_t other_x, int64_t other_y) const { return x * other_x + y * other_y; }

  int64_t x, y;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("annotated.Point", PointObj, ffi::Object);
};

struct Point : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Point, ffi::ObjectRef, PointObj);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<PointObj>()
      .def(refl::init<int64_t, int64_t>(), refl::arg("x"), refl::arg("y"))
      .def_ro("x", &PointObj::x)
      .def_ro("y", &PointObj::y)
      .def("sum", &PointObj::Sum, refl::keep_gil())
      .def("dot", &PointObj::Dot, refl::arg("x"), refl::arg("y"));
  auto empty = [] {};
  auto add = [](int64_t a, int64_t b) { return a + b; };
  auto length = [](ffi::String text) { return static_cast<int64_t>(text.size()); };
  auto same = [](Point point) { return point; };
  refl::GlobalDef()
      .def("annotated.empty", empty, refl::keep_gil())
      .def("annotated.add", add, refl::arg("a"), refl::arg("b"), refl::keep_gil())
      .def("annotated.add_releasing", add, refl::arg("a"), refl::arg("b"))
      .def("annotated.length", length, refl::arg("text"), refl::keep_gil())
      .def("annotated.same", same, refl::arg("point"), refl::keep_gil());
}

}  // namespace annotated
