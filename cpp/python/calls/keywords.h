// Turns keyword arguments into positional ones.
#ifndef TVM_FFI_PYTHON_CALLS_KEYWORDS_H_
#define TVM_FFI_PYTHON_CALLS_KEYWORDS_H_

#include "calls/plan.h"
#include "interpreter/small_buffer.h"

namespace tvm::ffi::python {

class Keywords {
 public:
  HOT explicit Keywords(const Plan& plan) : plan_(plan), slots_(plan.positional) {}

  // Whether the arguments fit. Omitted trailing ones are left to the function.
  HOT bool Bind(PyObject* const* args, size_t count, PyObject* keywords) {
    size_t named = PyTuple_GET_SIZE(keywords), same = 0;
    args_ = args;
    count_ = count + named;
    if (UNLIKELY(count_ > plan_.positional)) return plan_.open && named == 0;
    while (same < named && plan_.names[count + same] == PyTuple_GET_ITEM(keywords, same)) ++same;
    return (same == named && count_ >= plan_.required) || Arrange(args, count, keywords);
  }
  // Throws the TypeError that says why they did not.
  [[noreturn]] void Refuse(PyObject* function, size_t count, PyObject* keywords);

  PyObject* const* args() const { return args_; }
  size_t count() const { return count_; }

 private:
  bool Arrange(PyObject* const* args, size_t count, PyObject* keywords);

  const Plan& plan_;
  SmallBuffer<PyObject*, 24> slots_;
  PyObject* const* args_;
  size_t count_;
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_KEYWORDS_H_
