// The function through which a type's hook hands its children back to the walk that called it.
#ifndef TVM_FFI_RUNTIME_REFLECTION_HOOK_CALLBACK_H_
#define TVM_FFI_RUNTIME_REFLECTION_HOOK_CALLBACK_H_

#include <tvm/ffi/function.h>
#include <tvm/ffi/impl/stack_guard.h>

#include <memory>
#include <optional>
#include <thread>

#include "core/keep_gil.h"

namespace tvm::ffi::dataclass {

// A member of the `Walk`. A hook may keep the function or give it to another thread; calls made
// that way get a walk of their own.
template <typename Walk>
class HookCallback {
 public:
  using Body = Any (*)(Walk&, PackedArgs);

  HookCallback(int arity, Body body) : arity_(arity), body_(body) {}
  HookCallback(const HookCallback&) = delete;
  ~HookCallback() {
    if (current_) *current_ = nullptr;
  }

  const Function& For(Walk* walk) {
    if (current_) return *function_;
    current_ = std::make_shared<Walk*>(walk);
    auto call = [current = current_, thread = std::this_thread::get_id(), arity = arity_,
                 body = body_](PackedArgs args, Any* result) {
      impl::CheckStack("in the hooks of nested objects");
      if (args.size() != arity) {
        impl::Throw("TypeError", {"The callback of a hook takes ", impl::Decimal(arity),
                                  " argument(s), but got ", impl::Decimal(args.size())});
      }
      Walk fresh;
      bool within = std::this_thread::get_id() == thread && *current != nullptr;
      *result = body(within ? **current : fresh, args);
    };
    return function_.emplace(runtime::KeepingGil(Function::FromPacked(std::move(call))));
  }

 private:
  int arity_;
  Body body_;
  std::shared_ptr<Walk*> current_;
  std::optional<Function> function_;
};

// Runs `action` when a scope ends, also by an exception.
template <typename Action>
class AtExit {
 public:
  explicit AtExit(Action action) : action_(action) {}
  AtExit(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_HOOK_CALLBACK_H_
