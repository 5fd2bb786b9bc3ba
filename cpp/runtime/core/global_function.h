// A global function, and the load that registered it.
#ifndef TVM_FFI_RUNTIME_CORE_GLOBAL_FUNCTION_H_
#define TVM_FFI_RUNTIME_CORE_GLOBAL_FUNCTION_H_

#include <tvm/ffi/function.h>

#include <memory>
#include <optional>
#include <string>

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

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_GLOBAL_FUNCTION_H_
