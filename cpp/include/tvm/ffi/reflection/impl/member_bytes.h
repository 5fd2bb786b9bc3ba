// Which bytes of a class its members occupy, so that the runtime can tell if all are reflected.
//
// A type's entry in the column has one of the letters below for each byte of the class.
#ifndef TVM_FFI_REFLECTION_IMPL_MEMBER_BYTES_H_
#define TVM_FFI_REFLECTION_IMPL_MEMBER_BYTES_H_

#include <tvm/ffi/function.h>

namespace tvm::ffi::impl {

inline constexpr const char* kMemberBytesColumn = "__ffi_member_bytes__";
inline constexpr char kHeaderByte = 'h', kMemberByte = 'm', kUnusedByte = '-';
inline constexpr char kMemberOrPadding = '?';

// `used` has a byte for each of the class, which is 0 for padding. It is null if that is not known.
TVM_FFI_OUTLINE void RegisterMemberBytes(int32_t type_index, const void* used, size_t size,
                                         size_t header, bool has_virtual_table) {
  std::string letters(size, kMemberOrPadding);
  for (size_t i = 0; used != nullptr && i < size; ++i) {
    letters[i] = static_cast<const char*>(used)[i] != 0 ? kMemberByte : kUnusedByte;
  }
  if (has_virtual_table) std::memset(letters.data(), kUnusedByte, sizeof(void*));
  std::memset(letters.data() + header, kHeaderByte, sizeof(TVMFFIObject));
  TVMFFIByteArray name = Span(kMemberBytesColumn);
  CheckStatus(TVMFFITypeRegisterAttr(type_index, &name, &Any(Bytes(letters)).raw()));
}

// The Itanium C++ ABI puts `next` in the padding that ends the class.
template <typename Class>
struct Followed {
  [[no_unique_address]] Class object;
  char next;
};

template <typename Class>
TVM_FFI_LOCAL inline void RegisterMemberBytes(int32_t type_index) {
  size_t header = HeaderOffset<Class>();
  constexpr bool kIsVirtual = std::is_polymorphic_v<Class>;
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
  if constexpr (sizeof(Class) <= 4096) {
    union Room {
      Room() {}
      ~Room() {}
      Class object;
    } room;
    std::memset(static_cast<void*>(&room), 0xFF, sizeof room);
    __builtin_clear_padding(&room);
    return RegisterMemberBytes(type_index, &room, sizeof room, header, kIsVirtual);
  }
#endif
  ptrdiff_t end;  // a pointer to a data member is its offset
  auto next = &Followed<Class>::next;
  std::memcpy(&end, &next, sizeof end);
  RegisterMemberBytes(type_index, nullptr, end, header, kIsVirtual);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_REFLECTION_IMPL_MEMBER_BYTES_H_
