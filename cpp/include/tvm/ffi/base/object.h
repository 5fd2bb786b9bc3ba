// Object, the base of everything that is reference-counted, and the macros that declare a subclass.
#ifndef TVM_FFI_BASE_OBJECT_H_
#define TVM_FFI_BASE_OBJECT_H_

#include <tvm/ffi/impl/text.h>
#include <tvm/ffi/impl/value.h>

#include <string>

namespace tvm::ffi {

using TypeIndex = TVMFFITypeIndex;
using TypeInfo = TVMFFITypeInfo;

// Asks for an empty reference or a blank object, which the caller promises to fill.
struct UnsafeInit {};

struct StaticTypeKey {
#define TVM_FFI_KEY_(Name, key) static constexpr const char* kTVMFFI##Name = key;
  TVM_FFI_KEY_(Any, "Any")
  TVM_FFI_KEY_(None, "None")
  TVM_FFI_KEY_(Int, "int")
  TVM_FFI_KEY_(Bool, "bool")
  TVM_FFI_KEY_(Float, "float")
  TVM_FFI_KEY_(OpaquePtr, "void*")
  TVM_FFI_KEY_(DataType, "DataType")
  TVM_FFI_KEY_(Device, "Device")
  TVM_FFI_KEY_(DLTensorPtr, "DLTensor*")
  TVM_FFI_KEY_(RawStr, "const char*")
  TVM_FFI_KEY_(ByteArrayPtr, "TVMFFIByteArray*")
  TVM_FFI_KEY_(ObjectRValueRef, "ObjectRValueRef")
  TVM_FFI_KEY_(SmallStr, "ffi.SmallStr")
  TVM_FFI_KEY_(SmallBytes, "ffi.SmallBytes")
  TVM_FFI_KEY_(Unchanged, "ffi.Unchanged")
  TVM_FFI_KEY_(Object, "ffi.Object")
  TVM_FFI_KEY_(Str, "ffi.String")
  TVM_FFI_KEY_(Bytes, "ffi.Bytes")
  TVM_FFI_KEY_(Error, "ffi.Error")
  TVM_FFI_KEY_(Function, "ffi.Function")
  TVM_FFI_KEY_(Shape, "ffi.Shape")
  TVM_FFI_KEY_(Tensor, "ffi.Tensor")
  TVM_FFI_KEY_(Array, "ffi.Array")
  TVM_FFI_KEY_(Map, "ffi.Map")
  TVM_FFI_KEY_(Module, "ffi.Module")
  TVM_FFI_KEY_(OpaquePyObject, "ffi.OpaquePyObject")
  TVM_FFI_KEY_(List, "ffi.List")
  TVM_FFI_KEY_(Dict, "ffi.Dict")
  TVM_FFI_KEY_(VisitInterrupt, "ffi.VisitInterrupt")
  TVM_FFI_KEY_(BigInt, "ffi.BigInt")
#undef TVM_FFI_KEY_
};

TVM_FFI_OUTLINE std::string TypeIndexToTypeKey(int32_t index) {
  return std::string(impl::TypeKey(index));
}

class Object;

namespace impl {

// Whether an object of type `index` is a T. The table is the last resort.
template <typename T>
inline bool IsInstance(int32_t index) {
  if constexpr (std::is_same_v<std::remove_cv_t<T>, Object>) {
    return index >= kTVMFFIStaticObjectBegin;
  } else {
    int32_t base = T::RuntimeTypeIndex();
    if constexpr (T::_type_final) return index == base;
    if (static_cast<uint32_t>(index - base) <= static_cast<uint32_t>(T::_type_child_slots)) {
      return true;
    }
    return T::_type_child_slots_can_overflow && Derives(index, base);
  }
}

TVM_FFI_OUTLINE int32_t RegisterType(const char* key, int32_t fixed_index, int32_t depth,
                                     int32_t child_slots, bool may_overflow, int32_t (*parent)()) {
  TVMFFIByteArray span = Span(key);
  return TVMFFITypeGetOrAllocIndex(&span, fixed_index, depth, child_slots, may_overflow, parent());
}

// Local, so that classes of one name in two libraries do not share the remembered index.
template <typename Class, typename... Facts>
TVM_FFI_LOCAL inline int32_t IndexOf(Facts... facts) {
  static const int32_t index = RegisterType(facts...);
  return index;
}

}  // namespace impl

// Create instances with make_object. A subclass may redefine the `_type_` constants.
class Object {
 public:
  Object() = default;
  // The header belongs to the allocation, so copying the contents leaves it alone.
  Object(const Object&) noexcept {}
  Object& operator=(const Object&) noexcept { return *this; }

  template <typename T>
  bool IsInstance() const {
    return impl::IsInstance<T>(header_.type_index);
  }
  int32_t type_index() const { return header_.type_index; }
  std::string GetTypeKey() const { return TypeIndexToTypeKey(type_index()); }
  uint64_t GetTypeKeyHash() const { return TVMFFIGetTypeInfo(type_index())->type_key_hash; }
  static std::string TypeIndex2Key(int32_t index) { return TypeIndexToTypeKey(index); }
  bool unique() const { return impl::IsUnique(&header_); }
  uint64_t use_count() const { return impl::StrongCount(&header_); }

