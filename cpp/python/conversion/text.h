// Copies Python's str and bytes into native strings and bytes.
#ifndef TVM_FFI_PYTHON_CONVERSION_TEXT_H_
#define TVM_FFI_PYTHON_CONVERSION_TEXT_H_

#include <tvm/ffi/impl/lifetime.h>

#include <cstring>

#include "interpreter/state.h"

namespace tvm::ffi::python {

// Most strings are arguments that die with their call, so one block of each size is kept.
constexpr size_t kTextStep = 16, kSpareTexts = kHasGil ? std::size(state.spare.texts) : 0;

// `data` ends with a NUL, as each of CPython's buffers does.
HOT void CopyText(int32_t small_index, int32_t heap_index, const char* data, size_t size,
                  TVMFFIAny* out) {
  if (size < 8) {
    uint64_t packed = 0;
    for (size_t i = size; i-- > 0;) packed = packed << 8 | static_cast<unsigned char>(data[i]);
    *out = {small_index, {static_cast<uint32_t>(size)}, {static_cast<int64_t>(packed)}};
    return;
  }
  constexpr size_t kFixed = sizeof(TVMFFIObject) + sizeof(TVMFFIByteArray);
  size_t steps = size / kTextStep;
  TVMFFIObject* object =
      steps < kSpareTexts ? std::exchange(state.spare.texts[steps], nullptr) : nullptr;
  if (object == nullptr) {
    object = static_cast<TVMFFIObject*>(impl::Allocate(kFixed + (steps + 1) * kTextStep));
  }
  impl::InitHeader(object, heap_index, &impl::FreeObject);
  char* content = reinterpret_cast<char*>(object) + kFixed;
  if (steps == 1) {
    std::memcpy(content, data, kTextStep);
    std::memcpy(content + size + 1 - kTextStep, data + size + 1 - kTextStep, kTextStep);
  } else {
    std::memcpy(content, data, size + 1);
  }
  *TVMFFIBytesGetByteArrayPtr(object) = {content, size};
  *out = impl::PointerValue(heap_index, object);
}

// Releases an object that CopyText made.
HOT void DropText(TVMFFIObject* owned) {
  size_t steps = TVMFFIBytesGetByteArrayPtr(owned)->size / kTextStep;
  if (LIKELY(steps < kSpareTexts && state.spare.texts[steps] == nullptr && impl::IsUnique(owned))) {
    state.spare.texts[steps] = owned;
  } else {
    impl::Release(owned);
  }
}

HOT bool IsAscii(PyObject* text) { return PyUnicode_IS_COMPACT_ASCII(text); }

HOT void CopyAscii(PyObject* text, TVMFFIAny* out) {
  auto* head = reinterpret_cast<PyASCIIObject*>(text);
  CopyText(kTVMFFISmallStr, kTVMFFIStr, reinterpret_cast<char*>(head + 1), head->length, out);
}

HOT void ConvertStr(PyObject* text, TVMFFIAny* out) {
  if (LIKELY(IsAscii(text))) return CopyAscii(text, out);
  Py_ssize_t size;
  const char* data = PyUnicode_AsUTF8AndSize(text, &size);
  Check(data != nullptr);
  CopyText(kTVMFFISmallStr, kTVMFFIStr, data, size, out);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_TEXT_H_
