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
  Wanted(PyObject* value, PyObject* matches) : value_(value), matches_(matches) {}

  // As `item == value` in Python. The item is retained before any other code runs.
  bool Equals(TVMFFIAny item, const DLPackExchangeAPI* exchange) {
    if (IsContainer(item) && IsPlainContainer(value_)) {
      Any kept = impl::Read<Any>(item);
      if (content_equal_ == nullptr) {
        native_matches_ = ToNative(matches_);
        content_equal_ = RequireGlobal("ffi._ContentEq");
      }
      return CallNative(content_equal_.raw().v_obj, {item, native(), native_matches_.raw()})
          .cast<bool>();
    }
    nb::object object = ToPython(item, exchange);
    if (item.type_index != kTVMFFIFunction) return IsEqual(object, value_);
    return IsEqual(Steal(PyObject_CallFunctionObjArgs(matches_, object.ptr(), value_, nullptr)),
                   Py_True);
  }

  // Whether an item of this type that is another key than the value may still equal it. Objects of
  // registered types do not: the `==` of a compiler's expressions builds another expression, or
  // raises.
  bool MayEqual(int32_t type) {
    int32_t own = native().type_index;
    if (type >= kTVMFFIDynObjectBegin || own >= kTVMFFIDynObjectBegin) return false;
    if (type == kTVMFFIOpaquePyObject || own == kTVMFFIOpaquePyObject)
      return type != kTVMFFITensor && own != kTVMFFITensor;
    if (IsNumber(type)) return IsNumber(own) && (type != own || type == kTVMFFIFloat);
    if (IsContainer(impl::MakeValue(type))) return IsContainer(native());
    return type == kTVMFFIFunction && own == kTVMFFIFunction;
  }

  const TVMFFIAny& native() {
    if (!converted_) native_ = ToNative(value_);
    converted_ = true;
    return native_.raw();
  }

 private:
  static bool IsNumber(int32_t type) {
    return (type >= kTVMFFIInt && type <= kTVMFFIFloat) || type == kTVMFFIBigInt;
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
  bool converted_ = false;
  Any native_, native_matches_, content_equal_;
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONTAINERS_WANTED_H_
