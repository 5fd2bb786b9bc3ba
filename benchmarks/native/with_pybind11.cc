// subject.cc as plain pybind11, which holds the GIL.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <numeric>
#include <stdexcept>

namespace py = pybind11;

namespace {

struct Point {
  int64_t x, y;
};

float First(const py::buffer& tensor) { return *static_cast<float*>(tensor.request().ptr); }

}  // namespace

PYBIND11_MODULE(with_pybind11, m) {
  py::class_<Point>(m, "Point")
      .def(py::init<int64_t, int64_t>())
      .def_readonly("x", &Point::x)
      .def_readonly("y", &Point::y)
      .def("sum", [](const Point& point) { return point.x + point.y; });
  m.def("empty", [] {});
  m.def("add", [](int64_t a, int64_t b) { return a + b; });
  m.def("length", [](std::string_view text) { return text.size(); });
  m.def("same", [](Point* point) { return point; }, py::return_value_policy::reference);
  m.def("three", [](py::buffer a, py::buffer b, py::buffer c) {
    return static_cast<int64_t>(First(a) + First(b) + First(c));
  });
  m.def("apply", [](py::function f, int64_t x) { return f(x).cast<int64_t>(); });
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
