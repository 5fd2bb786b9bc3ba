// Calls from Python: packs the arguments on the stack, lets go of the GIL, and calls.
#ifndef TVM_FFI_PYTHON_CALLS_CALL_H_
#define TVM_FFI_PYTHON_CALLS_CALL_H_

#include "calls/run.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {

struct Outcome {
  TVMFFIAny value{};                            // owned
  const DLPackExchangeAPI* exchange = nullptr;  // what to convert its tensors with
};

// As Call, for any arguments.
bool CallGenerally(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome);

// What a call holds, as masks of its arguments.
struct Holdings {
  PyObject* const* args;
  TVMFFIAny* values;
  uint32_t loans = 0, texts = 0, callbacks = 0;

  // Packs an argument if that runs no Python code and asks nothing of the call's environment.
  HOT bool Pack(size_t at) {
    PyObject* value = args[at];
    if (Converter::ConvertPlain(value, values + at)) return true;
    uint32_t bit = uint32_t{1} << at;
    if (PyUnicode_CheckExact(value)) {
      if (UNLIKELY(!IsAscii(value))) return false;
      CopyAscii(value, values + at);
      if (impl::HoldsObject(values[at])) texts |= bit;
    } else if (LendDirectly(value, CachedConversion(Py_TYPE(value)).kind, values + at)) {
      loans |= bit;
    } else {
      if (!PyFunction_Check(value)) return false;
      values[at] = impl::PointerValue(kTVMFFIFunction, NewCallback(value, nullptr));
      callbacks |= bit;
    }
    return true;
  }

  HOT ~Holdings() {
    for (; loans != 0; loans &= loans - 1) AsWrapper(args[__builtin_ctz(loans)])->EndLoan();
    for (; texts != 0; texts &= texts - 1) DropText(values[__builtin_ctz(texts)].v_obj);
    for (; callbacks != 0; callbacks &= callbacks - 1) {
      DropCallback(values[__builtin_ctz(callbacks)].v_obj);
    }
  }
};

// The caller keeps the arguments alive. If the function itself fails, nothing is thrown: the
// result is false and the exception is set, for a slot to return.
//
// Numbers, ASCII strings, wrappers and plain functions need no bookkeeping beyond a few registers.
// Any other argument starts the call over in CallGenerally.
HOT bool Call(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome) {
  constexpr size_t kMostDirect = 32;
  if (LIKELY(count <= kMostDirect)) {
    TVMFFIAny values[kMostDirect];
    Holdings holdings{args, values};
    size_t packed = 0;
    while (packed < count && LIKELY(holdings.Pack(packed))) ++packed;
    if (LIKELY(packed == count)) {
      Loan callee(function, kTVMFFIFunction);
      return Succeeded(Run(function, callee.get(), values, count, &outcome->value));
    }
  }
  return CallGenerally(function, args, count, outcome);
}

// After a call that failed: the arguments as their parameters' schemas ask for them, such as a
// string for a path. Null, with the exception still set, if there is nothing to convert.
nb::object ConvertedArguments(PyObject* function, PyObject* const* args, size_t count);

// Makes the call again with those, or lets the failure stand.
template <auto kCall>
__attribute__((cold, noinline)) auto CallConverted(PyObject* function, PyObject* const* args,
                                                   size_t count)
    -> decltype(kCall(function, args, count)) {
  nb::object converted = ConvertedArguments(function, args, count);
  if (!converted) return {};
  return kCall(function, &PyTuple_GET_ITEM(converted.ptr(), 0), PyTuple_GET_SIZE(converted.ptr()));
}

// Calls a Function that must return an object, and gives the owned handle, or null as Call fails.
TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_CALL_H_
