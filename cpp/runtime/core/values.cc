// Reference counts, and the values that wrap plain data: strings, bytes, big integers, pointers.
#include <tvm/ffi/object.h>

#include <cstring>

#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

// A header, then `size` bytes for the caller to fill.
TVMFFIObject* NewPlainObject(int32_t type_index, size_t fixed, size_t size) {
  auto* object = static_cast<TVMFFIObject*>(
      impl::Allocate(impl::SizeWithItems(sizeof(TVMFFIObject) + fixed, size, 1)));
  impl::InitHeader(object, type_index, &impl::FreeObject);
  return object;
}

int FromContent(const TVMFFIByteArray content, int32_t small_index, int32_t heap_index,
                TVMFFIAny* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (content.size < sizeof out->v_bytes) {
    TVMFFIAny small = impl::MakeValue(small_index);
    small.small_str_len = static_cast<uint32_t>(content.size);
    for (size_t i = content.size; i-- > 0;) {
      small.v_uint64 = small.v_uint64 << 8 | static_cast<unsigned char>(content.data[i]);
    }
    *out = small;
    return 0;
  }
  TVMFFIObject* object = NewPlainObject(heap_index, sizeof content + 1, content.size);
  TVMFFIByteArray* cell = TVMFFIBytesGetByteArrayPtr(object);
  auto* copy = static_cast<char*>(std::memcpy(cell + 1, content.data, content.size));
  copy[content.size] = '\0';
  *cell = {copy, content.size};
  *out = impl::ObjectValue(object);
  TVM_FFI_SAFE_CALL_END();
}

struct OpaqueObj : Object, TVMFFIOpaqueObjectCell {
  OpaqueObj(void* pointer, void (*release)(void*))
      : TVMFFIOpaqueObjectCell{pointer}, release_(release) {}
  ~OpaqueObj() {
    if (release_ != nullptr) release_(handle);
  }
  static int32_t RuntimeTypeIndex() { return kTVMFFIOpaquePyObject; }

  void (*release_)(void*);
};

}  // namespace

TVM_FFI_C_EXPORT void TVMFFIGetVersion(TVMFFIVersion* out) {
  *out = {TVM_FFI_VERSION_MAJOR, TVM_FFI_VERSION_MINOR, TVM_FFI_VERSION_PATCH};
}

TVM_FFI_C_EXPORT int TVMFFIObjectIncRef(TVMFFIObjectHandle object) {
  if (object != nullptr) impl::Retain(static_cast<TVMFFIObject*>(object));
  return 0;
}

TVM_FFI_C_EXPORT int TVMFFIObjectDecRef(TVMFFIObjectHandle object) {
  if (object != nullptr) impl::Release(static_cast<TVMFFIObject*>(object));
  return 0;
}

TVM_FFI_C_EXPORT int TVMFFIObjectCreateOpaque(void* pointer, int32_t type_index,
                                              void (*release)(void*), TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (type_index != kTVMFFIOpaquePyObject) {
    impl::Throw("RuntimeError",
                {"An opaque object must have the type index kTVMFFIOpaquePyObject, not ",
                 impl::Decimal(type_index)});
  }
  *out = impl::Detach(make_object<OpaqueObj>(pointer, release));
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFIAnyViewToOwnedAny(const TVMFFIAny* argument, TVMFFIAny* out) {
  switch (argument->type_index) {
    case kTVMFFIRawStr:
      return FromContent(impl::Span(argument->v_c_str), kTVMFFISmallStr, kTVMFFIStr, out);
    case kTVMFFIByteArrayPtr:
      return TVMFFIBytesFromByteArray(static_cast<const TVMFFIByteArray*>(argument->v_ptr), out);
    case kTVMFFIObjectRValueRef:
      *out =
          impl::ObjectValue(std::exchange(*static_cast<TVMFFIObject**>(argument->v_ptr), nullptr));
      return 0;
    default:
      impl::Retain(*out = *argument);
      return 0;
  }
}

TVM_FFI_C_EXPORT int TVMFFIStringFromByteArray(const TVMFFIByteArray* text, TVMFFIAny* out) {
  return FromContent(*text, kTVMFFISmallStr, kTVMFFIStr, out);
}

TVM_FFI_C_EXPORT int TVMFFIBytesFromByteArray(const TVMFFIByteArray* content, TVMFFIAny* out) {
  return FromContent(*content, kTVMFFISmallBytes, kTVMFFIBytes, out);
}

TVM_FFI_C_EXPORT int TVMFFIBigIntFromByteArray(const TVMFFIByteArray* words, TVMFFIAny* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (words->size % 8 != 0) {
    impl::Throw("ValueError", {"A BigInt is made of 8-byte words, but got ",
                               impl::Decimal(words->size), " bytes"});
  }
  auto word = [&](uint64_t index) {
    int64_t value;
    std::memcpy(&value, words->data + index * 8, 8);
    return value;
  };
  uint64_t count = words->size / 8;
  while (count > 1 && word(count - 1) == word(count - 2) >> 63) --count;
  if (count < 2) {
    *out = impl::MakeValue(kTVMFFIInt, count == 0 ? 0 : word(0));
    return 0;
  }
  TVMFFIObject* object = NewPlainObject(kTVMFFIBigInt, sizeof count, count * 8);
  auto* cell = reinterpret_cast<uint64_t*>(object + 1);
  *cell = count;
  std::memcpy(cell + 1, words->data, count * 8);
  *out = impl::ObjectValue(object);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT TVMFFIByteArray TVMFFIBigIntGetContentByteArray(const TVMFFIAny* number) {
  if (number->type_index != kTVMFFIBigInt) return {number->v_bytes, sizeof number->v_bytes};
  const uint64_t* cell = impl::BigIntCell(number);
  return {reinterpret_cast<const char*>(cell + 1), *cell * 8};
}

}  // namespace tvm::ffi::runtime
