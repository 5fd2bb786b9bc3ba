// Registers the runtime's own global functions.
#ifndef TVM_FFI_RUNTIME_CORE_BUILTINS_H_
#define TVM_FFI_RUNTIME_CORE_BUILTINS_H_

#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi::runtime {

// A built-in that keeps the GIL. That is what makes it safe for threads to share a List or Dict.
template <typename F, typename... Names>
void Builtin(const char* name, const char* doc, F function, const Names&... parameters) {
  reflection::GlobalDef().def(name, function, doc, reflection::arg(parameters)...,
                              reflection::keep_gil());
}

// The object that stands for "missing".
const ObjectRef& MissingObject();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_BUILTINS_H_
