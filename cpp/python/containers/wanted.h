// A value that is looked for among the items of a sequence.
#ifndef TVM_FFI_PYTHON_CONTAINERS_WANTED_H_
#define TVM_FFI_PYTHON_CONTAINERS_WANTED_H_

#include <tvm/ffi/impl/key.h>
#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "wrappers/globals.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {

// No bytecode runs for numbers, text and containers of them, so no other thread interrupts a
// search.
class Wanted {
 public:
  // `matches(item, value)` decides for the Python objects within containers, and for functions.
  // Without `asks_objects`, tensors and the objects of libraries are found only as keys are.
  Wanted(PyObject* value, PyObject* matches, bool asks_objects)
      : value_(value), matches_(matches), asks_objects_(asks_objects), native_(ToNative(value)) {}

  // As `item == value` in Python. The item is retained before any other code runs.
  HOT bool Equals(const TVMFFIAny& item, const DLPackExchangeAPI* exchange) {
    const TVMFFIAny& own = native_.raw();
    bool as_keys = (item.type_index == kTVMFFIInt && own.type_index == kTVMFFIInt) ||
                   (impl::IsString(item) && impl::IsString(own)) ||
                   (!asks_objects_ && (IsObject(item) || IsObject(own)));
    return as_keys ? impl::KeyEqual(item, own) : AskPython(item, exchange);
  }

 private:
  bool AskPython(TVMFFIAny item, const DLPackExchangeAPI* exchange) {
    if (IsContainer(item) && IsPlainContainer(value_)) {
      Any kept = impl::Read<Any>(item);
      if (content_equal_ == nullptr) {
        native_matches_ = ToNative(matches_);
        content_equal_ = RequireGlobal("ffi._ContentEq");
      }
      return CallNative(content_equal_.raw().v_obj, {item, native_.raw(), native_matches_.raw()})
          .cast<bool>();
    }
    nb::object object = ToPython(item, exchange);
    if (item.type_index != kTVMFFIFunction) return IsEqual(object, value_);
    return IsEqual(Steal(PyObject_CallFunctionObjArgs(matches_, object.ptr(), value_, nullptr)),
                   Py_True);
  }

  static bool IsObject(const TVMFFIAny& value) {
    return value.type_index >= kTVMFFIDynObjectBegin || value.type_index == kTVMFFITensor;
  }
  static bool IsContainer(const TVMFFIAny& value) {
    return impl::IsSequence(value) || impl::IsMapping(value) || value.type_index == kTVMFFIShape;
  }
  static bool IsPlainContainer(PyObject* value) {
    return PyList_CheckExact(value) || PyTuple_CheckExact(value) || PyDict_CheckExact(value) ||
           PyObject_TypeCheck(value, state.types.container);
  }
  static bool IsEqual(nb::handle a, nb::handle b) {
    int equal = PyObject_RichCompareBool(a.ptr(), b.ptr(), Py_EQ);
    Check(equal >= 0);
    return equal != 0;
  }

  PyObject *value_, *matches_;
  bool asks_objects_;
  Any native_, native_matches_, content_equal_;
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONTAINERS_WANTED_H_
