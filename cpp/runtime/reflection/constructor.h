// Constructors derived from the fields of a type.
#ifndef TVM_FFI_RUNTIME_REFLECTION_CONSTRUCTOR_H_
#define TVM_FFI_RUNTIME_REFLECTION_CONSTRUCTOR_H_

#include <cstdint>

namespace tvm::ffi::dataclass {

// Sets the type's `__ffi_init__` attribute.
void RegisterGeneratedConstructor(int32_t type_index);

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_CONSTRUCTOR_H_
