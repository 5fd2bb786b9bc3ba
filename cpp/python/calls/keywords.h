// Turns keyword arguments into positional ones.
#ifndef TVM_FFI_PYTHON_CALLS_KEYWORDS_H_
#define TVM_FFI_PYTHON_CALLS_KEYWORDS_H_

#include "calls/call.h"
#include "interpreter/small_buffer.h"

namespace tvm::ffi::python {

// Reads the function's `_parameters`: a tuple of the names and then as many defaults, in which
// `...` stands for "no default". `_values/description.py` works it out on first use.
class Keywords {
 public:
  HOT explicit Keywords(PyObject* function)
      : function_(function),
        parameters_(Find(function)),
        size_(PyTuple_GET_SIZE(parameters_) / 2),
        slots_(size_) {}

  // Whether the arguments fit. Omitted trailing ones are left to the function.
  HOT bool Bind(PyObject* const* args, size_t count, PyObject* keywords) {
    size_t named = PyTuple_GET_SIZE(keywords);
    count_ = count + named;
    if (UNLIKELY(count_ > size_)) return false;
    PyObject** known = &PyTuple_GET_ITEM(parameters_, 0);
    size_t same = 0;
    while (same < named && known[count + same] == PyTuple_GET_ITEM(keywords, same)) ++same;
    args_ = args;
    if (same == named && (count_ == size_ || known[size_ + count_] != Py_Ellipsis)) return true;
    return Arrange(args, count, keywords);
  }
  // Throws the TypeError that says why they did not.
  [[noreturn]] void Refuse(size_t count, PyObject* keywords);

  PyObject* const* args() const { return args_; }
  size_t count() const { return count_; }

 private:
  static HOT PyObject* Find(PyObject* function) {
    PyObject* known = LoadShared(AsFunction(function)->parameters);
    return LIKELY(known != nullptr) ? known : Describe(function);
  }
  static PyObject* Describe(PyObject* function);
  inline size_t IndexOf(PyObject* keyword) const;
  bool Arrange(PyObject* const* args, size_t count, PyObject* keywords);

  PyObject* function_;
  PyObject* parameters_;  // the function keeps it for good
  size_t size_;
  SmallBuffer<PyObject*, 12> slots_;
  PyObject* const* args_;
  size_t count_;
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_KEYWORDS_H_
