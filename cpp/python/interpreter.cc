#include "interpreter.h"

#include <cstring>
#include <vector>

namespace tvm::ffi::python {

void DropFromAnyThread(PyObject* object) {
  if (HoldsGil(PyGILState_GetThisThreadState())) {
    ParkIfEnded([&] { Py_DECREF(object); });
  } else if (Py_IsInitialized()) {
    WithGil([&] { Py_DECREF(object); });
  }
}

Ref TakeException() {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Ref(value);
}

void RestoreException(Ref exception) {
  PyObject* value = exception.release();
  PyErr_Restore(Py_NewRef(Py_TYPE(value)), value, PyException_GetTraceback(value));
}

PyTypeObject* AddClass(PyObject* module, const char* name, size_t size, unsigned long flags,
                       PyTypeObject* base, std::initializer_list<Slot> slots) {
  std::vector<PyType_Slot> table(slots.begin(), slots.end());
  table.push_back({0, nullptr});
  PyType_Spec spec{name, static_cast<int>(size), 0,
                   static_cast<unsigned>(Py_TPFLAGS_DEFAULT | flags), table.data()};
  PyObject* type = PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base));
  if (type == nullptr || PyModule_AddObjectRef(module, std::strrchr(name, '.') + 1, type) != 0) {
    return nullptr;
  }
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace tvm::ffi::python
