// Which fields of a type may be read in place.
//
// A field can have any storage, so in general only its getter can read it. A *value field* is an
// owning handle, which may be null, or an owned TVMFFIAny, as its size says, and its getter only
// reads that. A type's entry in the column is bytes, one for each word of the object, which are 1
// where such a field starts.
#ifndef TVM_FFI_REFLECTION_IMPL_VALUE_FIELDS_H_
#define TVM_FFI_REFLECTION_IMPL_VALUE_FIELDS_H_

#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/function.h>

namespace tvm::ffi::impl {

template <typename T>
inline constexpr bool kIsValueField =
    (kIsHandle<T> && sizeof(T) == sizeof(void*)) || std::is_same_v<T, Any> ||
    std::is_same_v<T, String> || std::is_same_v<T, Bytes>;
template <typename T>
inline constexpr bool kIsValueField<Optional<T>> = kIsHandle<T> || TypeTraits<T>::storage_enabled;
template <typename... Members>
inline constexpr bool kIsValueField<Variant<Members...>> = true;
template <typename Type>
inline constexpr bool kIsValueField<TypedFunction<Type>> = true;

inline constexpr const char* kValueFieldsColumn = "__ffi_value_fields__";

// For a field of an object of the type `type_index`. False for a type that does not say.
TVM_FFI_LOCAL inline bool IsValueField(const TVMFFITypeAttrColumn* column, int32_t type_index,
                                       const TVMFFIFieldInfo& field) noexcept {
  TVMFFIAny entry = ColumnEntry(column, type_index);
  if (!IsBytes(entry)) return false;
  size_t word = static_cast<size_t>(field.offset) / sizeof(void*);
  return word < Content(entry).size() && Content(entry)[word] == 1;
}

// Collects the value fields of a type, after those that its parent has registered so far.
class TVM_FFI_LOCAL ValueFields {
 public:
  TVM_FFI_OUTLINE explicit ValueFields(int32_t type_index) : type_index_(type_index) {
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
    if (type->type_depth == 0) return;
    int32_t parent = type->type_ancestors[type->type_depth - 1]->type_index;
    TVMFFIAny inherited = ColumnEntry(FindColumn(kValueFieldsColumn), parent);
    if (IsBytes(inherited)) words_ = Content(inherited);
  }

  TVM_FFI_OUTLINE void Add(int64_t offset) {
    if (offset < 0) return;  // in a base class that lies before the header
    size_t word = static_cast<size_t>(offset) / sizeof(void*);
    if (word >= words_.size()) words_.resize(word + 1);
    words_[word] = 1;
  }

  TVM_FFI_OUTLINE void Register() const {
    if (words_.empty()) return;
    TVMFFIByteArray name = Span(kValueFieldsColumn);
    CheckStatus(TVMFFITypeRegisterAttr(type_index_, &name, &Any(Bytes(words_)).raw()));
  }

 private:
  int32_t type_index_;
  std::string words_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_REFLECTION_IMPL_VALUE_FIELDS_H_
