// The table of global functions.
#ifndef TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
#define TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_

#include <vector>

#include "core/global_function.h"

namespace tvm::ffi::runtime {

// Throws a RuntimeError for an unknown name.
GlobalFunction RequireGlobal(std::string_view name);

// Returns whether there was one.
bool RemoveGlobal(std::string_view name);

// Takes back what a load that failed has registered.
void Undo(const Registration& registration);

// Registers it again, if the name has since gone to another build of its library.
void Reinstate(const Registration& registration);

// Sorted.
std::vector<String> GlobalNames();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
