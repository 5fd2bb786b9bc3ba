#include "core/key_hooks.h"

#include <tvm/ffi/function.h>

#include <atomic>

#include "platform/hook_convention.h"

namespace tvm::ffi::runtime {
namespace {

enum class Generation { kUnknown, kOld, kNew };

class KeyHook : public FunctionObj {
 public:
  KeyHook(int32_t owner, void* native, bool is_hash) : owner_(owner), native_(native) {
    safe_call = is_hash ? &Hash : &Equal;
    cpp_call = nullptr;
  }

 private:
  static int Hash(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    KeyHook& hook = *impl::FromHeader<KeyHook>(self);
    const Any* keys = hook.Keys(args, count, 1);
    *result = hook.Call<int64_t>(keys[0]).Detach();
    TVM_FFI_SAFE_CALL_END();
  }

  static int Equal(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    KeyHook& hook = *impl::FromHeader<KeyHook>(self);
    const Any* keys = hook.Keys(args, count, 2);
    *result = hook.Call<bool>(keys[0], keys[1]).Detach();
    TVM_FFI_SAFE_CALL_END();
  }

  const Any* Keys(const TVMFFIAny* args, int32_t count, int32_t wanted) {
    if (count != wanted || args[0].type_index != owner_ || args[count - 1].type_index != owner_) {
      impl::Throw("TypeError", {"This key hook takes ", impl::Decimal(wanted), " of type `",
                                impl::TypeKey(owner_), "`"});
    }
    auto* keys = reinterpret_cast<const Any*>(args);
    // Not at registration: the type registers more afterwards, and has no object yet.
    if (generation_ == Generation::kUnknown) {
      generation_ = ReturnsValues(keys[0]) ? Generation::kNew : Generation::kOld;
    }
    return keys;
  }

  // The equality hook decides, since a source with old hooks can be built with new headers. Without
  // one, only an attribute that came with 0.1.16 tells. Old is the safe guess: it trusts no result.
  bool ReturnsValues(const Any& sample) const {
    TVMFFIAny equal = impl::ColumnEntry(impl::FindColumn("__any_equal__"), owner_);
    if (equal.type_index == kTVMFFIFunction &&
        impl::FromHeader<FunctionObj>(equal.v_obj)->safe_call == &Equal) {
      return EqualityHookReturnsValue(impl::FromHeader<KeyHook>(equal.v_obj)->native_, sample);
    }
    return impl::ColumnEntry(impl::FindColumn("__ffi_type_mutable__"), owner_).type_index !=
           kTVMFFINone;
  }

  template <typename OldResult, typename... Key>
  Any Call(const Key&... keys) const {
    if (generation_ == Generation::kOld) {
      return reinterpret_cast<OldResult (*)(const Key&...)>(native_)(keys...);
    }
    Any value = Any::Adopt(reinterpret_cast<TVMFFIAny (*)(const Key&...)>(native_)(keys...));
    if (auto error = value.as<Error>()) throw *error;
    return value;
  }

  int32_t owner_;
  void* native_;
  std::atomic<Generation> generation_ = Generation::kUnknown;
};

}  // namespace

Any AdaptKeyHook(int32_t type_index, std::string_view column, Any entry) {
  bool is_hash = column == "__any_hash__";
  if (entry.type_index() != kTVMFFIOpaquePtr || !(is_hash || column == "__any_equal__"))
    return entry;
  return Function(make_object<KeyHook>(type_index, entry.raw().v_ptr, is_hash));
}

}  // namespace tvm::ffi::runtime
