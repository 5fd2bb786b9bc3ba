// Collects what goes wrong while a library's static initialisers run.
//
// A client that is told of a failed registration throws, and inside dlopen that ends the process.
// So during a load the registration is skipped and reported as done, and the loader raises later.
#ifndef TVM_FFI_RUNTIME_CORE_LOAD_SCOPE_H_
#define TVM_FFI_RUNTIME_CORE_LOAD_SCOPE_H_

#include <tvm/ffi/error.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/global_function.h"

namespace tvm::ffi::runtime {

class LoadScope {
 public:
  explicit LoadScope(Origin library);
  ~LoadScope();
  LoadScope(const LoadScope&) = delete;

  // The innermost load on this thread, or null.
  static LoadScope* Current();
  // Whether the library being loaded describes a type that another has described already.
  static bool IsTaken(int32_t type_index);

  const std::shared_ptr<const Origin> origin;
  std::optional<Error> failure;  // the first one
  std::vector<Registration> functions;
  std::set<int32_t> taken_types;  // types that it must not add members to

 private:
  LoadScope* outer_;
};

// Notes the error for the loader and returns true, if a load is under way.
bool DeferToLoader(const Error& error);

// Fails a registration: throws a RuntimeError, unless the loader will.
void Refuse(impl::Pieces message);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_LOAD_SCOPE_H_
