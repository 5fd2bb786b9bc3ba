// Uninitialised room for the arguments of one call, on the stack unless there are many.
#ifndef TVM_FFI_PYTHON_SMALL_BUFFER_H_
#define TVM_FFI_PYTHON_SMALL_BUFFER_H_

#include "interpreter.h"

namespace tvm::ffi::python {

template <typename T, size_t kInline>
class SmallBuffer {
 public:
  // Without memory, the buffer is false and an exception is set.
  HOT explicit SmallBuffer(size_t size) : data_(inline_) {
    if (UNLIKELY(size > kInline) && (data_ = PyMem_New(T, size)) == nullptr) PyErr_NoMemory();
  }
  SmallBuffer(const SmallBuffer&) = delete;
  HOT ~SmallBuffer() {
    if (UNLIKELY(data_ != inline_)) PyMem_Free(data_);
  }

  explicit operator bool() const { return data_ != nullptr; }
  T& operator[](size_t index) { return data_[index]; }
  T* data() { return data_; }

 private:
  T* data_;
  T inline_[kInline];
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_SMALL_BUFFER_H_
