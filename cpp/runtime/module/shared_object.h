// Opens shared libraries so that a bad one is an exception rather than the end of the process.
#ifndef TVM_FFI_RUNTIME_MODULE_SHARED_OBJECT_H_
#define TVM_FFI_RUNTIME_MODULE_SHARED_OBJECT_H_

#include <memory>
#include <string>

#include "module/library.h"

namespace tvm::ffi::runtime {

// Returns the handle. A library is never closed: objects that it made carry pointers to its code,
// and nothing tells when the last of them has gone.
//
// It takes over the global functions of an earlier library with the same path or `build_name`.
void* OpenSharedObject(const std::string& path, bool global_symbols,
                       const std::string& build_name = {});

std::unique_ptr<Library> LoadSharedLibrary(const std::string& path,
                                           const std::string& build_name = {});

// The file that this runtime was loaded from.
std::string RuntimePath();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MODULE_SHARED_OBJECT_H_
