// Keeps read-only tensors from native code that has not promised only to read them.
#ifndef TVM_FFI_PYTHON_CONVERSION_READ_ONLY_H_
#define TVM_FFI_PYTHON_CONVERSION_READ_ONLY_H_

#include "interpreter/state.h"

namespace tvm::ffi::python {

// Most programs have none, and then nothing is searched.
HOT bool ReadOnlyTensorsExist() { return state.tensors.read_only_count->load() != 0; }

// Whether the value is one, or has one in its containers. Objects are not searched, since a
// constructor and a field refuse such a value.
bool HoldsReadOnly(const TVMFFIAny& value);

// `place` names what is about to get the value.
[[noreturn]] void ThrowReadOnly(nb::handle place);

HOT void RequireWritable(const Any& value, const char* place) {
  if (UNLIKELY(ReadOnlyTensorsExist()) && HoldsReadOnly(value.raw())) ThrowReadOnly(nb::str(place));
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_READ_ONLY_H_
