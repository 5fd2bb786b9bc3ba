#include <tvm/ffi/extra/cuda/cubin_launcher.h>

#include "launch.h"

using AddOne = ffi::TypedFunction<void(ffi::TensorView, ffi::TensorView)>;

static AddOne LoadAddOne(const ffi::Bytes& image) {
  // The kernel keeps its module loaded.
  ffi::CubinKernel kernel = ffi::CubinModule(image)["add_one"];
  return [kernel](ffi::TensorView x, ffi::TensorView y) { Launch(kernel, x, y, {}); };
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(load_add_one, LoadAddOne,
                              "Load a CUBIN, and return the function that sets y to x + 1.",
                              refl::arg("image"));
