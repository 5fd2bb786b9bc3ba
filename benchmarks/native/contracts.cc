// One empty kernel with three tensors, exported with a contract and without.
#include <tvm/ffi/container/tensor.h>

namespace refl = tvm::ffi::reflection;
using tvm::ffi::TensorView;

static void Kernel(TensorView, TensorView, TensorView) {}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(unchecked, Kernel, refl::arg("x"), refl::arg("weight"),
                              refl::arg("out"));
TVM_FFI_DLL_EXPORT_TYPED_FUNC(checked, Kernel, refl::arg("x", "T=float16|float32[..., d] @cpu"),
                              refl::arg("weight", "T[d]"), refl::arg("out", "out T[..., d]"));
