// The hash and equality of map keys. Prebuilt clients have both compiled in, bit for bit.
#ifndef TVM_FFI_IMPL_KEY_H_
#define TVM_FFI_IMPL_KEY_H_

#include <tvm/ffi/base/error.h>

#include <cstring>

namespace tvm::ffi::impl {

inline uint64_t HashBytes(std::string_view bytes) noexcept {
  auto step = [](uint64_t hash, uint64_t word) {
    return (hash * 1099511628211u + word) % 2147483647u;
  };
  uint64_t hash = 0, word;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::memcpy(&word, bytes.data(), 8);
    hash = step(hash, word);
  }
  if (bytes.empty()) return hash;
  word = 0;
  for (size_t i = bytes.size(); i-- > 0;) word = word << 8 | static_cast<unsigned char>(bytes[i]);
  return step(hash, word);
}

inline uint64_t Mix(uint64_t running, uint64_t next) noexcept {
  return running ^ (next + 2654435769u + running * 64 + running / 4);
}

// Calls an entry of __any_hash__ (one value) or __any_equal__ (two) and returns its payload.
// Our runtime stores only Functions there; Apache's also stores native pointers.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline int64_t CallKeyHook(TVMFFIAny hook, TVMFFIAny* values,
                                                           int32_t count) {
  // The hook may run code that empties the container which the values were borrowed from.
  ObjectPtr<Object> first = Share(values[0].v_obj), last = Share(values[count - 1].v_obj);
  TVMFFIAny result{};
  if (hook.type_index == kTVMFFIFunction) {
    CheckStatus(
        TVMFFIFunctionGetCellPtr(hook.v_obj)->safe_call(hook.v_obj, values, count, &result));
  } else if (hook.type_index == kTVMFFIOpaquePtr) {
    using Hash = TVMFFIAny (*)(const TVMFFIAny*);
    using Equal = TVMFFIAny (*)(const TVMFFIAny*, const TVMFFIAny*);
    result = count == 1 ? reinterpret_cast<Hash>(hook.v_ptr)(values)
                        : reinterpret_cast<Equal>(hook.v_ptr)(values, values + 1);
  }
  if (result.type_index == kTVMFFIInt || result.type_index == kTVMFFIBool) return result.v_int64;
  if (result.type_index == kTVMFFIError) throw Wrap<Error>(Adopt(result.v_obj));
  Release(result);
  Throw("TypeError",
        {count == 1 ? "__any_hash__" : "__any_equal__", " of `", TypeKey(values->type_index),
         "` must return ", count == 1 ? "an int" : "a bool", ", not `", TypeKey(result.type_index),
         "`"});
}

TVM_FFI_LOCAL inline uint64_t KeyHash(const TVMFFIAny& key) {
  if (IsString(key)) return Mix(kTVMFFIStr, HashBytes(Content(key)));
  if (IsBytes(key)) return Mix(kTVMFFIBytes, HashBytes(Content(key)));
  TVMFFIAny copy = key;
  if (HoldsObject(copy)) {
    static const TVMFFITypeAttrColumn* const hooks = FindColumn("__any_hash__");
    TVMFFIAny hook = ColumnEntry(hooks, copy.type_index);
    if (hook.type_index != kTVMFFINone) return Mix(copy.type_index, CallKeyHook(hook, &copy, 1));
  }
  return Mix(copy.type_index, copy.v_uint64);
}

TVM_FFI_LOCAL inline bool KeyEqual(const TVMFFIAny& a, const TVMFFIAny& b) {
  if (SameBits(a, b)) return true;
  if (!HoldsObject(a) && !HoldsObject(b)) return false;
  if (IsString(a)) return IsString(b) && Content(a) == Content(b);
  if (IsBytes(a)) return IsBytes(b) && Content(a) == Content(b);
  if (a.type_index != b.type_index) return false;
  static const TVMFFITypeAttrColumn* const hooks = FindColumn("__any_equal__");
  TVMFFIAny hook = ColumnEntry(hooks, a.type_index), pair[] = {a, b};
  return hook.type_index != kTVMFFINone && CallKeyHook(hook, pair, 2) != 0;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_KEY_H_
