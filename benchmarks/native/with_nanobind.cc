// subject.cc as plain nanobind, which holds the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unordered_map.h>
#include <nanobind/stl/vector.h>

#include <numeric>
#include <stdexcept>

namespace nb = nanobind;

namespace {

struct Point {
  int64_t x, y;
};

float First(const nb::ndarray<>& tensor) { return *static_cast<float*>(tensor.data()); }

}  // namespace

NB_MODULE(with_nanobind, m) {
  nb::set_leak_warnings(false);
  nb::class_<Point>(m, "Point")
      .def(nb::init<int64_t, int64_t>())
      .def_ro("x", &Point::x)
      .def_ro("y", &Point::y)
      .def("sum", [](const Point& point) { return point.x + point.y; });
  m.def("empty", [] {});
  m.def("add", [](int64_t a, int64_t b) { return a + b; });
  m.def("length", [](std::string_view text) { return text.size(); });
  m.def("same", [](Point* point) { return point; }, nb::rv_policy::reference);
  m.def("three", [](nb::ndarray<> a, nb::ndarray<> b, nb::ndarray<> c) {
    return static_cast<int64_t>(First(a) + First(b) + First(c));
  });
  m.def("apply", [](nb::callable f, int64_t x) { return nb::cast<int64_t>(f(x)); });
  m.def("fail", [] { throw std::invalid_argument("no good"); });
  m.def("total", [](const std::vector<int64_t>& items) {
    return std::accumulate(items.begin(), items.end(), int64_t{0});
  });
  m.def("total_values", [](const std::unordered_map<std::string, int64_t>& entries) {
    int64_t total = 0;
    for (const auto& entry : entries) total += entry.second;
    return total;
  });
}
