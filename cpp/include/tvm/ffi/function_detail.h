// The steps of a typed call under the names that existing clients call them by.
#ifndef TVM_FFI_FUNCTION_DETAIL_H_
#define TVM_FFI_FUNCTION_DETAIL_H_

#include <tvm/ffi/impl/typed_call.h>

#include <optional>
#include <tuple>

namespace tvm::ffi::detail {

// Converts packed arguments and calls `function` with them. Errors show `name`, which may be null.
template <typename R, size_t... kIndex, typename F>
TVM_FFI_LOCAL void unpack_call(std::index_sequence<kIndex...>, const std::string* name,
                               const F& function, const AnyView* args, int32_t count, Any* result) {
  using Caller = impl::CallerOf<F>;
  struct Subject {
    const std::string* name;
    std::optional<impl::FunctionInfo> info;  // made only for an error
  } subject{name, std::nullopt};
  auto describe = [](void* self) -> const impl::FunctionInfo& {
    auto& [label, info] = *static_cast<Subject*>(self);
    return info.emplace(label != nullptr ? label->c_str() : "", Caller::kSignature);
  };
  impl::Call call{describe, &subject, reinterpret_cast<const TVMFFIAny*>(args)};
  if (count != Caller::kSignature.count)
    throw impl::WrongCountError(describe(&subject), call.args, count);
  Any returned;
  Caller::Apply(function, call, returned.slot());
  if constexpr (!std::is_void_v<R>) result->swap(returned);
}

// To and from the thread's slot for the error of a call that returns a status.
TVM_FFI_INLINE Error MoveFromSafeCallRaised() { return impl::TakeRaised(); }
TVM_FFI_INLINE void SetSafeCallRaised(const Error& error) { impl::Raise(error); }

}  // namespace tvm::ffi::detail

#endif  // TVM_FFI_FUNCTION_DETAIL_H_
