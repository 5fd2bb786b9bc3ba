// A module whose functions are the symbols of a library.
#ifndef TVM_FFI_RUNTIME_MODULE_LIBRARY_H_
#define TVM_FFI_RUNTIME_MODULE_LIBRARY_H_

#include <tvm/ffi/extra/module.h>

#include <memory>
#include <string>
#include <vector>

namespace tvm::ffi::runtime {

// Where the symbols come from. Their code stays loaded until the process ends.
class Library {
 public:
  virtual ~Library() = default;

  // Null if absent. `kind` is one of the `symbol::..._prefix` constants, or empty.
  virtual void* Find(std::string_view kind, std::string_view name) const = 0;
  virtual std::vector<std::string> SymbolNames() const = 0;
};

// Fills the library's context symbols and reads its blob, if it has one.
Module MakeLibraryModule(std::unique_ptr<Library> library);

// The names of the exported functions, sorted; empty for any other kind of module.
Array<String> ListLibraryFunctions(const Module& module);

// Keeps a module alive, or stops doing so. The calls are counted.
void Pin(const Module& module);
void Unpin(const Module& module);

// The module over the statically linked symbols that start with `prefix`.
Module SystemLibrary(const String& prefix);

// Stores the registered addresses in the library's pointer variables.
void FillContextSymbols(const Library& library);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MODULE_LIBRARY_H_
