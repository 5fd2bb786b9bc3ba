#include <tvm/ffi/extra/cuda/cubin_launcher.h>

#include "launch.h"

TVM_FFI_EMBED_CUBIN(kernels);

static void AddOne(ffi::TensorView x, ffi::TensorView y) {
  static auto kernel = TVM_FFI_EMBED_CUBIN_GET_KERNEL(kernels, "add_one");
  // Triton appends two pointers to scratch memory, which this kernel does not use.
  void* no_scratch = nullptr;
  Launch(kernel, x, y, {BLOCK, THREADS, SHARED_BYTES}, no_scratch, no_scratch);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne, "Set y to x + 1.", refl::arg("x"), refl::arg("y"));
