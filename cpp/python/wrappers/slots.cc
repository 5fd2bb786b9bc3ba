#include "wrappers/slots.h"

#include <cstring>

#include "interpreter/state.h"

namespace tvm::ffi::python {

PyTypeObject* AddClass(const char* name, size_t size, unsigned long flags, PyTypeObject* base,
                       std::initializer_list<Slot> slots) {
  std::vector<PyType_Slot> table(slots.begin(), slots.end());
  table.push_back({0, nullptr});
  PyType_Spec spec{name, static_cast<int>(size), 0,
                   static_cast<unsigned>(Py_TPFLAGS_DEFAULT | flags), table.data()};
  nb::object type = Steal(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  nb::setattr(state.module, std::strrchr(name, '.') + 1, type);
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

}  // namespace tvm::ffi::python
