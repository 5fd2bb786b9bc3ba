// Copy, print, compare and hash any value by its content, as Python's dataclasses do.
//
// All follow reflected fields and accept cycles and any depth. A type changes what they do with
// the field flags `refl::repr`, `refl::compare` and `refl::hash`, or with the attributes below.
#ifndef TVM_FFI_EXTRA_DATACLASS_H_
#define TVM_FFI_EXTRA_DATACLASS_H_

#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/extra/base.h>
#include <tvm/ffi/reflection/accessor.h>

#include <ostream>

namespace tvm::ffi {

// What is shared in the original is shared in the copy. Strings, shapes and the members of enums
// are not copied; any other object without a copy constructor is a RuntimeError.
TVM_FFI_EXTRA_CXX_API Any DeepCopy(const Any& value);

// An object that contains itself is cut off with `...`.
TVM_FFI_EXTRA_CXX_API String ReprPrint(const Any& value);

// Values that are equal by RecursiveEq have the same hash.
TVM_FFI_EXTRA_CXX_API int64_t RecursiveHash(const Any& value);

// Values of different types are unequal, and all NaNs are equal.
TVM_FFI_EXTRA_CXX_API bool RecursiveEq(const Any& lhs, const Any& rhs);

// The first difference decides, and None comes first. Different types, NaNs and mappings that
// differ are a TypeError; a cycle is a ValueError.
TVM_FFI_EXTRA_CXX_API bool RecursiveLt(const Any& lhs, const Any& rhs);
TVM_FFI_EXTRA_CXX_API bool RecursiveLe(const Any& lhs, const Any& rhs);
TVM_FFI_EXTRA_CXX_API bool RecursiveGt(const Any& lhs, const Any& rhs);
TVM_FFI_EXTRA_CXX_API bool RecursiveGe(const Any& lhs, const Any& rhs);

inline std::ostream& operator<<(std::ostream& out, const Any& value) {
  return out << ReprPrint(value).view();
}

inline std::ostream& operator<<(std::ostream& out, const ObjectRef& value) {
  return out << Any(value);
}

template <typename... Members>
std::ostream& operator<<(std::ostream& out, const Variant<Members...>& value) {
  return out << Any(value);
}

template <typename T>
std::ostream& operator<<(std::ostream& out, const Optional<T>& value) {
  return out << Any(value);
}

// The last parameter of each hook does the same operation on a child.
namespace type_attr {

inline constexpr reflection::AttrKey<
    TypedFunction<String(const Object*, const TypedFunction<String(AnyView)>&)>>
    kRepr{"__ffi_repr__"};

inline constexpr reflection::AttrKey<
    TypedFunction<int64_t(const Object*, const TypedFunction<int64_t(AnyView)>&)>>
    kHash{"__ffi_hash__"};

inline constexpr reflection::AttrKey<
    TypedFunction<bool(const Object*, const Object*, const TypedFunction<bool(AnyView, AnyView)>&)>>
    kEq{"__ffi_eq__"};

// Returns a negative number, zero or a positive one.
inline constexpr reflection::AttrKey<TypedFunction<int32_t(
    const Object*, const Object*, const TypedFunction<int32_t(AnyView, AnyView)>&)>>
    kCompare{"__ffi_compare__"};

}  // namespace type_attr
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_DATACLASS_H_
