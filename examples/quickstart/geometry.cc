// A small extension: a class and two functions, with named parameters, defaults and docs.
#include <tvm/ffi/tvm_ffi.h>

#include <cmath>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace geometry {

struct PointObj : ffi::Object {
  double x;
  double y;

  PointObj(double x, double y) : x(x), y(y) {}
  double Distance(const PointObj* other) const { return std::hypot(x - other->x, y - other->y); }

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("geometry.Point", PointObj, ffi::Object);
};

struct Point : ffi::ObjectRef {
  Point(double x, double y) : ObjectRef(ffi::make_object<PointObj>(x, y)) {}

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Point, ffi::ObjectRef, PointObj);
};

double Area(double width, double height, double scale) { return width * height * scale * scale; }

Point Centroid(ffi::Array<Point> points) {
  TVM_FFI_CHECK(!points.empty(), ValueError) << "a centroid needs at least one point";
  double x = 0, y = 0;
  for (const Point& point : points) {
    x += point->x;
    y += point->y;
  }
  return Point(x / points.size(), y / points.size());
}

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<PointObj>()
      .def(refl::init<double, double>(), refl::arg("x"), refl::arg("y"))
      .def_ro("x", &PointObj::x)
      .def_ro("y", &PointObj::y)
      .def(
          "distance", [](Point self, Point other) { return self->Distance(other.get()); },
          "The distance to another point.", refl::arg("other"));
  refl::GlobalDef()
      .def("geometry.area", Area, "The area of a rectangle, after scaling both sides.",
           refl::arg("width"), refl::arg("height"), refl::arg("scale") = 1.0)
      .def("geometry.centroid", Centroid, "The mean of some points.", refl::arg("points"));
}

}  // namespace geometry
