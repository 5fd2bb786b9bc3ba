// A library that is built in several editions, and hands out an object with code of its own.
#include <tvm/ffi/function.h>

using tvm::ffi::Function;

static Function Closure() {
  return Function::FromTyped([] { return EDITION; });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(closure, Closure);

TVM_FFI_STATIC_INIT_BLOCK() { TVM_FFI_CHECK(EDITION != 0, ValueError) << "no such edition"; }
