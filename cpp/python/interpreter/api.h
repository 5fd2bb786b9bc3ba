// CPython and nanobind, and the one way in which this module reports a failure: it throws.
//
// `Guarded` (wrappers/slots.h) and nanobind turn what was thrown into a Python exception. The
// caller holds the GIL unless a comment says otherwise, and a raw `PyObject*` is borrowed.
#ifndef TVM_FFI_PYTHON_INTERPRETER_API_H_
#define TVM_FFI_PYTHON_INTERPRETER_API_H_

#define PY_SSIZE_T_CLEAN
#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <structmember.h>
#include <tvm/ffi/any.h>

#define HOT __attribute__((always_inline)) inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

namespace tvm::ffi::python {

namespace nb = nanobind;
using namespace nb::literals;

#ifdef Py_GIL_DISABLED
constexpr bool kHasGil = false;
#else
constexpr bool kHasGil = true;
#endif

// Throws the exception that is set, or a new one with a message as for PyErr_Format.
[[noreturn]] __attribute__((cold)) void ThrowPending();
[[noreturn]] __attribute__((cold)) void Throw(PyObject* cls, const char* format, ...);

// These take the result of a CPython function.
HOT void Check(bool succeeded) {
  if (UNLIKELY(!succeeded)) ThrowPending();
}
template <typename T>
HOT nb::object Steal(T* owned) {
  Check(owned != nullptr);
  return nb::steal(reinterpret_cast<PyObject*>(owned));
}

// Forgets the exception that is set, but throws one that asks the program to end, such as a
// KeyboardInterrupt. Nothing else in this module clears an exception.
void ClearUnlessInterrupt();

// Takes the exception that is set, with its traceback attached, and the reverse.
nb::object TakeException() noexcept;
void RestoreException(nb::object exception) noexcept;

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_API_H_
