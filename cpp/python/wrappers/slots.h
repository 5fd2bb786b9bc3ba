// Defines the classes whose operations are timed, as CPython types with direct slots.
#ifndef TVM_FFI_PYTHON_WRAPPERS_SLOTS_H_
#define TVM_FFI_PYTHON_WRAPPERS_SLOTS_H_

#include <initializer_list>

#include "wrappers/error.h"

namespace tvm::ffi::python {

template <auto kFunction>
struct Guard;

template <typename Result, typename... Parameters, Result (*kFunction)(Parameters...)>
struct Guard<kFunction> {
  static constexpr bool kObject = std::is_same_v<Result, nb::object>;
  using Raw =
      std::conditional_t<kObject, PyObject*,
                         std::conditional_t<std::is_same_v<Result, Py_ssize_t>, Result, int>>;

  // It is not inlined, so that a slot which only chooses among these can jump to them.
  __attribute__((noinline)) static Raw Run(Parameters... args) try {
    if constexpr (kObject) {
      return kFunction(args...).release().ptr();
    } else if constexpr (std::is_void_v<Result>) {
      return kFunction(args...), 0;
    } else {
      return kFunction(args...);
    }
  } catch (const std::exception&) {
    RaiseCurrentException();
    if constexpr (kObject) {
      return nullptr;
    } else {
      return -1;
    }
  }
};

// The function as CPython calls it: what it throws becomes an exception, and null or -1.
// Throwing takes microseconds. So where failure is ordinary (a failed call, a missing key, the end
// of an iteration), the function itself may set the exception and return a null object.
template <auto kFunction>
inline constexpr auto Guarded = &Guard<kFunction>::Run;

// The same, for a PyMethodDef.
template <auto kFunction>
PyCFunction Method() {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Guarded<kFunction>));
}

// The argument of a METH_FASTCALL | METH_KEYWORDS method that has the one parameter `name`.
HOT PyObject* SoleArgument(PyObject* const* args, Py_ssize_t count, PyObject* keywords,
                           const char* name) {
  Py_ssize_t named = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
  if (count + named != 1 ||
      (named == 1 && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), name))) {
    Throw(PyExc_TypeError, "Expected the one argument `%s`", name);
  }
  return args[0];
}

// PyArg_ParseTupleAndKeywords.
template <size_t kCount, typename... Outputs>
void ParseArguments(PyObject* args, PyObject* keywords, const char* format,
                    const char* const (&names)[kCount], Outputs*... outputs) {
  const char* terminated[kCount + 1]{};
  for (size_t i = 0; i < kCount; ++i) terminated[i] = names[i];
  Check(PyArg_ParseTupleAndKeywords(args, keywords, format, const_cast<char**>(terminated),
                                    outputs...));
}

struct Slot : PyType_Slot {
  template <typename T>
  Slot(int id, T* value) : PyType_Slot{id, (void*)value} {}
};

// Creates a class and adds it to the module. `name` is a literal that starts with the module's.
PyTypeObject* AddClass(const char* name, size_t size, unsigned long flags, PyTypeObject* base,
                       std::initializer_list<Slot> slots);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_SLOTS_H_
