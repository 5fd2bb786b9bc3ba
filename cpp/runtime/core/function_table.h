// The table of global functions.
#ifndef TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
#define TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_

#include <tvm/ffi/function.h>

#include <optional>
#include <vector>

namespace tvm::ffi::runtime {

struct GlobalFunction {
  Function function;
  String doc, metadata;
};

// Throws a RuntimeError for an unknown name.
GlobalFunction RequireGlobal(std::string_view name);

// Returns whether there was one.
bool RemoveGlobal(std::string_view name);

// Sorted.
std::vector<String> GlobalNames();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
