// The table of global functions.
#ifndef TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
#define TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_

#include <tvm/ffi/function.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tvm::ffi::runtime {

// One load of a library. It may replace the globals of another build of the same library.
struct Origin {
  bool Succeeds(const Origin* other) const {
    return other != nullptr && other != this &&
           (path == other->path || (!name.empty() && name == other->name));
  }

  std::string path;
  std::string name;  // that a JIT build was given, or empty
};

struct GlobalFunction {
  Function function;
  String doc, metadata;
  std::shared_ptr<const Origin> origin;  // null unless it was registered during a load
};

struct Registration {
  std::string name;
  GlobalFunction added;
  std::optional<GlobalFunction> replaced;
};

// Throws a RuntimeError for an unknown name.
GlobalFunction RequireGlobal(std::string_view name);

// Returns whether there was one.
bool RemoveGlobal(std::string_view name);

// Takes back what a load that failed has registered.
void Undo(const Registration& registration);

// Registers it again, if the name has since gone to another build of its library.
void Reinstate(const Registration& registration);

// Sorted.
std::vector<String> GlobalNames();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_FUNCTION_TABLE_H_
