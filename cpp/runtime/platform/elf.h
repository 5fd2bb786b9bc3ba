// What the loader needs to know of ELF files that dlopen does not tell it.
#ifndef TVM_FFI_RUNTIME_PLATFORM_ELF_H_
#define TVM_FFI_RUNTIME_PLATFORM_ELF_H_

#include <cstddef>
#include <string>
#include <vector>

namespace tvm::ffi::runtime {

struct LibraryFile {
  bool is_truncated = false;  // dlopen would map a segment beyond the end, and die on touching it
  std::string build_id;       // the linker's digest of the content, if it wrote one
};

LibraryFile Inspect(const std::string& path);

struct LoadedLibrary {
  std::string path, build_id;
  std::vector<std::string> needed;  // the libraries that it names
  std::string folders;              // where it has those searched for, with colons between
};

LoadedLibrary InspectLoaded(void* handle);

// The dynamic symbols that a loaded library defines.
std::vector<std::string> DefinedSymbols(void* handle);

// Whether a loaded library was built with the headers of version 0.1.13, and shares objects with
// the runtime that those lay out differently. Their two post-releases cannot be recognised.
bool UsesLayoutsOf0113(void* handle);

// How far one may read from `address`. Outside any library, nothing is known and that is very far.
size_t BytesLeftInSegment(const void* address);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_ELF_H_
