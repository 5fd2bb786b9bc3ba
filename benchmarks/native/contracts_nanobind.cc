// The kernel of contracts.cc in nanobind, whose types cannot say that two sizes are the same.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace nb = nanobind;

template <typename T, size_t kRank>
using Array = nb::ndarray<T, nb::ndim<kRank>, nb::c_contig, nb::device::cpu>;

NB_MODULE(contracts_nanobind, module) {
  module.def("checked", [](Array<const float, 2> x, Array<const float, 1> weight,
                           Array<float, 2> out) {
    if (weight.shape(0) != x.shape(1) || out.shape(0) != x.shape(0) || out.shape(1) != x.shape(1)) {
      throw nb::value_error("the shapes differ");
    }
  });
}
