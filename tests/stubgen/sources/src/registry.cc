// Global functions and a class, registered as in a library that knows nothing of `refl::arg`.

#include "lib/api.h"

namespace lib {

namespace refl = tf::reflection;

void Pack(TensorView, const std::string&, TensorView y) { (void)y; }

// Multiplies the sides.
static double Area(double width, double height) { return width * height; }

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<PointObj>()
      .def(refl::init<double, double>())
      .def_rw("x", &PointObj::x)
      .def_ro("y", &PointObj::y)
      .def("shift", &PointObj::Shift)
      .def("scaled", [](const PointObj* self, double factor) { return self->x * factor; })
      .def_static("twice", [](int64_t count) { return 2 * count; }, "The library's own doc.");
  refl::GlobalDef global;
  global
      .def("lib.area", Area)
      // Adds up.
      .def("lib.add", [](int64_t from, int64_t to) { return from + to; })
      .def_method("lib.shift", &PointObj::Shift);
}

}  // namespace lib
