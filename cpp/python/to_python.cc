#include "to_python.h"

#include <cstring>

#include "call.h"
#include "hooks.h"
#include "scalars.h"
#include "shape.h"
#include "tensor.h"
#include "to_native.h"

namespace tvm::ffi::python {
namespace {

// An instance of `cls` with the content of `plain`, made by the built-in base alone.
PyObject* AsSubclass(PyObject* cls, PyObject* owned_plain) {
  Ref plain(owned_plain);
  if (!plain) return nullptr;
  PyTypeObject* base = Py_TYPE(owned_plain);
  auto* derived = reinterpret_cast<PyTypeObject*>(cls);
  if (!PyType_Check(cls) || !PyType_IsSubtype(derived, base)) return plain.release();
  Ref args(PyTuple_Pack(1, owned_plain));
  return args ? base->tp_new(derived, args.get(), nullptr) : nullptr;
}

PyObject* BytesOf(std::string_view content) {
  return PyBytes_FromStringAndSize(content.data(), content.size());
}

PyObject* SmallStr(const TVMFFIAny& value) {
  size_t size = value.small_str_len;
  if (size < 2 || (value.v_uint64 & 0x8080808080808080u) != 0) return Decode({value.v_bytes, size});
  PyObject* text = PyUnicode_New(size, 127);
  for (size_t i = 0; text != nullptr && i < size; ++i) {
    PyUnicode_1BYTE_DATA(text)[i] = value.v_bytes[i];
  }
  return text;
}

// The objects that are copied into a built-in Python value.
PyObject* CopyOut(const TVMFFIAny& value) {
  switch (value.type_index) {
    case kTVMFFIStr:
      return AsSubclass(hooks.string_class, Decode(impl::Content(value)));
    case kTVMFFIBytes:
      return AsSubclass(hooks.bytes_class, BytesOf(impl::Content(value)));
    case kTVMFFIShape: {
      const TVMFFIShapeCell* cell = TVMFFIShapeGetCellPtr(value.v_obj);
      Ref shape(AsSubclass(hooks.shape_class, TupleOfInts(cell->data, cell->size)));
      return shape && RememberNative(shape.get(), value.v_obj) ? shape.release() : nullptr;
    }
    case kTVMFFIBigInt: {
      TVMFFIByteArray words = TVMFFIBigIntGetContentByteArray(&value);
      return _PyLong_FromByteArray(reinterpret_cast<const unsigned char*>(words.data), words.size,
                                   1, 1);
    }
    default: {
      void* held = TVMFFIOpaqueObjectGetCellPtr(value.v_obj)->handle;
      return Py_NewRef(held != nullptr ? static_cast<PyObject*>(held) : Py_None);
    }
  }
}

PyObject* WrapContainer(TVMFFIObject* owned, const DLPackExchangeAPI* exchange) {
  PyObject* wrapper = Wrap(owned);
  if (exchange != nullptr && wrapper != nullptr && PyObject_TypeCheck(wrapper, container_type)) {
    reinterpret_cast<Container*>(wrapper)->exchange = exchange;
  }
  return wrapper;
}

}  // namespace

PyObject* TupleOfInts(const int64_t* numbers, size_t count) {
  Ref tuple(PyTuple_New(count));
  for (size_t i = 0; tuple && i < count; ++i) {
    PyObject* number = PyLong_FromLongLong(numbers[i]);
    if (number == nullptr) return nullptr;
    PyTuple_SET_ITEM(tuple.get(), i, number);
  }
  return tuple.release();
}

PyObject* AdoptOther(TVMFFIAny owned, const DLPackExchangeAPI* exchange) {
  switch (owned.type_index) {
    case kTVMFFIBool:
      return Py_NewRef(owned.v_int64 != 0 ? Py_True : Py_False);
    case kTVMFFIFloat:
      return PyFloat_FromDouble(owned.v_float64);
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
      return PyObject_CallFunction(hooks.make_pointer, "K", owned.v_uint64);
    case kTVMFFIObjectRValueRef:
      return Adopt(
          impl::ObjectValue(std::exchange(*static_cast<TVMFFIObject**>(owned.v_ptr), nullptr)),
          exchange);
    case kTVMFFIDLTensorPtr: {
      if (owned.v_ptr == nullptr) Py_RETURN_NONE;
      TVMFFIObject* view = ImportBorrowed(*static_cast<DLTensor*>(owned.v_ptr));
      return view != nullptr ? AdoptTensor(view, exchange) : nullptr;
    }
    case kTVMFFITensor:
      return AdoptTensor(owned.v_obj, exchange);
    case kTVMFFIFunction:
      if (BoundClass(kTVMFFIFunction).cls != function_type) return Wrap(owned.v_obj);
      return NewFunction(function_type, owned.v_obj);
    case kTVMFFIStr:
    case kTVMFFIBytes:
    case kTVMFFIShape:
    case kTVMFFIBigInt:
    case kTVMFFIOpaquePyObject: {
      Owned held;
      return CopyOut(held.value = owned);
    }
    case kTVMFFIArray:
    case kTVMFFIList:
    case kTVMFFIMap:
    case kTVMFFIDict:
      return WrapContainer(owned.v_obj, exchange);
    default:
      if (impl::HoldsObject(owned)) return Wrap(owned.v_obj);
      return PyErr_Format(PyExc_ValueError, "A value of type index %d has no Python form",
                          owned.type_index);
  }
}

}  // namespace tvm::ffi::python
