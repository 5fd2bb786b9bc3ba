// Raw values and handles: building, reading and counting them without C++ ownership.
#ifndef TVM_FFI_IMPL_VALUE_H_
#define TVM_FFI_IMPL_VALUE_H_

#include <tvm/ffi/base_detail.h>

#include <string_view>

namespace tvm::ffi::impl {

inline constexpr uint64_t kWeakOne = uint64_t{1} << 32;
inline constexpr uint64_t kSoleOwner = kWeakOne + 1;

// GCC 16 can know the payload of an int but not its type, and warns of the branch for an object.
#pragma GCC diagnostic push
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
inline void Retain(TVMFFIObject* object) noexcept {
  __atomic_fetch_add(&object->combined_ref_count, 1, __ATOMIC_RELAXED);
}
#pragma GCC diagnostic pop

inline void ReleaseWeak(TVMFFIObject* object) noexcept {
  if (__atomic_fetch_sub(&object->combined_ref_count, kWeakOne, __ATOMIC_ACQ_REL) == kWeakOne &&
      object->deleter != nullptr) {
    object->deleter(object, kTVMFFIObjectDeleterFlagBitMaskWeak);
  }
}

// Follows the release of the last strong reference; `before` is the count that it found.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline void Dispose(TVMFFIObject* object, uint64_t before) {
  if (object->deleter == nullptr) return;
  if (before == kSoleOwner) return object->deleter(object, kTVMFFIObjectDeleterFlagBitMaskBoth);
  object->deleter(object, kTVMFFIObjectDeleterFlagBitMaskStrong);
  ReleaseWeak(object);
}

inline void Release(TVMFFIObject* object) {
  uint64_t before = __atomic_fetch_sub(&object->combined_ref_count, 1, __ATOMIC_ACQ_REL);
  if (static_cast<uint32_t>(before) == 1) Dispose(object, before);
}

inline uint32_t StrongCount(const TVMFFIObject* object) noexcept {
  return static_cast<uint32_t>(__atomic_load_n(&object->combined_ref_count, __ATOMIC_RELAXED));
}

// True if the caller's reference is the only one, weak ones included, so writing is safe.
inline bool IsUnique(const TVMFFIObject* object) noexcept {
  return __atomic_load_n(&object->combined_ref_count, __ATOMIC_ACQUIRE) == kSoleOwner;
}

inline bool HoldsObject(const TVMFFIAny& value) noexcept {
  return value.type_index >= kTVMFFIStaticObjectBegin;
}

inline void Retain(const TVMFFIAny& value) noexcept {
  if (HoldsObject(value)) Retain(value.v_obj);
}

inline void Release(const TVMFFIAny& value) {
  if (HoldsObject(value)) Release(value.v_obj);
}

inline TVMFFIAny MakeValue(int32_t type_index, int64_t payload = 0) noexcept {
  return {type_index, {0}, {payload}};
}

inline TVMFFIAny PointerValue(int32_t type_index, const void* address) noexcept {
  return MakeValue(type_index, reinterpret_cast<intptr_t>(address));
}

// Null gives None. The count is not touched.
inline TVMFFIAny ObjectValue(const TVMFFIObject* object) noexcept {
  return PointerValue(object != nullptr ? object->type_index : kTVMFFINone, object);
}

inline bool SameBits(const TVMFFIAny& a, const TVMFFIAny& b) noexcept {
  return a.v_int64 == b.v_int64 && a.type_index == b.type_index && a.zero_padding == b.zero_padding;
}

inline bool IsString(const TVMFFIAny& value) noexcept {
  return value.type_index == kTVMFFISmallStr || value.type_index == kTVMFFIStr;
}

inline bool IsBytes(const TVMFFIAny& value) noexcept {
  return value.type_index == kTVMFFISmallBytes || value.type_index == kTVMFFIBytes;
}

inline std::string_view View(const TVMFFIByteArray& span) noexcept {
  return {span.data, span.size};
}

inline TVMFFIByteArray Span(std::string_view text) noexcept { return {text.data(), text.size()}; }

// The content of a string or bytes of either form. The small form lies inside `value` itself.
inline std::string_view Content(const TVMFFIAny& value) noexcept {
  if (HoldsObject(value)) return View(*TVMFFIBytesGetByteArrayPtr(value.v_obj));
  return View({value.v_bytes, value.small_str_len});
}

inline std::string_view TypeKey(int32_t type_index) noexcept {
  return View(TVMFFIGetTypeInfo(type_index)->type_key);
}

// Whether the type `index` is `base` or derives from it.
inline bool Derives(int32_t index, int32_t base) noexcept {
  if (index <= base) return index == base;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(index);
  int32_t depth = TVMFFIGetTypeInfo(base)->type_depth;
  return depth < type->type_depth && type->type_ancestors[depth]->type_index == base;
}

// A borrowed entry, or None. The size is read first, since it is published after the storage.
inline TVMFFIAny ColumnEntry(const TVMFFITypeAttrColumn* column, int32_t type_index) noexcept {
  if (column == nullptr) return {};
  int32_t size = __atomic_load_n(&column->size, __ATOMIC_ACQUIRE);
  int32_t at = type_index - column->begin_index;
  if (at < 0 || at >= size) return {};
  const TVMFFIAny& entry = __atomic_load_n(&column->data, __ATOMIC_ACQUIRE)[at];
  if (__atomic_load_n(&entry.type_index, __ATOMIC_ACQUIRE) == kTVMFFINone) return {};
  return entry;
}

inline const TVMFFITypeAttrColumn* FindColumn(std::string_view name) noexcept {
  TVMFFIByteArray span = Span(name);
  return TVMFFIGetTypeAttrColumn(&span);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_VALUE_H_
