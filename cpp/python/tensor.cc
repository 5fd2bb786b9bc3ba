// The class Tensor and `from_dlpack`. `_tensor.py` adds the methods that are not hot.
#include "tensor.h"

#include "error.h"
#include "hooks.h"
#include "kinds.h"
#include "scalars.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

template <PyObject* (*kRead)(const DLTensor&)>
PyObject* Get(PyObject* self, void*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFITensor)) return RaiseBadHandle(self, kTVMFFITensor);
  return kRead(*TVMFFITensorGetDLTensorPtr(loan.get()));
}

PyObject* Extents(const DLTensor& view) { return TupleOfInts(view.shape, view.ndim); }
PyObject* Strides(const DLTensor& view) { return TupleOfInts(view.strides, view.ndim); }
PyObject* Rank(const DLTensor& view) { return PyLong_FromLong(view.ndim); }
PyObject* DType(const DLTensor& view) { return DTypeToPython(view.dtype); }
PyObject* Device(const DLTensor& view) { return DeviceToPython(view.device); }
PyObject* Address(const DLTensor& view) { return PyLong_FromVoidPtr(view.data); }

PyObject* DevicePair(const DLTensor& view) {
  return Py_BuildValue("ii", view.device.device_type, view.device.device_id);
}

template <bool kVersioned>
PyObject* Export(PyObject* self, PyObject*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFITensor)) return RaiseBadHandle(self, kTVMFFITensor);
  return ExportCapsule(loan.get(), kVersioned);
}

TVMFFIObject* Import(PyObject* source, int32_t alignment, bool contiguous) {
  if (PyCapsule_CheckExact(source)) return ImportCapsule(source, alignment, contiguous);
  Conversion how = ConversionOf(Py_TYPE(source));
  if (how.kind == Kind::kFailed) return nullptr;
  bool unchecked = alignment == 0 && !contiguous;
  if (const DLPackExchangeAPI* table = ExchangeTable(how)) {
    if (how.kind == Kind::kTorch && unchecked) return ImportTorch(source, table);
    return ImportExchanged(source, table, alignment, contiguous);
  }
  TVMFFIObject* tensor = nullptr;
  if (how.kind == Kind::kNumpy && unchecked && ImportNumpy(source, &tensor)) {
    return tensor;
  }
  Ref capsule(PyObject_CallOneArg(hooks.make_capsule, source));
  return capsule ? ImportCapsule(capsule.get(), alignment, contiguous) : nullptr;
}

PyObject* FromDLPack(PyObject*, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"ext_tensor", "require_alignment", "require_contiguous", nullptr};
  PyObject* source;
  int alignment = 0, contiguous = 0;
  if (keywords == nullptr && PyTuple_GET_SIZE(args) == 1) {
    source = PyTuple_GET_ITEM(args, 0);
  } else if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|$ip:from_dlpack",
                                          const_cast<char**>(parameters), &source, &alignment,
                                          &contiguous)) {
    return nullptr;
  }
  if (alignment < 0) return PyErr_Format(PyExc_ValueError, "`require_alignment` is negative");
  TVMFFIObject* tensor = Import(source, alignment, contiguous);
  return tensor != nullptr ? Wrap(tensor) : nullptr;
}

PyGetSetDef properties[] = {
    {"shape", Get<Extents>, nullptr, "The extent of each dimension.", nullptr},
    {"strides", Get<Strides>, nullptr, "The step of each dimension, in elements.", nullptr},
    {"ndim", Get<Rank>, nullptr, "The number of dimensions.", nullptr},
    {"dtype", Get<DType>, nullptr, "The type of the elements.", nullptr},
    {"device", Get<Device>, nullptr, "Where the data is.", nullptr},
    {}};
PyMethodDef methods[] = {
    {"data_ptr", AsMethod(Get<Address>), METH_NOARGS,
     "data_ptr($self)\n--\n\nThe address of the data."},
    {"__dlpack_device__", AsMethod(Get<DevicePair>), METH_NOARGS,
     "__dlpack_device__($self)\n--\n\nThe device's DLPack type and its index."},
    {"_to_dlpack", Export<false>, METH_NOARGS, nullptr},
    {"_to_dlpack_versioned", Export<true>, METH_NOARGS, nullptr},
    {}};
PyMethodDef functions[] = {
    {"from_dlpack", AsMethod(FromDLPack), METH_VARARGS | METH_KEYWORDS,
     "from_dlpack(ext_tensor, *, require_alignment=0, require_contiguous=False)\n--\n\n"
     "A Tensor over the memory of a DLPack tensor or capsule, without a copy."},
    {}};

}  // namespace

bool InitTensors(PyObject* module) {
  tensor_type =
      AddClass(module, "tvm_ffi.core.Tensor", sizeof(Wrapper), Py_TPFLAGS_BASETYPE, wrapper_type,
               {{Py_tp_doc, "An array on any device, shared through DLPack."},
                {Py_tp_dealloc, DeallocWrapper},
                {Py_tp_getset, properties},
                {Py_tp_methods, methods}});
  return tensor_type != nullptr && PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace tvm::ffi::python
