// The services' error convention: 0, or -1 with an error raised.
#ifndef TVM_FFI_BACKEND_STATUS_H_
#define TVM_FFI_BACKEND_STATUS_H_

#include <tvm/ffi/function.h>

namespace tvm::ffi::backend {

inline int Refuse(const char* message) {
  TVMFFIErrorSetRaisedFromCStr("ValueError", message);
  return -1;
}

// Returns the status that `body` returns, or raises what it throws.
template <typename Body>
int StatusOf(Body body) noexcept {
  TVM_FFI_SAFE_CALL_BEGIN();
  return body();
  TVM_FFI_SAFE_CALL_END();
}

// Takes the error of a callback that has failed. Not every callback raises one.
inline TVMFFIObjectHandle TakeError(const char* otherwise) {
  TVMFFIObjectHandle error = nullptr;
  TVMFFIErrorMoveFromRaised(&error);
  if (!error) {
    TVMFFIErrorSetRaisedFromCStr("RuntimeError", otherwise);
    TVMFFIErrorMoveFromRaised(&error);
  }
  return error;
}

// Raises an error and gives up the reference to it.
inline int Raise(TVMFFIObjectHandle error) {
  TVMFFIErrorSetRaised(error);
  TVMFFIObjectDecRef(error);
  return -1;
}

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_STATUS_H_
