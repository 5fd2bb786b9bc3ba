// Registers and calls the hooks by which a type takes part in a walk over values.
#ifndef TVM_FFI_RUNTIME_MEMBERS_HOOKS_H_
#define TVM_FFI_RUNTIME_MEMBERS_HOOKS_H_

#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/reflection/impl/registration.h>

#include <cstring>
#include <memory>
#include <thread>

#include "core/keep_gil.h"

namespace tvm::ffi::runtime {

using Column = reflection::TypeAttrColumn;

inline void SetTypeAttr(int32_t type_index, std::string_view name, AnyView value) {
  impl::RegisterAttr(type_index, name, value.raw());
}

// A hash from a hook. Python's arithmetic does not wrap round, so it may be a big integer.
inline uint64_t LowBits(AnyView number) {
  if (number.type_index() != kTVMFFIBigInt) return number.cast<int64_t>();
  uint64_t word;
  std::memcpy(&word, TVMFFIBigIntGetContentByteArray(&number.raw()).data, sizeof word);
  return word;
}

// What a callback does if its hook has kept it beyond the walk, or given it to another thread.
enum class OutsideWalk { kStartsAnother, kRaises };

// The function through which a hook hands its children back to the walk. A member of the `Walk`.
template <typename Walk, OutsideWalk kOutside>
class HookCallback {
 public:
  HookCallback() = default;
  HookCallback(const HookCallback&) = delete;
  ~HookCallback() {
    if (link_ != nullptr) *link_ = nullptr;
  }

  // The function, made at first use. It forwards to `method`.
  template <typename Result, typename... Args>
  AnyView Get(Walk* walk, Result (Walk::*method)(Args...)) {
    if (link_ != nullptr) return function_;
    auto link = std::make_shared<Walk*>(walk);
    auto forward = [link, method, thread = std::this_thread::get_id()](PackedArgs args,
                                                                       Any* result) {
      impl::CheckStack("in the hooks of nested objects");
      if (args.size() != sizeof...(Args)) {
        impl::Throw("TypeError", {"The callback of a hook takes ", impl::Decimal(sizeof...(Args)),
                                  " argument(s), but got ", impl::Decimal(args.size())});
      }
      std::index_sequence_for<Args...> positions;
      if (thread == std::this_thread::get_id() && *link != nullptr) {
        *result = Call(**link, method, args, positions);
      } else if constexpr (kOutside == OutsideWalk::kStartsAnother) {
        *result = Call(*std::make_unique<Walk>(), method, args, positions);
      } else {
        impl::Throw("RuntimeError", {"The callback of a structural hook works only while the hook "
                                     "runs, and only in its thread"});
      }
    };
    function_ = KeepingGil(Function::FromPacked(std::move(forward)));
    link_ = std::move(link);
    return function_;
  }

 private:
  template <typename Result, typename... Args, size_t... kAt>
  static Result Call(Walk& walk, Result (Walk::*method)(Args...), PackedArgs args,
                     std::index_sequence<kAt...>) {
    return (walk.*method)(args[kAt].template cast<Args>()...);
  }

  std::shared_ptr<Walk*> link_;
  Any function_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_HOOKS_H_
