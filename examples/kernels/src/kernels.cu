// The kernels of kernels.cc for CUDA. The contracts differ only in their device.
#include <cuda_fp16.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/extra/cuda/device_guard.h>
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>

namespace {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

constexpr int kWarp = 32;

// Gives each row to a warp, on the stream of the caller's framework.
template <typename... Parameters, typename... Args>
void LaunchRows(void (*kernel)(int64_t, Parameters...), DLDevice device, int64_t rows,
                Args... args) {
  if (rows == 0) return;
  ffi::CUDADeviceGuard guard(device.device_id);
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(device.device_type, device.device_id));
  auto blocks = static_cast<unsigned>(std::min<int64_t>(rows, 1 << 16));
  kernel<<<blocks, kWarp, 0, stream>>>(rows, args...);
  TVM_FFI_CHECK_CUDA_ERROR(cudaGetLastError());
}

template <typename T>
__global__ void RmsNormRows(int64_t rows, int64_t d, const T* x, const T* weight, T* out,
                            float eps) {
  for (int64_t row = blockIdx.x * d; row < rows * d; row += gridDim.x * d) {
    float squares = 0;
    for (int64_t i = threadIdx.x; i < d; i += kWarp) {
      squares += float(x[row + i]) * float(x[row + i]);
    }
    for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) {
      squares += __shfl_xor_sync(~0u, squares, lanes);
    }
    const float inverse = rsqrtf(squares / d + eps);
    for (int64_t i = threadIdx.x; i < d; i += kWarp) {
      out[row + i] = T(float(x[row + i]) * inverse * float(weight[i]));
    }
  }
}

void RmsNorm(TensorView x, TensorView weight, TensorView out, float eps) {
  ffi::DispatchDType<ffi::Float16, float>(x.dtype(), [&](auto zero) {
    using Host = decltype(zero);
    using T = std::conditional_t<std::is_same_v<Host, float>, float, __half>;
    auto data = [](TensorView tensor) { return reinterpret_cast<T*>(tensor.data<Host>()); };
    const int64_t d = x.size(-1);
    LaunchRows(RmsNormRows<T>, x.device(), d == 0 ? 0 : x.numel() / d, d, data(x), data(weight),
               data(out), eps);
  });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(rmsnorm, RmsNorm, "Normalises each row.",
                              refl::arg("x", "T=float16|float32[..., d] @cuda"),
                              refl::arg("weight", "T[d]"), refl::arg("out", "out T[..., d]"),
                              refl::arg("eps") = 1e-6);

// Each item counts those that come before it, which is its place in the result.
__global__ void TopKRows(int64_t rows, int64_t n, int64_t k, const float* x, float* values,
                         int64_t* indices) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    for (int64_t i = threadIdx.x; i < n; i += kWarp) {
      const float own = x[row * n + i];
      int64_t place = 0;
      for (int64_t j = 0; j < n; ++j) {
        const float other = x[row * n + j];
        place += isnan(own) != isnan(other) ? isnan(own) : other > own || (!(other < own) && j < i);
      }
      if (place >= k) continue;
      values[row * k + place] = own;
      indices[row * k + place] = i;
    }
  }
}

void TopK(TensorView x, int64_t k, TensorView values, TensorView indices) {
  LaunchRows(TopKRows, x.device(), k == 0 ? 0 : values.numel() / k, x.size(-1), k, x.data<float>(),
             values.data<float>(), indices.data<int64_t>());
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(topk, TopK, "The k largest items of each row, and their places.",
                              refl::arg("x", "float32[..., k+rest] @cuda"), refl::arg("k"),
                              refl::arg("values", "out float32[..., k]"),
                              refl::arg("indices", "out int64[..., k]"));

__global__ void AxpyRows(int64_t rows, int64_t d, float* y, longlong2 y_strides, const float* x,
                         longlong2 x_strides, float alpha) {
  for (int64_t i = blockIdx.x; i < rows; i += gridDim.x) {
    for (int64_t j = threadIdx.x; j < d; j += kWarp) {
      y[i * y_strides.x + j * y_strides.y] += alpha * x[i * x_strides.x + j * x_strides.y];
    }
  }
}

void Axpy(TensorView y, TensorView x, float alpha) {
  LaunchRows(AxpyRows, y.device(), y.size(0), y.size(1), y.data<float>(),
             longlong2{y.stride(0), y.stride(1)}, x.data<float>(),
             longlong2{x.stride(0), x.stride(1)}, alpha);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(axpy, Axpy, "Adds alpha times x to y, in place.",
                              refl::arg("y", "mut float32[n, d] strided @cuda"),
                              refl::arg("x", "float32[n, d] strided"), refl::arg("alpha") = 1.0);

}  // namespace
