// Any name is refused with a ValueError, or gives a dtype whose own name gives it again.
#include <tvm/ffi/dtype.h>

#include "fuzz.h"

using namespace tvm::ffi;

void Fuzz(std::string_view input) {
  // Straight from the input, so that reading past its end is noticed.
  TVMFFIByteArray name{input.data(), input.size()};
  DLDataType dtype{};
  auto parse = [&] { TVM_FFI_CHECK_SAFE_CALL(TVMFFIDataTypeFromString(&name, &dtype)); };
  // The format prints every handle as a bare `handle`, whatever its width.
  if (Accepts({"ValueError"}, parse) && dtype.code != kDLOpaqueHandle) {
    TVM_FFI_ICHECK_EQ(StringToDLDataType(DLDataTypeToString(dtype)), dtype);
  }
}
