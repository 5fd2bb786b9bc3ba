// Finds members of a C++ class that no field reflects.
#ifndef TVM_FFI_RUNTIME_MEMBERS_UNREFLECTED_H_
#define TVM_FFI_RUNTIME_MEMBERS_UNREFLECTED_H_

#include <tvm/ffi/c_api.h>

namespace tvm::ffi::runtime {

// Counts those of the ancestors too. False for a class that was not built with our headers.
// With `unless_disposable`, it leaves out the classes that declare such members disposable.
bool HasUnreflectedMembers(const TVMFFITypeInfo& type, bool unless_disposable);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_UNREFLECTED_H_
