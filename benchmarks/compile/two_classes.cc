// A typical binding file: two classes and 15 functions, no two with the same signature.
#include <tvm/ffi/tvm_ffi.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace sample {

struct PointObj : ffi::Object {
  double x;
  double y;

  PointObj(double x, double y) : x(x), y(y) {}
  double Dot(double dx, double dy) const { return x * dx + y * dy; }

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("sample.Point", PointObj, ffi::Object);
};

struct Point : ffi::ObjectRef {
  Point(double x, double y) { data_ = ffi::make_object<PointObj>(x, y); }
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Point, ffi::ObjectRef, PointObj);
};

struct PathObj : ffi::Object {
  ffi::String name;
  ffi::Array<Point> points;

  PathObj(ffi::String name, ffi::Array<Point> points) : name(name), points(points) {}
  int64_t Size() const { return points.size(); }

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("sample.Path", PathObj, ffi::Object);
};

struct Path : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Path, ffi::ObjectRef, PathObj);
};

int64_t Total(ffi::Array<int64_t> numbers) {
  int64_t total = 0;
  for (int64_t number : numbers) total += number;
  return total;
}

double Divide(double a, double b) {
  if (b == 0) TVM_FFI_THROW(ValueError) << "cannot divide " << a << " by zero";
  return a / b;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<PointObj>()
      .def(refl::init<double, double>())
      .def_rw("x", &PointObj::x)
      .def_rw("y", &PointObj::y)
      .def("dot", &PointObj::Dot);
  refl::ObjectDef<PathObj>()
      .def(refl::init<ffi::String, ffi::Array<Point>>())
      .def_ro("name", &PathObj::name)
      .def_ro("points", &PathObj::points)
      .def("size", &PathObj::Size);
  refl::GlobalDef()
      .def("sample.nothing", [] {})
      .def("sample.add", [](int64_t a, int64_t b) { return a + b; })
      .def("sample.divide", Divide)
      .def("sample.negate", [](bool flag) { return !flag; })
      .def("sample.greet", [](ffi::String name) { return "hello " + name; })
      .def("sample.length", [](ffi::Bytes data) { return static_cast<int64_t>(data.size()); })
      .def("sample.total", Total)
      .def("sample.find",
           [](ffi::Map<ffi::String, int64_t> map, ffi::String key) { return map[key]; })
      .def("sample.or_zero", [](ffi::Optional<int64_t> number) { return number.value_or(0); })
      .def("sample.apply", [](ffi::Function f, int64_t x) { return f(x).cast<int64_t>(); })
      .def("sample.rank", [](ffi::TensorView tensor) { return tensor.ndim(); })
      .def("sample.bits", [](DLDataType dtype) { return static_cast<int>(dtype.bits); })
      .def("sample.echo", [](ffi::Any value) { return value; })
      .def("sample.mirror", [](Point point) { return Point(point->y, point->x); })
      .def("sample.first", [](Path path) { return path->points[0]; });
}

}  // namespace sample
