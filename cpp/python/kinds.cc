#include "kinds.h"

#include <cstring>

#include "bindings.h"
#include "hooks.h"
#include "scalars.h"
#include "wrapper.h"

namespace tvm::ffi::python {
namespace {

Conversion WithDetail(Kind kind, const void* detail) {
  Lock lock;
  for (size_t i = 0; i < std::size(conversion_details); ++i) {
    if (conversion_details[i] == nullptr) {
      if (kind == Kind::kAdapted) Py_INCREF(static_cast<PyObject*>(const_cast<void*>(detail)));
      conversion_details[i] = detail;
    }
    if (conversion_details[i] == detail) return {kind, static_cast<uint8_t>(i)};
  }
  PyErr_SetString(PyExc_RuntimeError, "Too many libraries offer a DLPack exchange table");
  return {};
}

// Follows the chain of older tables to the one of our major version.
Conversion WithExchangeTable(PyObject* offer, bool torch) {
  void* address = PyCapsule_CheckExact(offer) ? PyCapsule_GetPointer(offer, "dlpack_exchange_api")
                                              : PyLong_AsVoidPtr(offer);
  if (address == nullptr && PyErr_Occurred()) return {};
  auto* table = static_cast<const DLPackExchangeAPIHeader*>(address);
  while (table != nullptr && table->version.major != DLPACK_MAJOR_VERSION) table = table->prev_api;
  if (table == nullptr) return {Kind::kDLPack, 0};
  return WithDetail(torch ? Kind::kTorch : Kind::kExchange, table);
}

// Converters read the layout of the base class, so it is checked here and not taken on trust.
Conversion Checked(PyTypeObject* cls, Kind kind) {
  PyTypeObject* any = &PyBaseObject_Type;
  struct {
    Kind kind;
    PyTypeObject* base;
  } kinds[] = {{Kind::kInt, &PyLong_Type},
               {Kind::kFloat, &PyFloat_Type},
               {Kind::kStr, &PyUnicode_Type},
               {Kind::kBytes, &PyBytes_Type},
               {Kind::kByteArray, &PyByteArray_Type},
               {Kind::kList, &PyList_Type},
               {Kind::kTuple, &PyTuple_Type},
               {Kind::kDict, &PyDict_Type},
               {Kind::kShape, &PyTuple_Type},
               {Kind::kException, reinterpret_cast<PyTypeObject*>(PyExc_BaseException)},
               {Kind::kDType, any},
               {Kind::kMoved, any},
               {Kind::kPointer, any},
               {Kind::kNumpy, any},
               {Kind::kDLPack, any},
               {Kind::kCallable, any},
               {Kind::kOpaque, any}};
  for (const auto& known : kinds) {
    if (known.kind == kind) {
      return {PyType_IsSubtype(cls, known.base) ? known.kind : Kind::kOpaque, 0};
    }
  }
  return {Kind::kOpaque, 0};
}

Conversion Decide(PyTypeObject* cls) {
  if (PyType_IsSubtype(cls, container_type)) return {Kind::kContainer, 0};
  if (PyType_IsSubtype(cls, wrapper_type)) return {Kind::kWrapper, 0};
  if (PyType_IsSubtype(cls, device_type)) return {Kind::kDevice, 0};
  if (PyType_IsSubtype(cls, data_type_type)) return {Kind::kDataType, 0};
  Ref answer(PyObject_CallOneArg(hooks.classify, reinterpret_cast<PyObject*>(cls)));
  if (!answer) return {};
  if (Kind kind; nb::try_cast(nb::handle(answer.get()), kind, false)) return Checked(cls, kind);
  if (PyObject* offer, * torch; PyTuple_Check(answer.get())) {
    if (!PyArg_ParseTuple(answer.get(), "OO", &offer, &torch)) return {};
    return WithExchangeTable(offer, torch == Py_True);
  }
  return WithDetail(Kind::kAdapted, answer.get());
}

}  // namespace

Conversion Classify(PyTypeObject* cls) {
  Ref keep = Ref::Share(reinterpret_cast<PyObject*>(cls));
  LookUp(cls, names.init);  // makes CPython assign a version tag
  uint32_t tag = cls->tp_version_tag;
  Conversion found = Decide(cls);
  if (found.kind != Kind::kFailed && tag != 0) {
    uint64_t entry = uint64_t{tag} << 32 | found.detail << 8 | static_cast<uint8_t>(found.kind);
    __atomic_store_n(&conversion_cache[tag % 4096], entry, __ATOMIC_RELEASE);
  }
  return found;
}

}  // namespace tvm::ffi::python
