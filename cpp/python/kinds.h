// How the instances of a Python class are converted. `_conversion.py` decides, once per class.
#ifndef TVM_FFI_PYTHON_KINDS_H_
#define TVM_FFI_PYTHON_KINDS_H_

#include <dlpack/dlpack.h>

#include "interpreter.h"

namespace tvm::ffi::python {

enum class Kind : uint8_t {
  kFailed,  // an exception is set
  kWrapper,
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
  kCallable,
  kOpaque,
  kExchange,  // the detail is a DLPackExchangeAPI
  kTorch,     // likewise
  kAdapted,   // the detail is a callable, or the name of a method, that gives a replacement
};

struct Conversion {
  Kind kind;
  uint8_t detail;  // an index into `conversion_details`
};
inline const void* conversion_details[256];

// Null unless the class has one.
inline const DLPackExchangeAPI* ExchangeTable(Conversion how) {
  if (how.kind != Kind::kExchange && how.kind != Kind::kTorch) return nullptr;
  return static_cast<const DLPackExchangeAPI*>(conversion_details[how.detail]);
}

// Keyed on the class's version tag, which CPython never reuses and replaces when the class changes.
// So the cache keeps no class alive and never goes stale. An entry is tag << 32 | detail << 8 |
// kind.
inline uint64_t conversion_cache[4096];

Conversion Classify(PyTypeObject* cls);

// kFailed, with no exception, if the class has not been met.
HOT Conversion CachedConversion(PyTypeObject* cls) {
  uint32_t tag = __atomic_load_n(&cls->tp_version_tag, __ATOMIC_RELAXED);
  uint64_t entry = __atomic_load_n(&conversion_cache[tag % 4096], __ATOMIC_ACQUIRE);
  if (UNLIKELY(entry >> 32 != tag)) return {};  // tag 0 matches only an entry that is all zero
  return {static_cast<Kind>(entry), static_cast<uint8_t>(entry >> 8)};
}

HOT Conversion ConversionOf(PyTypeObject* cls) {
  Conversion known = CachedConversion(cls);
  return LIKELY(known.kind != Kind::kFailed) ? known : Classify(cls);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_KINDS_H_
