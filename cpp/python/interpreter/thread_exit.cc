// While it finalises, CPython before 3.14 ends a daemon thread that asks for the GIL with
// pthread_exit, which unwinds the thread's stack. Any call into Python can end that way, even the
// release of a reference. Our destructors would then use Python without the GIL, and a library's
// `noexcept` would abort the process. So such a thread sleeps for good instead, as it does in 3.14.
//
// The unwinder consults a frame's personality routine before it runs anything in that frame (the
// Itanium C++ ABI, "Exception Handling"). The linker's --wrap gives this module's frames ours.
#include "interpreter/api.h"
// After Python.h and its settings.
#include <unistd.h>
#include <unwind.h>

#if PY_VERSION_HEX < 0x030E0000

namespace tvm::ffi::python {

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, _Unwind_Exception_Class,
                                        _Unwind_Exception*, _Unwind_Context*);
extern "C" __attribute__((visibility("default"))) Personality __real___gxx_personality_v0;

extern "C" _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                           _Unwind_Exception_Class language,
                                                           _Unwind_Exception* exception,
                                                           _Unwind_Context* context) {
#if PY_VERSION_HEX >= 0x030D0000
  while ((actions & _UA_FORCE_UNWIND) != 0 && Py_IsFinalizing()) pause();
#else
  while ((actions & _UA_FORCE_UNWIND) != 0 && _Py_IsFinalizing()) pause();
#endif
  return __real___gxx_personality_v0(version, actions, language, exception, context);
}

}  // namespace tvm::ffi::python

#endif
