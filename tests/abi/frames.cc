// Functions for a backtrace to pass through.
#include <tvm/ffi/function.h>

void Inner() { TVM_FFI_THROW(ValueError) << "from within"; }

void Outer() { Inner(); }

void OuterCall(tvm::ffi::Function callback) { callback(); }

TVM_FFI_DLL_EXPORT_TYPED_FUNC(fail, Outer);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(call, OuterCall);
