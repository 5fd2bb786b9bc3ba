// Uninitialised room for the arguments of one call, on the stack unless there are many.
#ifndef TVM_FFI_PYTHON_INTERPRETER_SMALL_BUFFER_H_
#define TVM_FFI_PYTHON_INTERPRETER_SMALL_BUFFER_H_

#include <tvm/ffi/impl/lifetime.h>

#include "interpreter/api.h"

namespace tvm::ffi::python {

template <typename T, size_t kInline>
class SmallBuffer {
 public:
  HOT explicit SmallBuffer(size_t size) : data_(inline_) {
    if (UNLIKELY(size > kInline)) data_ = static_cast<T*>(impl::Allocate(size * sizeof(T)));
  }
  SmallBuffer(const SmallBuffer&) = delete;
  HOT ~SmallBuffer() {
    if (UNLIKELY(data_ != inline_)) std::free(data_);
  }

  T& operator[](size_t index) { return data_[index]; }
  T* data() { return data_; }

 private:
  T* data_;
  T inline_[kInline];
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_SMALL_BUFFER_H_
