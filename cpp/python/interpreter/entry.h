// The one way in which native code enters Python.
#ifndef TVM_FFI_PYTHON_INTERPRETER_ENTRY_H_
#define TVM_FFI_PYTHON_INTERPRETER_ENTRY_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

inline bool HoldsGil(PyThreadState* own) {
#if PY_VERSION_HEX >= 0x030D0000
  return own != nullptr && own == PyThreadState_GetUnchecked();
#else
  return own != nullptr && own == _PyThreadState_UncheckedGet();
#endif
}

// Holds the GIL for a scope, on any thread and whether or not that has it already. An exception
// that is on its way, as when a destructor runs, is set aside until the scope ends.
// A thread that CPython ends inside the scope sleeps for good: see thread_exit.cc.
class InterpreterScope {
 public:
  HOT InterpreterScope() noexcept : own_(PyGILState_GetThisThreadState()) {
    if (HoldsGil(own_)) {
      entered_ = kHeldAlready;
    } else if (LIKELY(own_ != nullptr)) {
      PyEval_RestoreThread(own_);
      entered_ = kRestored;
    } else {
      entered_ = Py_IsInitialized() ? (PyGILState_Ensure(), kNewThread) : kRefused;
      return;
    }
    if (UNLIKELY(PyErr_Occurred())) pending_ = TakeException().release();
  }
  InterpreterScope(const InterpreterScope&) = delete;
  HOT ~InterpreterScope() {
    if (UNLIKELY(pending_)) RestoreException(nb::steal(pending_));
    if (entered_ == kRestored) PyEval_SaveThread();
    if (UNLIKELY(entered_ == kNewThread)) PyGILState_Release(PyGILState_UNLOCKED);
  }

  // False if the interpreter is gone, or is going and has never seen this thread.
  explicit operator bool() const { return entered_ != kRefused; }
  bool unwinding() const { return pending_.is_valid(); }

 private:
  PyThreadState* own_;
  enum { kRefused, kHeldAlready, kRestored, kNewThread } entered_;
  nb::handle pending_;
};

// Releases a reference from any thread. Once the interpreter finalises, other threads leak it.
void DropFromAnyThread(PyObject* object) noexcept;

// Runs a foreign deleter. One made with ctypes would lose an exception that is on its way.
void RunDeleter(void (*release)(void*), void* owner) noexcept;

// Makes TVMFFIEnvCheckSignals run Python's signal handlers.
void OfferSignalChecks();

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_ENTRY_H_
