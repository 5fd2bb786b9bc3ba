// Reads a reflected field, without touching a reference count where that is known to be right.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_FIELD_READER_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_FIELD_READER_H_

#include <tvm/ffi/any.h>

#include <atomic>
#include <cstring>

namespace tvm::ffi::impl {

// A field may have any storage, so only its getter can read it. But a getter that once returned
// the very handle or value lying in the field does nothing else, and can be bypassed from then on.
class FieldReader {
 public:
  explicit FieldReader(const TVMFFIFieldInfo& field) : field_(field) {}

  TVM_FFI_INLINE Any Get(const TVMFFIObject* object) const {
    Any value;
    CheckStatus(field_.getter(Address(object), value.slot()));
    if (TVM_FFI_PREDICT_FALSE(HoldsObject(value.raw())))
      Learn(field_, Address(object), value.raw());
    return value;
  }

  bool CanBorrow() const {
    bool is_scalar = static_cast<uint32_t>(field_.field_static_type_index) < kTVMFFIObject;
    return !is_scalar && Known(field_).load(std::memory_order_relaxed) == Identity(field_);
  }

  // Foreign code can invalidate the result.
  TVMFFIAny Borrow(const TVMFFIObject* object) const {
    if (field_.size == sizeof(TVMFFIAny)) return *static_cast<TVMFFIAny*>(Address(object));
    return ObjectValue(*static_cast<TVMFFIObject**>(Address(object)));
  }

 private:
  void* Address(const TVMFFIObject* object) const {
    return reinterpret_cast<char*>(const_cast<TVMFFIObject*>(object)) + field_.offset;
  }

  static uintptr_t Identity(const TVMFFIFieldInfo& field) {
    return reinterpret_cast<uintptr_t>(field.getter) ^ static_cast<uintptr_t>(field.size) << 48;
  }

  // A cache: a collision only costs a call. Libraries are never unloaded, so entries stay true.
  static std::atomic<uintptr_t>& Known(const TVMFFIFieldInfo& field) {
    static std::atomic<uintptr_t> getters[1024];
    return getters[Identity(field) * 11400714819323198485u >> 54];
  }

  TVM_FFI_NO_INLINE static void Learn(const TVMFFIFieldInfo& field, const void* address,
                                      const TVMFFIAny& value) {
    if ((field.size == sizeof value && std::memcmp(address, &value, sizeof value) == 0) ||
        (field.size == sizeof(void*) && std::memcmp(address, &value.v_obj, sizeof(void*)) == 0)) {
      Known(field).store(Identity(field), std::memory_order_relaxed);
    }
  }

  const TVMFFIFieldInfo& field_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_FIELD_READER_H_
