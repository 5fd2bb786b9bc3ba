// Constructors derived from the fields of a type.
#ifndef TVM_FFI_RUNTIME_DATACLASS_CONSTRUCTOR_H_
#define TVM_FFI_RUNTIME_DATACLASS_CONSTRUCTOR_H_

#include <cstdint>

namespace tvm::ffi::runtime {

// Sets the type's `__ffi_init__` attribute.
void RegisterGeneratedConstructor(int32_t type_index);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_CONSTRUCTOR_H_
