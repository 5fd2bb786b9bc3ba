#include "conversion/to_python.h"

#include "conversion/dlpack.h"
#include "conversion/scalars.h"
#include "conversion/shape.h"
#include "conversion/torch.h"
#include "interpreter/builtins.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

// An instance of `cls` with the content of `plain`, made by the built-in base alone.
nb::object AsSubclass(nb::handle cls, nb::object plain) {
  if (!cls) return plain;
  nb::object args = Steal(PyTuple_Pack(1, plain.ptr()));
  auto* derived = reinterpret_cast<PyTypeObject*>(cls.ptr());
  return Steal(Py_TYPE(plain.ptr())->tp_new(derived, args.ptr(), nullptr));
}

nb::object SmallStr(const TVMFFIAny& value) {
  size_t size = value.small_str_len;
  if (size < 2 || (value.v_uint64 & 0x8080808080808080u) != 0) return Decode({value.v_bytes, size});
  nb::object text = Steal(PyUnicode_New(size, 127));
  Py_UCS1* characters = PyUnicode_1BYTE_DATA(text.ptr());
  for (size_t i = 0; i < size; ++i) characters[i] = value.v_bytes[i];
  return text;
}

// The objects that are copied into a built-in Python value.
__attribute__((noinline)) nb::object CopyOut(Any object) {
  const TVMFFIAny& value = object.raw();
  switch (value.type_index) {
    case kTVMFFIStr:
      return AsSubclass(state.hooks.string_class, Decode(impl::Content(value)));
    case kTVMFFIBytes:
      return AsSubclass(state.hooks.bytes_class, BytesOf(impl::Content(value)));
    case kTVMFFIShape: {
      const TVMFFIShapeCell* cell = TVMFFIShapeGetCellPtr(value.v_obj);
      nb::object shape = AsSubclass(state.hooks.shape_class, TupleOfInts(cell->data, cell->size));
      RememberNative(shape, value.v_obj);
      return shape;
    }
    case kTVMFFIBigInt: {
      nb::object words = BytesOf(impl::View(TVMFFIBigIntGetContentByteArray(&value)));
      return nb::handle(&PyLong_Type).attr("from_bytes")(words, "little", "signed"_a = true);
    }
    default: {
      void* held = TVMFFIOpaqueObjectGetCellPtr(value.v_obj)->handle;
      return nb::borrow(held != nullptr ? static_cast<PyObject*>(held) : Py_None);
    }
  }
}

nb::object WrapContainer(TVMFFIObject* owned, const DLPackExchangeAPI* exchange) {
  nb::object wrapper = Wrap(owned);
  if (exchange != nullptr && PyObject_TypeCheck(wrapper.ptr(), state.types.container)) {
    ExchangeOf(wrapper) = exchange;
  }
  return wrapper;
}

// Gives a tensor of the table's library where it can, else one of ours.
nb::object AdoptTensor(TVMFFIObject* owned, const DLPackExchangeAPI* exchange) {
  HoldStorage(owned);  // A callback may give the tensor's source other memory.
  if (exchange == nullptr || exchange->managed_tensor_to_py_object_no_sync == nullptr) {
    return Wrap(owned);
  }
  Any tensor = Own(owned);
  nb::object theirs = torch::Reclaim(owned, exchange);
  if (!theirs) theirs = HandOver(owned, exchange);
  return theirs ? theirs : Wrap(tensor.Detach().v_obj);
}

}  // namespace

nb::object AdoptOther(TVMFFIAny owned, const DLPackExchangeAPI* exchange) {
  switch (owned.type_index) {
    case kTVMFFIBool:
      return nb::bool_(owned.v_int64 != 0);
    case kTVMFFIFloat:
      return Steal(PyFloat_FromDouble(owned.v_float64));
    case kTVMFFISmallStr:
      return SmallStr(owned);
    case kTVMFFISmallBytes:
      return BytesOf(impl::Content(owned));
    case kTVMFFIRawStr:
      return Decode(owned.v_c_str);
    case kTVMFFIByteArrayPtr:
      return BytesOf(impl::View(*static_cast<TVMFFIByteArray*>(owned.v_ptr)));
    case kTVMFFIDataType:
      return DTypeToPython(owned.v_dtype);
    case kTVMFFIDevice:
      return DeviceToPython(owned.v_device);
    case kTVMFFIOpaquePtr:
      return state.hooks.make_pointer(uint64_t{owned.v_uint64});
    case kTVMFFIObjectRValueRef:
      return Adopt(
          impl::ObjectValue(std::exchange(*static_cast<TVMFFIObject**>(owned.v_ptr), nullptr)),
          exchange);
    case kTVMFFIDLTensorPtr:
      if (owned.v_ptr == nullptr) return nb::none();
      return AdoptTensor(ImportBorrowed(*static_cast<DLTensor*>(owned.v_ptr)), exchange);
    case kTVMFFITensor:
      return AdoptTensor(owned.v_obj, exchange);
    case kTVMFFIStr:
    case kTVMFFIBytes:
    case kTVMFFIShape:
    case kTVMFFIBigInt:
    case kTVMFFIOpaquePyObject:
      return CopyOut(Any::Adopt(owned));
    case kTVMFFIArray:
    case kTVMFFIList:
    case kTVMFFIMap:
    case kTVMFFIDict:
      return WrapContainer(owned.v_obj, exchange);
    default:
      if (impl::HoldsObject(owned)) return Wrap(owned.v_obj);
      Throw(PyExc_ValueError, "A value of type index %d has no Python form", owned.type_index);
  }
}

}  // namespace tvm::ffi::python
