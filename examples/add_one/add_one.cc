// A tensor kernel. One compiled library serves numpy, torch and C++, none of which it links.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/dtype.h>
#include <tvm/ffi/function.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace {

float* Elements(const ffi::TensorView& vector, const char* name) {
  TVM_FFI_CHECK(vector.dtype() == ffi::dtype_trait<float>::value, TypeError)
      << name << " must hold float32, not " << vector.dtype();
  TVM_FFI_CHECK(vector.device().device_type == kDLCPU, ValueError) << name << " must be on the CPU";
  TVM_FFI_CHECK(vector.ndim() == 1 && vector.IsContiguous(), ValueError)
      << name << " must be a contiguous vector";
  return reinterpret_cast<float*>(static_cast<char*>(vector.data_ptr()) + vector.byte_offset());
}

void AddOne(ffi::TensorView x, ffi::TensorView y) {
  const float* input = Elements(x, "x");
  float* output = Elements(y, "y");
  TVM_FFI_CHECK(x.size(0) == y.size(0), ValueError) << "x and y must have the same length";
  for (int64_t i = 0; i < x.size(0); ++i) output[i] = input[i] + 1;
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne, "Store x + 1 in y.", refl::arg("x"), refl::arg("y"));
