#include "kinds.h"

#include <cstring>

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
Conversion ByName(PyTypeObject* cls, PyObject* name) {
  PyTypeObject* any = &PyBaseObject_Type;
  struct {
    const char* name;
    Kind kind;
    PyTypeObject* base;
  } kinds[] = {
      {"int", Kind::kInt, &PyLong_Type},
      {"float", Kind::kFloat, &PyFloat_Type},
      {"str", Kind::kStr, &PyUnicode_Type},
      {"bytes", Kind::kBytes, &PyBytes_Type},
      {"bytearray", Kind::kByteArray, &PyByteArray_Type},
      {"list", Kind::kList, &PyList_Type},
      {"tuple", Kind::kTuple, &PyTuple_Type},
      {"dict", Kind::kDict, &PyDict_Type},
      {"shape", Kind::kShape, &PyTuple_Type},
      {"exception", Kind::kException, reinterpret_cast<PyTypeObject*>(PyExc_BaseException)},
      {"dtype", Kind::kDType, any},
      {"moved", Kind::kMoved, any},
      {"pointer", Kind::kPointer, any},
      {"numpy", Kind::kNumpy, any},
      {"dlpack", Kind::kDLPack, any},
      {"callable", Kind::kCallable, any},
      {"opaque", Kind::kOpaque, any}};
  for (const auto& known : kinds) {
    if (PyUnicode_CompareWithASCIIString(name, known.name) == 0) {
      return {PyType_IsSubtype(cls, known.base) ? known.kind : Kind::kOpaque, 0};
    }
  }
  return WithDetail(Kind::kAdapted, name);
}

Conversion Decide(PyTypeObject* cls) {
  if (PyType_IsSubtype(cls, container_type)) return {Kind::kContainer, 0};
  if (PyType_IsSubtype(cls, wrapper_type)) return {Kind::kWrapper, 0};
  if (PyType_IsSubtype(cls, device_type)) return {Kind::kDevice, 0};
  if (PyType_IsSubtype(cls, data_type_type)) return {Kind::kDataType, 0};
  Ref answer(PyObject_CallOneArg(hooks.classify, reinterpret_cast<PyObject*>(cls)));
  if (!answer) return {};
  if (PyUnicode_Check(answer.get())) return ByName(cls, answer.get());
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
