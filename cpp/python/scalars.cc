#include "scalars.h"

#include "hooks.h"

namespace tvm::ffi::python {
namespace {

PyObject* known_dtypes;  // by their 32 bits

constexpr Py_ssize_t kDevice = offsetof(DeviceObject, device);
constexpr Py_ssize_t kDType = offsetof(DataTypeObject, dtype);

PyMemberDef device_members[] = {
    {"index", T_INT, kDevice + offsetof(DLDevice, device_id), READONLY,
     "The number of the device among those of its type."},
    {"_type", T_INT, kDevice + offsetof(DLDevice, device_type), 0, nullptr},
    {"_index", T_INT, kDevice + offsetof(DLDevice, device_id), 0, nullptr},
    {}};

PyMemberDef data_type_members[] = {
    {"type_code", T_UBYTE, kDType + offsetof(DLDataType, code), READONLY, "The DLPack type code."},
    {"bits", T_UBYTE, kDType + offsetof(DLDataType, bits), READONLY, "The width of one lane."},
    {"lanes", T_SHORT, kDType + offsetof(DLDataType, lanes), READONLY,
     "The number of lanes, negated for a scalable vector."},
    {"_packed", T_UINT, kDType, 0, nullptr},
    {}};

}  // namespace

PyObject* DeviceToPython(DLDevice device) {
  bool custom = PyType_Check(hooks.device_class) &&
                PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(hooks.device_class), device_type);
  PyTypeObject* cls = custom ? reinterpret_cast<PyTypeObject*>(hooks.device_class) : device_type;
  PyObject* made = cls->tp_alloc(cls, 0);
  if (made != nullptr) reinterpret_cast<DeviceObject*>(made)->device = device;
  return made;
}

PyObject* DTypeToPython(DLDataType dtype) {
  Ref key(PyLong_FromUnsignedLong(dtype.code | dtype.bits << 8 | uint32_t{dtype.lanes} << 16));
  if (!key) return nullptr;
  if (Ref known = DictItem(known_dtypes, key.get())) return known.release();
  Ref made(PyObject_CallFunction(hooks.make_dtype, "((iii))", dtype.code, dtype.bits, dtype.lanes));
  // The name of a custom type is up to a client, and may change.
  bool keep = made && dtype.code < 128 && PyDict_Size(known_dtypes) < 1024;
  if (keep && PyDict_SetItem(known_dtypes, key.get(), made.get()) != 0) return nullptr;
  return made.release();
}

bool InitScalars(PyObject* module) {
  return (known_dtypes = PyDict_New()) &&
         (device_type = AddClass(module, "tvm_ffi.core.Device", sizeof(DeviceObject),
                                 Py_TPFLAGS_BASETYPE, nullptr,
                                 {{Py_tp_doc, "A kind of device and an index, such as `cuda:1`."},
                                  {Py_tp_new, PyType_GenericNew},
                                  {Py_tp_members, device_members}})) &&
         (data_type_type = AddClass(
              module, "tvm_ffi.core.DataType", sizeof(DataTypeObject), Py_TPFLAGS_BASETYPE, nullptr,
              {{Py_tp_doc, "The code, width and lanes behind a `tvm_ffi.dtype`."},
               {Py_tp_new, PyType_GenericNew},
               {Py_tp_members, data_type_members}}));
}

}  // namespace tvm::ffi::python
