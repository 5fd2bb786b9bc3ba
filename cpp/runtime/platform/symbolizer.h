// Walks the stack, and finds the source places of a code address.
#ifndef TVM_FFI_RUNTIME_PLATFORM_SYMBOLIZER_H_
#define TVM_FFI_RUNTIME_PLATFORM_SYMBOLIZER_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tvm::ffi::runtime {

// Calls `visit` with each return address of this thread, innermost first, until it returns false.
void ForEachReturnAddress(std::function<bool(uintptr_t)> visit);

struct CodePlace {
  std::string file;
  int line;            // 0 without debug information
  std::string symbol;  // as the linker spells it; empty if unknown

  // The function's name as its source spells it.
  std::string Function() const;
  // Whether this is the machinery between a caller and the function that it calls.
  bool IsPlumbing() const;
  bool IsInInterpreter() const;
};

struct CodeAddress {
  const void* library = nullptr;  // its base address
  std::vector<CodePlace> places;  // innermost first: several where calls were inlined
};

// Slow, the first time in a library above all.
CodeAddress Symbolize(uintptr_t address);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_SYMBOLIZER_H_
