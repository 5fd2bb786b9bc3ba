// The imports of a module, which any thread may read or change.
#ifndef TVM_FFI_RUNTIME_MODULE_IMPORTS_H_
#define TVM_FFI_RUNTIME_MODULE_IMPORTS_H_

#include <tvm/ffi/extra/module.h>

namespace tvm::ffi {

struct ModuleObj::InternalUnsafe {
  static Array<Any>& Imports(ModuleObj* module) { return module->imports_; }
  static Map<String, Function>& LookupCache(ModuleObj* module) { return module->lookup_cache_; }
  static constexpr auto kImportsField = &ModuleObj::imports_;
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_RUNTIME_MODULE_IMPORTS_H_
