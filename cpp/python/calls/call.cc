#include "calls/call.h"

#include "calls/arguments.h"

namespace tvm::ffi::python {

bool CallGenerally(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome) {
  Loan callee(function, kTVMFFIFunction);
  Arguments packed(count);
  packed.Pack(args, count);
  outcome->exchange = packed.exchange;
  return packed.Call(function, callee.get(), &outcome->value);
}

nb::object ConvertedArguments(PyObject* function, PyObject* const* args, size_t count) {
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) return {};
  nb::object error = TakeException();
  nb::list given;
  for (size_t i = 0; i < count; ++i) given.append(nb::handle(args[i]));
  nb::object converted = state.hooks.after_call(nb::handle(function), nb::tuple(given), error);
  if (!converted.is_none()) return nb::tuple(converted);
  RestoreException(error);
  return {};
}

TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(function, args, count, &outcome))) {
    return CallConverted<CallForObject>(function, args, count);
  }
  if (LIKELY(impl::HoldsObject(outcome.value))) return outcome.value.v_obj;
  Throw(PyExc_TypeError, "A constructor must return an object, not `%s`",
        impl::TypeKey(outcome.value.type_index).data());
}

}  // namespace tvm::ffi::python
