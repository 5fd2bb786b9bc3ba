// Reads a reflected field, without touching a reference count where that is known to be right.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_FIELD_VALUE_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_FIELD_VALUE_H_

#include <tvm/ffi/impl/exception.h>

#include <atomic>
#include <cstring>

namespace tvm::ffi::impl {

// A field may have any storage, so only its getter can read it. But a getter that once returned
// the very handle or value lying in the field does nothing else, and is bypassed from then on.
// The result may thus be borrowed: foreign code can invalidate it.
class FieldValue {
 public:
  TVM_FFI_INLINE FieldValue(TVMFFIObject* object, const TVMFFIFieldInfo& field) {
    char* address = reinterpret_cast<char*>(object) + field.offset;
    std::atomic<uintptr_t>& known = plain_[Identity(field) * 11400714819323198485u >> 54];
    if (known.load(std::memory_order_relaxed) == Identity(field)) {
      value_ = Stored(address, field.size);
      return;
    }
    CheckStatus(field.getter(address, &value_));
    owned_ = HoldsObject(value_);
    if (owned_ && LiesAt(address, field.size))
      known.store(Identity(field), std::memory_order_relaxed);
  }
  FieldValue(const FieldValue&) = delete;
  ~FieldValue() {
    if (TVM_FFI_PREDICT_FALSE(owned_)) Release(value_.v_obj);
  }

  const TVMFFIAny& get() const { return value_; }

 private:
  static uintptr_t Identity(const TVMFFIFieldInfo& field) {
    return reinterpret_cast<uintptr_t>(field.getter) * 2 + (field.size == sizeof(TVMFFIAny));
  }

  static TVMFFIAny Stored(const char* address, int64_t size) {
    if (size == sizeof(TVMFFIAny)) return *reinterpret_cast<const TVMFFIAny*>(address);
    return ObjectValue(*reinterpret_cast<TVMFFIObject* const*>(address));
  }

  TVM_FFI_NO_INLINE bool LiesAt(const char* address, int64_t size) const {
    if (size == sizeof(TVMFFIAny)) return std::memcmp(address, &value_, sizeof(TVMFFIAny)) == 0;
    return size == sizeof(void*) && std::memcmp(address, &value_.v_obj, sizeof(void*)) == 0;
  }

  // A cache: a collision only costs a call. Libraries are never unloaded, so entries stay true.
  static inline std::atomic<uintptr_t> plain_[1024];

  TVMFFIAny value_{};
  bool owned_ = false;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_FIELD_VALUE_H_
