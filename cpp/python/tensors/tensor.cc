// The class Tensor and `from_dlpack`. `_values/tensor.py` adds the methods that are not hot.
#include "conversion/dlpack.h"
#include "conversion/kinds.h"
#include "conversion/numpy.h"
#include "conversion/scalars.h"
#include "conversion/torch.h"
#include "interpreter/builtins.h"
#include "tensors/host.h"
#include "wrappers/classes.h"
#include "wrappers/globals.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

template <nb::object (*kRead)(const DLTensor&)>
nb::object Get(PyObject* self, void*) {
  return kRead(*TVMFFITensorGetDLTensorPtr(Loan(self, kTVMFFITensor).get()));
}

nb::object Extents(const DLTensor& view) { return TupleOfInts(view.shape, view.ndim); }
nb::object Strides(const DLTensor& view) { return TupleOfInts(view.strides, view.ndim); }
nb::object Rank(const DLTensor& view) { return nb::int_(view.ndim); }
nb::object DType(const DLTensor& view) { return DTypeToPython(view.dtype); }
nb::object Device(const DLTensor& view) { return DeviceToPython(view.device); }

nb::object Address(const DLTensor& view) {
  return nb::int_(reinterpret_cast<uintptr_t>(view.data) + view.byte_offset);
}

nb::object DevicePair(const DLTensor& view) {
  return nb::make_tuple(int{view.device.device_type}, view.device.device_id);
}

template <bool kVersioned>
nb::object Export(PyObject* self, PyObject*) {
  return ExportCapsule(Loan(self, kTVMFFITensor).get(), kVersioned);
}

TVMFFIObject* Import(PyObject* source) {
  Conversion how = ConversionOf(Py_TYPE(source));
  if (how.is_torch()) {
    View* view = how.kind != Kind::kOldTorch ? torch::ViewTensor(source, 0) : nullptr;
    if (view == nullptr) return torch::Import(source, how.exchange_table());
    return HoldStorage(&view->header), &view->header;
  }
  if (how.kind == Kind::kExchange) return ImportExchanged(source, how.exchange_table());
  TVMFFIObject* tensor = how.kind == Kind::kNumpy ? ImportNumpy(source) : nullptr;
  return tensor != nullptr ? tensor : ImportCapsule(state.hooks.make_capsule(nb::handle(source)));
}

nb::object FromDLPack(PyObject*, PyObject* args, PyObject* keywords) {
  PyObject* source;
  int alignment = 0, contiguous = 0;
  if (keywords == nullptr && PyTuple_GET_SIZE(args) == 1) {
    source = PyTuple_GET_ITEM(args, 0);
  } else {
    ParseArguments(args, keywords, "O|$ip:from_dlpack",
                   {"ext_tensor", "require_alignment", "require_contiguous"}, &source, &alignment,
                   &contiguous);
  }
  if (alignment < 0) Throw(PyExc_ValueError, "`require_alignment` is negative");
  if (PyCapsule_CheckExact(source)) return Wrap(ImportCapsule(source, alignment, contiguous));
  if (alignment == 0 && !contiguous) return Wrap(Import(source));
  nb::object capsule = ExportCapsule(Own(Import(source)).raw().v_obj, true);
  return Wrap(ImportCapsule(capsule, alignment, contiguous));
}

PyGetSetDef properties[] = {
    {"shape", Guarded<Get<Extents>>, nullptr, "The extent of each dimension.", nullptr},
    {"strides", Guarded<Get<Strides>>, nullptr, "The step of each dimension, in elements.",
     nullptr},
    {"ndim", Guarded<Get<Rank>>, nullptr, "The number of dimensions.", nullptr},
    {"dtype", Guarded<Get<DType>>, nullptr, "The type of the elements.", nullptr},
    {"device", Guarded<Get<Device>>, nullptr, "Where the data is.", nullptr},
    {}};
PyMethodDef methods[] = {
    {"data_ptr", Method<Get<Address>>(), METH_NOARGS,
     "data_ptr($self)\n--\n\nThe address of the first element."},
    {"__dlpack_device__", Method<Get<DevicePair>>(), METH_NOARGS,
     "__dlpack_device__($self)\n--\n\nThe device's DLPack type and its index."},
    {"_to_dlpack", Method<Export<false>>(), METH_NOARGS, nullptr},
    {"_to_dlpack_versioned", Method<Export<true>>(), METH_NOARGS, nullptr},
    {}};
PyMethodDef functions[] = {
    {"from_dlpack", Method<FromDLPack>(), METH_VARARGS | METH_KEYWORDS,
     "from_dlpack(ext_tensor, *, require_alignment=0, require_contiguous=False)\n--\n\n"
     "A Tensor over the memory of a DLPack tensor or capsule, without a copy."},
    {}};

}  // namespace

void BindTensors(nb::module_& module) {
  state.types.tensor =
      AddClass("tvm_ffi.core.Tensor", sizeof(Wrapper), Py_TPFLAGS_BASETYPE, state.types.wrapper,
               {{Py_tp_doc, "An array on any device, shared through DLPack."},
                {Py_tp_dealloc, DeallocWrapper},
                {Py_bf_getbuffer, Guarded<GetBuffer>},
                {Py_bf_releasebuffer, ReleaseBuffer},
                {Py_tp_getset, properties},
                {Py_tp_methods, methods}});
  BindClass(kTVMFFITensor, state.types.tensor);
  Check(PyModule_AddFunctions(module.ptr(), functions) == 0);
  BindHostTensors(module);
  module.def(
      "_set_class_tensor", [](nb::handle cls) { BindClass(kTVMFFITensor, AsClass(cls)); }, "cls"_a);
}

}  // namespace tvm::ffi::python
