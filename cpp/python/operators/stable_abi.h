// The functions of torch that a boxed kernel needs. `torch/_native.py` tests them before their use.
#ifndef TVM_FFI_PYTHON_OPERATORS_STABLE_ABI_H_
#define TVM_FFI_PYTHON_OPERATORS_STABLE_ABI_H_

#include <cstdint>
#include <vector>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// A StableIValue. Where it is a handle, whoever gets it owns it.
using Boxed = uint64_t;
using BoxedEntry = void (*)(Boxed* stack, uint64_t arguments, uint64_t results);

struct StableAbi {
  // Null if this torch lacks one of them.
  static const StableAbi* Find();

  int32_t (*open_library)(const char* space, const char* key, const char* file, uint32_t line,
                          void** library);
  int32_t (*implement)(void* library, const char* name, BoxedEntry entry);
  int32_t (*copy_tensor)(const void* tensor, Boxed* copy);
  int32_t (*delete_tensor)(Boxed tensor);
  int32_t (*list_size)(Boxed list, size_t* size);
  int32_t (*list_item)(Boxed list, size_t at, Boxed* item);
  int32_t (*delete_list)(Boxed list);
  int32_t (*string_size)(Boxed string, size_t* size);
  int32_t (*string_data)(Boxed string, const char** data);
  int32_t (*delete_string)(Boxed string);
  int32_t (*delete_optional)(Boxed* cell);

  // The stable ABI has no way to Python, so these two are from torch's own module.
  PyObject* (*borrow_dtype)(int8_t code);
  std::vector<int64_t> (*unpack_integers)(PyObject* tuple);
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_OPERATORS_STABLE_ABI_H_
