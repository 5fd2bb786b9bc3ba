// Opens shared libraries so that a bad one is an exception rather than the end of the process.
#ifndef TVM_FFI_RUNTIME_MODULE_LOADER_H_
#define TVM_FFI_RUNTIME_MODULE_LOADER_H_

#include <memory>
#include <string>

#include "module/library.h"

namespace tvm::ffi::runtime {

// Returns the handle. The library takes over the global functions of an earlier one with the same
// path or `build_name`.
void* OpenSharedObject(const std::string& path, bool global_symbols,
                       const std::string& build_name = {});

std::unique_ptr<Library> LoadSharedLibrary(const std::string& path,
                                           const std::string& build_name = {});

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MODULE_LOADER_H_
