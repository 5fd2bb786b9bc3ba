#include "interpreter/entry.h"

#include <tvm/ffi/extra/c_env_api.h>

namespace tvm::ffi::python {
namespace {

// What a handler raises stays set, for the call from Python to find when it returns.
int CheckSignals() noexcept {
  if (PyGILState_GetThisThreadState() == nullptr) return 0;  // not the main thread
  InterpreterScope python;
  return python && !python.unwinding() ? PyErr_CheckSignals() : 0;
}

}  // namespace

void DropFromAnyThread(PyObject* object) noexcept {
  bool held = HoldsGil(PyGILState_GetThisThreadState());
  if (held && Py_REFCNT(object) > 1) return void(Py_DecRef(object));
  if (!held && !Py_IsInitialized()) return;
  // A finaliser may make calls of its own, and those use the thread's error slot.
  void* raised = nullptr;
  TVMFFIErrorMoveFromRaised(&raised);
  if (InterpreterScope python; python) Py_DECREF(object);
  if (raised != nullptr) TVMFFIErrorSetRaised(raised);
  TVMFFIObjectDecRef(raised);
}

void RunDeleter(void (*release)(void*), void* owner) noexcept {
  if (!HoldsGil(PyGILState_GetThisThreadState()) || !PyErr_Occurred()) return release(owner);
  InterpreterScope python;
  release(owner);
}

void OfferSignalChecks() {
  // The runtime asks for the GIL in a step of its own, but CheckSignals takes it where it can.
  std::pair<const char*, void*> entries[] = {
      {"PyErr_CheckSignals", reinterpret_cast<void*>(&CheckSignals)},
      {"PyGILState_Check",
       reinterpret_cast<void*>(+[]() -> int { return HoldsGil(PyGILState_GetThisThreadState()); })},
      {"PyGILState_Ensure", reinterpret_cast<void*>(+[] { return 0; })},
      {"PyGILState_Release", reinterpret_cast<void*>(+[](int) {})}};
  for (auto [name, address] : entries) impl::CheckStatus(TVMFFIEnvRegisterCAPI(name, address));
}

}  // namespace tvm::ffi::python
