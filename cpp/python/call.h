// Calls from Python: packs the arguments on the stack, lets go of the GIL, and calls.
#ifndef TVM_FFI_PYTHON_CALL_H_
#define TVM_FFI_PYTHON_CALL_H_

#include "callback.h"
#include "error.h"
#include "to_native.h"

namespace tvm::ffi::python {

struct FunctionObject : Wrapper {
  vectorcallfunc vectorcall;  // also records `release_gil`; null until the first call
  PyObject* dict;
  PyObject* parameters;  // see Keywords; null until the first call with a keyword
};

inline PyTypeObject *function_type, *method_type, *constructor_type;

inline FunctionObject* AsFunction(PyObject* object) {
  return reinterpret_cast<FunctionObject*>(object);
}

HOT int Run(TVMFFIObject* function, bool release_gil, const TVMFFIAny* args, size_t count,
            TVMFFIAny* result) {
  TVMFFISafeCallType call = TVMFFIFunctionGetCellPtr(function)->safe_call;
  if (!release_gil) {
    Lock lock;
    return call(function, args, static_cast<int32_t>(count), result);
  }
  PyThreadState* own = PyEval_SaveThread();
  int status = call(function, args, static_cast<int32_t>(count), result);
  ParkIfEnded([&] { PyEval_RestoreThread(own); });
  return status;
}

struct Outcome {
  TVMFFIAny value{};                            // owned
  const DLPackExchangeAPI* exchange = nullptr;  // what to convert its tensors with
};

// Takes any arguments. The caller keeps them alive.
bool CallGenerally(PyObject* function, bool release_gil, PyObject* const* args, size_t count,
                   Outcome* outcome);

HOT bool LendDirectly(PyObject* value, Kind kind, TVMFFIAny* out) {
  if (UNLIKELY(kind != Kind::kWrapper) &&
      (kind != Kind::kContainer || reinterpret_cast<Container*>(value)->exchange != nullptr)) {
    return false;
  }
  TVMFFIObject* handle = AsWrapper(value)->TryLend();
  if (LIKELY(handle != nullptr)) *out = impl::PointerValue(handle->type_index, handle);
  return handle != nullptr;
}

// What a call holds, as masks of its arguments.
struct Holdings {
  uint32_t loans = 0, texts = 0, callbacks = 0;

  // Packs a value if that runs no Python code and asks nothing of the call's environment.
  HOT bool Pack(PyObject* value, uint32_t bit, TVMFFIAny* out) {
    if (PyUnicode_CheckExact(value)) {
      if (UNLIKELY(!IsAscii(value) || !CopyAscii(value, out))) return PyErr_Clear(), false;
      if (impl::HoldsObject(*out)) texts |= bit;
    } else if (LendDirectly(value, CachedConversion(Py_TYPE(value)).kind, out)) {
      loans |= bit;
    } else {
      TVMFFIObject* callback = PyFunction_Check(value) ? NewCallback(value, nullptr) : nullptr;
      if (callback == nullptr) return PyErr_Clear(), false;
      *out = impl::PointerValue(kTVMFFIFunction, callback);
      callbacks |= bit;
    }
    return true;
  }

  HOT void Release(PyObject* const* args, const TVMFFIAny* values) {
    for (; loans != 0; loans &= loans - 1) AsWrapper(args[__builtin_ctz(loans)])->EndLoan();
    for (; texts != 0; texts &= texts - 1) DropText(values[__builtin_ctz(texts)].v_obj);
    for (; callbacks != 0; callbacks &= callbacks - 1) {
      DropCallback(values[__builtin_ctz(callbacks)].v_obj);
    }
  }
};

// Numbers, ASCII strings, wrappers and plain functions need no bookkeeping beyond a few registers.
// Any other argument starts the call over in CallGenerally.
HOT bool Call(PyObject* function, bool release_gil, PyObject* const* args, size_t count,
              Outcome* outcome) {
  constexpr size_t kMostDirect = 32;
  TVMFFIAny values[kMostDirect];
  Holdings holdings;
  size_t packed = 0;
  for (; packed < count && LIKELY(count <= kMostDirect); ++packed) {
    if (Converter::ConvertPlain(args[packed], values + packed)) continue;
    if (UNLIKELY(!holdings.Pack(args[packed], uint32_t{1} << packed, values + packed))) break;
  }
  TVMFFIObject* callee = LIKELY(packed == count) ? AsWrapper(function)->TryLend() : nullptr;
  if (UNLIKELY(callee == nullptr || callee->type_index != kTVMFFIFunction)) {
    if (callee != nullptr) AsWrapper(function)->EndLoan();
    holdings.Release(args, values);
    return CallGenerally(function, release_gil, args, count, outcome);
  }
  int status = Run(callee, release_gil, values, count, &outcome->value);
  AsWrapper(function)->EndLoan();
  holdings.Release(args, values);
  return Succeeded(status);
}

bool ReleasesGil(PyObject* function);

// Calls a Function that must return an object, and gives the owned handle.
TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count);

// An instance of Function, or of a class derived from it, that consumes the reference.
PyObject* NewFunction(PyTypeObject* cls, TVMFFIObject* owned);
// Records where a function's signature and doc come from, and applies its `keep_gil` mark.
bool Label(PyObject* function, PyObject* name, PyObject* metadata, PyObject* doc);

bool InitFunctions(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALL_H_
