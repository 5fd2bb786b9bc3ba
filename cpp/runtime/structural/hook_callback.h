// The function through which a type's hook hands its children back to a running algorithm.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_HOOK_CALLBACK_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_HOOK_CALLBACK_H_

#include <tvm/ffi/function.h>

#include <memory>
#include <thread>

#include "core/keep_gil.h"

namespace tvm::ffi::impl {

// A hook may keep the function, so it is cut off from the algorithm when this object dies.
template <typename Algorithm>
class HookCallback {
 public:
  HookCallback() = default;
  HookCallback(const HookCallback&) = delete;
  ~HookCallback() {
    if (link_ != nullptr) *link_ = nullptr;
  }

  // The function, made at first use. It forwards to `method`.
  template <typename Result, typename... Args>
  AnyView Get(Algorithm* algorithm, Result (Algorithm::*method)(Args...)) {
    if (link_ != nullptr) return function_;
    auto link = std::make_shared<Algorithm*>(algorithm);
    auto forward = [link, method, thread = std::this_thread::get_id()](Args... args) {
      if (thread != std::this_thread::get_id() || *link == nullptr) {
        Throw("RuntimeError", {"The callback of a structural hook works only while the hook runs, "
                               "and only in its thread"});
      }
      return ((*link)->*method)(args...);
    };
    function_ = runtime::KeepingGil(Function::FromTyped(std::move(forward)));
    link_ = std::move(link);
    return function_;
  }

 private:
  std::shared_ptr<Algorithm*> link_;
  Any function_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_HOOK_CALLBACK_H_
