// How the fields of a class defined at run time lie in memory.
#ifndef TVM_FFI_RUNTIME_DATACLASS_STORAGE_H_
#define TVM_FFI_RUNTIME_DATACLASS_STORAGE_H_

#include <tvm/ffi/any.h>

#include "dataclass/cycles.h"

namespace tvm::ffi::runtime {

// The layout of a field is that of the matching C++ type. All zero bytes are its blank value.
struct Storage {
  int64_t size;
  int64_t alignment;
  TVMFFIFieldGetter get;
  // `value` must already be of the field's type.
  void (*put)(void* address, Any value);
};

// For a field with this `field_static_type_index`.
const Storage& StorageOf(int32_t static_type_index);

// Gives a type whose fields are all registered its `__ffi_new__`, `__ffi_shallow_copy__` and
// generated constructor. No C++ constructor or destructor runs for its objects. Cycles through
// the `searched` fields are collected.
void RegisterPlainLifecycle(int32_t type_index, int64_t size, Links searched = {});

struct PlainLayout {
  int64_t size;
  // Empty if zeroed memory and the reflected fields are all that objects of the type need.
  std::string obstacle;
};

PlainLayout LayoutOf(const TVMFFITypeInfo* type);

// Returns the size, or throws a TypeError that names the obstacle.
int64_t RequirePlainLayout(const TVMFFITypeInfo* type);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_STORAGE_H_
