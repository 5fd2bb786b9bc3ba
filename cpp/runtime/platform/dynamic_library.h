// The system's dynamic loader.
#ifndef TVM_FFI_RUNTIME_PLATFORM_DYNAMIC_LIBRARY_H_
#define TVM_FFI_RUNTIME_PLATFORM_DYNAMIC_LIBRARY_H_

#include <string>
#include <string_view>

namespace tvm::ffi::runtime {

struct OpenedLibrary {
  void* handle;
  std::string problem;  // if there is no handle
};

// Opens the file that is now at `path`, even if an earlier one from there is loaded. If there is
// none, a name without a slash is left to the system's search.
//
// A library is never closed: objects that it made point into its code, and nothing tells when the
// last of them has gone.
OpenedLibrary OpenDynamicLibrary(const std::string& path, bool global_symbols);

// The path of a library that this one needs, directly or not, and that the process holds in another
// version than the file has. Empty if there is none. The system's libraries do not count.
//
// If the library `was_just_built`, it is meant to run with the files in its own search folders,
// so a library of the same name from elsewhere counts too, unless that name has a version.
std::string OutdatedDependency(void* handle, bool was_just_built);

// Null if the library has no such symbol.
void* FindSymbol(void* handle, const char* name);

// The base address of the library that holds `address`, or null.
const void* LibraryAt(const void* address);

// This runtime, whatever has become of its file. Its symbols are global from then on.
void* RuntimeHandle();

// The path of the library `name` in this runtime's folder.
std::string PathBesideRuntime(std::string_view name);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_DYNAMIC_LIBRARY_H_