  static constexpr const char* _type_key = StaticTypeKey::kTVMFFIObject;
  static constexpr int32_t _type_index = kTVMFFIObject;
  static constexpr int32_t _type_depth = 0;
  static constexpr bool _type_final = false;
  // References give non-const access, and fields may be registered as writable.
  static constexpr bool _type_mutable = false;
  // Indices reserved for descendants, which makes the instance test for them a range check.
  static constexpr uint32_t _type_child_slots = 0;
  static constexpr bool _type_child_slots_can_overflow = true;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindUnsupported;
  static constexpr bool _type_s_eq_hash_subclass_kind_fixed = false;

  static int32_t RuntimeTypeIndex() { return _type_index; }
  static int32_t _GetOrAllocRuntimeTypeIndex() { return _type_index; }

 protected:
  TVMFFIObject header_{};
};

template <typename T>
inline constexpr bool is_object_subclass_v = std::is_base_of_v<Object, T>;

namespace impl {

inline TVMFFIObject* Header(const Object* object) noexcept {
  return reinterpret_cast<TVMFFIObject*>(const_cast<Object*>(object));
}

template <typename T = Object>
inline T* FromHeader(const void* handle) noexcept {
  return static_cast<T*>(static_cast<Object*>(const_cast<void*>(handle)));
}

// Where the header lies in a T: not at 0 if T has virtual functions or an earlier base.
template <typename T>
inline ptrdiff_t HeaderOffset() noexcept {
  constexpr intptr_t kAnywhere = 1 << 16;
  const Object* base = reinterpret_cast<const T*>(kAnywhere);
  return reinterpret_cast<intptr_t>(base) - kAnywhere;
}

}  // namespace impl
}  // namespace tvm::ffi

// The constants are read here, within the class, since they need not be public.
#define TVM_FFI_IMPL_RETURN_INDEX(Class, Parent, fixed_index)                      \
  static_assert(!Parent::_type_final, "the parent type is final");                 \
  static_assert(!Parent::_type_s_eq_hash_subclass_kind_fixed ||                    \
                    Class::_type_s_eq_hash_kind == Parent::_type_s_eq_hash_kind,   \
                "the parent type fixes the structural kind of its subclasses");    \
  return ::tvm::ffi::impl::IndexOf<Class>(                                         \
      Class::_type_key, fixed_index, Class::_type_depth, Class::_type_child_slots, \
      Class::_type_child_slots_can_overflow, &Parent::_GetOrAllocRuntimeTypeIndex)

// For a class that sets `_type_index` itself.
#define TVM_FFI_DECLARE_OBJECT_INFO_STATIC(key, Class, Parent)     \
  static constexpr const char* _type_key = key;                    \
  static constexpr int32_t _type_depth = Parent::_type_depth + 1;  \
  static int32_t RuntimeTypeIndex() { return Class::_type_index; } \
  TVM_FFI_INLINE static int32_t _GetOrAllocRuntimeTypeIndex() {    \
    TVM_FFI_IMPL_RETURN_INDEX(Class, Parent, Class::_type_index);  \
  }

#define TVM_FFI_IMPL_DYNAMIC_INDEX(depth, ...)                      \
  [[maybe_unused]] static constexpr int32_t _type_depth = depth;    \
  TVM_FFI_INLINE static int32_t RuntimeTypeIndex() { __VA_ARGS__; } \
  TVM_FFI_INLINE static int32_t _GetOrAllocRuntimeTypeIndex() { return RuntimeTypeIndex(); }

// For a class that sets `_type_key` itself. The type is registered when its library is loaded.
#define TVM_FFI_DECLARE_OBJECT_INFO_PREDEFINED_TYPE_KEY(Class, Parent)     \
  TVM_FFI_IMPL_DYNAMIC_INDEX(Parent::_type_depth + 1,                      \
                             TVM_FFI_IMPL_RETURN_INDEX(Class, Parent, -1)) \
  [[maybe_unused]] static inline int32_t _type_index = RuntimeTypeIndex()

#define TVM_FFI_DECLARE_OBJECT_INFO(key, Class, Parent) \
  static constexpr const char* _type_key = key;         \
  TVM_FFI_DECLARE_OBJECT_INFO_PREDEFINED_TYPE_KEY(Class, Parent)

#define TVM_FFI_DECLARE_OBJECT_INFO_FINAL(key, Class, Parent)       \
  [[maybe_unused]] static constexpr bool _type_final = true;        \
  [[maybe_unused]] static constexpr uint32_t _type_child_slots = 0; \
  TVM_FFI_DECLARE_OBJECT_INFO(key, Class, Parent)

// For a class that mirrors a type which someone else registers.
#define TVM_FFI_DECLARE_OBJECT_INFO_LOOKUP(key, depth) \
  static constexpr const char* _type_key = key;        \
  TVM_FFI_IMPL_DYNAMIC_INDEX(depth, return ::tvm::ffi::impl::LookUpIndex([] { return _type_key; }))

// Like TVM_FFI_DECLARE_OBJECT_INFO, but registered at first use: a library that includes the header
// of a built-in type and never touches it then carries no code for it.
#define TVM_FFI_IMPL_DECLARE_BUILTIN(key, Class, Parent) \
  static constexpr const char* _type_key = key;          \
  TVM_FFI_IMPL_DYNAMIC_INDEX(Parent::_type_depth + 1, TVM_FFI_IMPL_RETURN_INDEX(Class, Parent, -1))

#endif  // TVM_FFI_BASE_OBJECT_H_
