#include "conversion/scalars.h"

#include "interpreter/builtins.h"
#include "wrappers/classes.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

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

void SetDeviceClass(nb::handle cls) {
  if (!PyType_IsSubtype(AsClass(cls), state.types.device)) {
    Throw(PyExc_TypeError, "Expected a subclass of Device, not %R", cls.ptr());
  }
  cls.inc_ref();
  StoreShared(state.device_class, AsClass(cls));
}

nb::tuple ParseDType(std::string_view name) {
  TVMFFIByteArray span = impl::Span(name);
  DLDataType dtype;
  impl::CheckStatus(TVMFFIDataTypeFromString(&span, &dtype));
  return nb::make_tuple(dtype.code, dtype.bits, dtype.lanes);
}

nb::object DTypeName(uint8_t code, uint8_t bits, uint16_t lanes) {
  DLDataType dtype{code, bits, lanes};
  Any name;
  impl::CheckStatus(TVMFFIDataTypeToString(&dtype, name.slot()));
  return Decode(impl::Content(name.raw()));
}

}  // namespace

nb::object DeviceToPython(DLDevice device) {
  PyTypeObject* cls = LoadShared(state.device_class);
  nb::object made = Steal(cls->tp_alloc(cls, 0));
  reinterpret_cast<DeviceObject*>(made.ptr())->device = device;
  return made;
}

nb::object DTypeToPython(DLDataType dtype) {
  nb::object key =
      Steal(PyLong_FromUnsignedLong(dtype.code | dtype.bits << 8 | uint32_t{dtype.lanes} << 16));
  if (nb::object known = DictItem(state.dtypes, key)) return known;
  nb::object made = state.hooks.make_dtype(nb::make_tuple(dtype.code, dtype.bits, dtype.lanes));
  // The name of a custom type is up to a client, and may change.
  if (dtype.code < 128 && nb::len(state.dtypes) < 1024) state.dtypes[key] = made;
  return made;
}

void BindScalars(nb::module_& module) {
  state.device_class = state.types.device =
      AddClass("tvm_ffi.core.Device", sizeof(DeviceObject), Py_TPFLAGS_BASETYPE, nullptr,
               {{Py_tp_doc, "A kind of device and an index, such as `cuda:1`."},
                {Py_tp_new, PyType_GenericNew},
                {Py_tp_members, device_members}});
  state.types.data_type =
      AddClass("tvm_ffi.core.DataType", sizeof(DataTypeObject), Py_TPFLAGS_BASETYPE, nullptr,
               {{Py_tp_doc, "The code, width and lanes behind a `tvm_ffi.dtype`."},
                {Py_tp_new, PyType_GenericNew},
                {Py_tp_members, data_type_members}});
  module.def("_set_class_device", SetDeviceClass, "cls"_a);
  module.def("_device_class", [] { return nb::borrow(LoadShared(state.device_class)); });
  module.def("_parse_dtype", ParseDType, "name"_a);
  module.def("_dtype_name", DTypeName, "code"_a, "bits"_a, "lanes"_a);
}

}  // namespace tvm::ffi::python
