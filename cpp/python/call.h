// Calls from Python: packs the arguments on the stack, lets go of the GIL, and calls.
#ifndef TVM_FFI_PYTHON_CALL_H_
#define TVM_FFI_PYTHON_CALL_H_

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

// Packs a value if that runs no Python code and asks nothing of the call's environment.
HOT bool PackDirectly(PyObject* value, TVMFFIAny* out) {
  PyTypeObject* cls = Py_TYPE(value);
  if (cls == &PyUnicode_Type) {
    return LIKELY(IsAscii(value)) && (LIKELY(CopyAscii(value, out)) || (PyErr_Clear(), false));
  }
  Kind kind = CachedConversion(cls).kind;
  if (UNLIKELY(kind != Kind::kWrapper) &&
      (kind != Kind::kContainer || reinterpret_cast<Container*>(value)->exchange != nullptr)) {
    return false;
  }
  TVMFFIObject* handle = AsWrapper(value)->TryLend();
  if (LIKELY(handle != nullptr)) *out = impl::PointerValue(handle->type_index, handle);
  return handle != nullptr;
}

HOT void UnpackDirectly(PyObject* const* args, const TVMFFIAny* values, uint32_t holding) {
  for (; holding != 0; holding &= holding - 1) {
    int i = __builtin_ctz(holding);
    if (!PyUnicode_CheckExact(args[i])) {
      AsWrapper(args[i])->EndLoan();
    } else if (impl::HoldsObject(values[i])) {
      DropText(values[i].v_obj);
    }
  }
}

// Numbers, ASCII strings and wrappers need no bookkeeping beyond one mask, which is most of why a
// call is close to the floor. Any other argument starts the call over in CallGenerally.
HOT bool Call(PyObject* function, bool release_gil, PyObject* const* args, size_t count,
              Outcome* outcome) {
  constexpr size_t kMostDirect = 32;
  TVMFFIAny values[kMostDirect];
  uint32_t holding = 0;
  size_t packed = 0;
  for (; packed < count && LIKELY(count <= kMostDirect); ++packed) {
    if (Converter::ConvertPlain(args[packed], values + packed)) continue;
    if (UNLIKELY(!PackDirectly(args[packed], values + packed))) break;
    holding |= uint32_t{1} << packed;
  }
  TVMFFIObject* callee = LIKELY(packed == count) ? AsWrapper(function)->TryLend() : nullptr;
  if (UNLIKELY(callee == nullptr || callee->type_index != kTVMFFIFunction)) {
    if (callee != nullptr) AsWrapper(function)->EndLoan();
    UnpackDirectly(args, values, holding);
    return CallGenerally(function, release_gil, args, count, outcome);
  }
  int status = Run(callee, release_gil, values, count, &outcome->value);
  AsWrapper(function)->EndLoan();
  UnpackDirectly(args, values, holding);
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
