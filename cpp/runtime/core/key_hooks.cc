#include "core/key_hooks.h"

#include <tvm/ffi/function.h>

#include <atomic>

namespace tvm::ffi::runtime {
namespace {

// The two result registers. An old hook sets the first alone; a new one returns a value in both.
struct Registers {
  uint64_t first, second;
};

// The third argument travels in the second result register, where an old hook may leave it be.
using NativeHook = Registers (*)(const TVMFFIAny*, const TVMFFIAny*, uint64_t marker);
constexpr uint64_t kMarker = 0x5bd1'e995'9e37'79b9;

enum class Generation { kUnknown, kOld, kNew };

struct KeyHook : FunctionObj {
  KeyHook(int32_t type, void* native, bool is_hash)
      : owner(type), call(reinterpret_cast<NativeHook>(native)) {
    safe_call = is_hash ? &Hash : &Equal;
    cpp_call = nullptr;
  }

  Registers Run(const TVMFFIAny* args, int32_t count, int32_t wanted) const {
    if (count != wanted || args[0].type_index != owner || args[count - 1].type_index != owner) {
      impl::Throw("TypeError", {"This key hook takes ", impl::Decimal(wanted), " of type `",
                                impl::TypeKey(owner), "`"});
    }
    return call(args, args + count - 1, kMarker);
  }

  // An old equality hook gives 0 or 1 in the lowest byte, where a new one has its type index.
  static Generation OfEquality(Registers result) {
    return (result.first & 0xff) > 1 ? Generation::kNew : Generation::kOld;
  }

  static Any AsValue(Registers result) {
    return Any::Adopt(impl::MakeValue(static_cast<int32_t>(result.first), result.second));
  }

  static void Return(Registers registers, TVMFFIAny* result) {
    Any value = AsValue(registers);
    if (auto error = value.as<Error>()) throw *error;
    *result = value.Detach();
  }

  static int Equal(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    Registers registers = impl::FromHeader<KeyHook>(self)->Run(args, count, 2);
    if (OfEquality(registers) == Generation::kNew) {
      Return(registers, result);
    } else {
      *result = impl::MakeValue(kTVMFFIBool, registers.first & 1);
    }
    TVM_FFI_SAFE_CALL_END();
  }

  // A hash can be any number, so its generation is taken from the type's equality hook.
  Generation Learn(const TVMFFIAny& sample) const {
    TVMFFIAny equal = impl::ColumnEntry(impl::FindColumn("__any_equal__"), owner);
    if (equal.type_index == kTVMFFIFunction &&
        impl::FromHeader<FunctionObj>(equal.v_obj)->safe_call == &Equal) {
      Registers probe = impl::FromHeader<KeyHook>(equal.v_obj)->call(&sample, &sample, kMarker);
      if (OfEquality(probe) == Generation::kNew) AsValue(probe);  // releases an error
      return OfEquality(probe);
    }
    // Only headers from 0.1.16 on register this attribute.
    TVMFFIAny recent = impl::ColumnEntry(impl::FindColumn("__ffi_type_mutable__"), owner);
    return recent.type_index != kTVMFFINone ? Generation::kNew : Generation::kUnknown;
  }

  static int Hash(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    KeyHook& hook = *impl::FromHeader<KeyHook>(self);
    Registers registers = hook.Run(args, count, 1);
    // Any other result can only be an old hook's hash.
    bool is_value = (registers.first == kTVMFFIInt || registers.first == kTVMFFIError) &&
                    registers.second != kMarker;
    if (is_value && hook.generation == Generation::kUnknown) hook.generation = hook.Learn(*args);
    if (is_value && (hook.generation == Generation::kNew ||
                     (hook.generation == Generation::kUnknown && registers.first == kTVMFFIInt))) {
      Return(registers, result);
    } else {
      *result = impl::MakeValue(kTVMFFIInt, registers.first);
    }
    TVM_FFI_SAFE_CALL_END();
  }

  int32_t owner;
  NativeHook call;
  std::atomic<Generation> generation = Generation::kUnknown;
};

}  // namespace

Any AdaptKeyHook(int32_t type_index, std::string_view column, Any entry) {
  bool is_hash = column == "__any_hash__";
  if (entry.type_index() != kTVMFFIOpaquePtr || !(is_hash || column == "__any_equal__"))
    return entry;
  return Function(make_object<KeyHook>(type_index, entry.raw().v_ptr, is_hash));
}

}  // namespace tvm::ffi::runtime
