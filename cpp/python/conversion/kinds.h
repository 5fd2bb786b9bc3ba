// How the instances of a Python class are converted. `_conversion/routes.py` decides, once a class.
#ifndef TVM_FFI_PYTHON_CONVERSION_KINDS_H_
#define TVM_FFI_PYTHON_CONVERSION_KINDS_H_

#include <dlpack/dlpack.h>

#include "interpreter/state.h"

namespace tvm::ffi::python {

enum class Kind : uint8_t {
  kUnknown,
  kWrapper,
  kIndexed,  // a wrapper with `__index__`
  kContainer,
  kDevice,
  kDataType,
  kInt,
  kFloat,
  kStr,
  kBytes,
  kByteArray,
  kList,
  kTuple,
  kDict,
  kException,
  kDType,
  kShape,
  kMoved,
  kPointer,
  kNumpy,
  kDLPack,
  kImmutable,  // likewise, but never to be written
  kCallable,
  kOpaque,
  kExchange,       // the detail is a DLPackExchangeAPI
  kTorch,          // likewise
  kTorchSubclass,  // likewise, for a class with a `__torch_function__`
  kOldTorch,       // likewise or null, for a class that the adapter must leave alone
  kCupy,           // the detail is `cupy.cuda.get_current_stream`
  kAdapted,        // the detail is a callable, or the name of a method, that gives a replacement
};

struct Conversion {
  Kind kind;
  uint8_t detail;  // an index into `state.conversion_details`, whose first entry stays null

  bool is_torch() const { return kind >= Kind::kTorch && kind <= Kind::kOldTorch; }

  // Null unless the class has one.
  const DLPackExchangeAPI* exchange_table() const {
    if (kind != Kind::kExchange && !is_torch()) return nullptr;
    return static_cast<const DLPackExchangeAPI*>(state.conversion_details[detail]);
  }
  PyObject* adapter() const {
    return static_cast<PyObject*>(const_cast<void*>(state.conversion_details[detail]));
  }
};

// Python 3.10 counts its tags from the start again after `sys._clear_type_cache()`, or when they
// run out. All classes then lose theirs, which shows on a class that is kept for the purpose.
HOT bool TagsWereReset() {
  return PY_VERSION_HEX < 0x030B0000 && state.tag_witness->tp_version_tag != state.witness_tag;
}

// The cache is keyed on the class's version tag, which CPython replaces when the class changes. So
// it keeps no class alive and never goes stale. An entry is tag << 32 | detail << 8 | kind.
HOT Conversion CachedConversion(PyTypeObject* cls) {
  uint32_t tag = LoadShared(cls->tp_version_tag);
  uint64_t entry = LoadShared(state.conversions[tag % std::size(state.conversions)]);
  // Tag 0 matches only an entry that is all zero.
  if (UNLIKELY(entry >> 32 != tag || TagsWereReset())) return {};
  return {static_cast<Kind>(entry), static_cast<uint8_t>(entry >> 8)};
}

Conversion Classify(PyTypeObject* cls);

HOT Conversion ConversionOf(PyTypeObject* cls) {
  Conversion known = CachedConversion(cls);
  return LIKELY(known.kind != Kind::kUnknown) ? known : Classify(cls);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_KINDS_H_
