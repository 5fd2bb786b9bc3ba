// Quantisation to int8, with one scale for each block of a row. The last block may be padded.
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>
#include <cmath>

namespace {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

void Quantize(TensorView x, TensorView codes, TensorView scales, int64_t block) {
  ffi::DispatchDType<ffi::Float16, float>(x.dtype(), [&](auto zero) {
    const int64_t d = x.size(-1), blocks = scales.size(-1), count = scales.numel();
    for (int64_t at = 0; at < count; ++at) {
      const int64_t start = at % blocks * block, used = std::min(block, d - start);
      const auto* from = x.data<decltype(zero)>() + at / blocks * d + start;
      float largest = 0;
      for (int64_t i = 0; i < used; ++i) largest = std::max(largest, std::abs(float(from[i])));
      const float scale = scales.data<float>()[at] = largest / 127;
      for (int64_t i = 0; i < block; ++i) {
        const float code = i < used ? std::nearbyint(float(from[i]) / scale) : 0;
        codes.data<int8_t>()[at * block + i] =
            std::isnan(code) ? 0 : static_cast<int8_t>(std::clamp(code, -127.f, 127.f));
      }
    }
  });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(quantize, Quantize, "Gives the codes and the scales of x.",
                              refl::arg("x", "float16|float32[*rows, d] @cpu"),
                              refl::arg("codes", "out int8[*rows, round_up(d, block)]"),
                              refl::arg("scales", "out float32[*rows, cdiv(d, block)]"),
                              refl::arg("block") = 32, refl::where("block in (16, 32, 64, 128)"));

void Dequantize(TensorView codes, TensorView scales, int64_t d, DLDataType dtype, TensorView out) {
  ffi::DispatchDType<ffi::Float16, float>(dtype, [&](auto zero) {
    using T = decltype(zero);
    for (int64_t at = 0, count = out.numel(); at < count; ++at) {
      const int64_t padded = codes.size(-1), from = at / d * padded + at % d;
      const float scale = scales.data<float>()[from / (padded / scales.size(-1))];
      out.data<T>()[at] = T(codes.data<int8_t>()[from] * scale);
    }
  });
}

// The size of a block follows from the two shapes.
TVM_FFI_DLL_EXPORT_TYPED_FUNC(dequantize, Dequantize, "Gives the first d items of each row again.",
                              refl::arg("codes", "int8[*rows, blocks*block] @cpu"),
                              refl::arg("scales", "float32[*rows, blocks]"), refl::arg("d"),
                              refl::arg("dtype") = DLDataType{kDLFloat, 32, 1},
                              refl::arg("out", "out dtype=float16|float32[*rows, d]"),
                              refl::where("d == 0 or blocks > 0 and d <= blocks*block"));

}  // namespace
