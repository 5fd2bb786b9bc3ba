// Finds the source places of a code address.
#ifndef TVM_FFI_RUNTIME_CORE_SYMBOLIZER_H_
#define TVM_FFI_RUNTIME_CORE_SYMBOLIZER_H_

#include <cstdint>
#include <string>
#include <vector>

namespace tvm::ffi::runtime {

struct CodePlace {
  std::string file;
  int line;            // 0 without debug information
  std::string symbol;  // mangled; empty if unknown
};

struct CodeAddress {
  const void* library = nullptr;  // its base address
  std::vector<CodePlace> places;  // innermost first: several where calls were inlined
};

// Slow, the first time in a library above all.
CodeAddress Symbolize(uintptr_t address);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_SYMBOLIZER_H_
