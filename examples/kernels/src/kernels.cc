// Three kernels. Each says once which tensors it takes, and so its body checks nothing.
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

void RmsNorm(TensorView x, TensorView weight, TensorView out, double eps) {
  ffi::DispatchDType<ffi::Float16, float>(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T *from = x.data<T>(), *scale = weight.data<T>();
    T* to = out.data<T>();
    const int64_t d = x.size(-1), count = x.numel();
    for (int64_t row = 0; row < count; row += d) {
      double squares = 0;
      for (int64_t i = row; i < row + d; ++i) squares += float(from[i]) * float(from[i]);
      const auto inverse = static_cast<float>(1 / std::sqrt(squares / d + eps));
      for (int64_t i = 0; i < d; ++i) {
        to[row + i] = T(float(from[row + i]) * inverse * float(scale[i]));
      }
    }
  });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(rmsnorm, RmsNorm, "Normalises each row.",
                              refl::arg("x", "T=float16|float32[..., d] @cpu"),
                              refl::arg("weight", "T[d]"), refl::arg("out", "out T[..., d]"),
                              refl::arg("eps") = 1e-6);

void TopK(TensorView x, int64_t k, TensorView values, TensorView indices) {
  const int64_t n = x.size(-1), count = values.numel();
  std::vector<int64_t> order(n);
  const float* row = x.data<float>();
  for (int64_t at = 0; at < count; at += k, row += n) {
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
      if (std::isnan(row[a]) != std::isnan(row[b])) return std::isnan(row[b]);
      return row[a] > row[b] || (!(row[a] < row[b]) && a < b);
    });
    for (int64_t i = 0; i < k; ++i) {
      values.data<float>()[at + i] = row[order[i]];
      indices.data<int64_t>()[at + i] = order[i];
    }
  }
}

// `k+rest` says that a row has at least k items.
TVM_FFI_DLL_EXPORT_TYPED_FUNC(topk, TopK, "The k largest items of each row, and their places.",
                              refl::arg("x", "float32[..., k+rest] @cpu"), refl::arg("k"),
                              refl::arg("values", "out float32[..., k]"),
                              refl::arg("indices", "out int64[..., k]"));

void Axpy(TensorView y, TensorView x, float alpha) {
  auto to = y.accessor<float, 2>();
  auto from = x.accessor<const float, 2>();
  for (int64_t i = 0; i < to.size(0); ++i) {
    for (int64_t j = 0; j < to.size(1); ++j) to(i, j) += alpha * from(i, j);
  }
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(axpy, Axpy, "Adds alpha times x to y, in place.",
                              refl::arg("y", "mut float32[n, d] strided @cpu"),
                              refl::arg("x", "float32[n, d] strided"), refl::arg("alpha") = 1.0);

}  // namespace
