// Runs an action when a scope ends, also by an exception.
#ifndef TVM_FFI_RUNTIME_MEMBERS_SCOPE_EXIT_H_
#define TVM_FFI_RUNTIME_MEMBERS_SCOPE_EXIT_H_

namespace tvm::ffi::runtime {

template <typename Action>
class ScopeExit {
 public:
  explicit ScopeExit(Action action) : action_(action) {}
  ScopeExit(const ScopeExit&) = delete;
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_SCOPE_EXIT_H_
