// Packs the arguments of any call, and gives the call what its tensors ask for.
#ifndef TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_
#define TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_

#include <tvm/ffi/extra/c_env_api.h>

#include "calls/run.h"
#include "interpreter/small_buffer.h"

namespace tvm::ffi::python {

// For a scope, the thread allocates tensors with the library that offers `table`, if one does.
class BorrowedAllocator {
 public:
  HOT explicit BorrowedAllocator(const DLPackExchangeAPI* table)
      : borrowed_(table != nullptr ? table->managed_tensor_allocator : nullptr) {
    if (borrowed_) TVMFFIEnvSetDLPackManagedTensorAllocator(borrowed_, 0, &earlier_);
  }
  BorrowedAllocator(const BorrowedAllocator&) = delete;
  HOT ~BorrowedAllocator() {
    if (borrowed_) TVMFFIEnvSetDLPackManagedTensorAllocator(earlier_, 0, nullptr);
  }

 private:
  DLPackManagedTensorAllocator borrowed_, earlier_ = nullptr;
};

// The packed arguments of one call.
class Arguments : public Converter {
 public:
  explicit Arguments(size_t capacity) : values_(capacity), sources_(capacity) {}
  HOT ~Arguments() {
    for (size_t i = 0; i < count_; ++i) {
      if (!impl::HoldsObject(values_[i])) {
        if (UNLIKELY(values_[i].type_index == kTVMFFIObjectRValueRef)) EndMove(sources_[i]);
      } else if (sources_[i].lender != nullptr) {
        sources_[i].lender->EndLoan();
      } else {
        Drop(values_[i].v_obj);
      }
    }
  }

  void Pack(PyObject* const* args, size_t count) {
    for (; count_ < count; ++count_) Add(args[count_], &values_[count_], &sources_[count_]);
  }

  void Append(const TVMFFIAny& value) {
    sources_[count_].lender = nullptr;
    impl::Retain(values_[count_++] = value);
  }
  // Replaces a None.
  void Fill(size_t at, PyObject* value) { Add(value, &values_[at], &sources_[at]); }
  TVMFFIAny* values() { return values_.data(); }

  // The tensors' library lends the call its stream and its allocator.
  bool Call(PyObject* function, TVMFFIObject* callee, TVMFFIAny* result) {
    void* earlier_stream = nullptr;
    if (has_stream) impl::CheckStatus(SetStream(stream, &earlier_stream));
    BorrowedAllocator allocator(exchange);
    int status = Run(function, callee, values_.data(), count_, result);
    if (has_stream) SetStream(earlier_stream, nullptr);
    return Succeeded(status);
  }

 private:
  struct Source {
    Wrapper* lender;      // null for a temporary, which the packed value owns
    TVMFFIObject* moved;  // the variable that an rvalue reference points to
  };

  int SetStream(void* next, void** earlier) {
    return TVMFFIEnvSetStream(device.device_type, device.device_id, next, earlier);
  }

  HOT void Add(PyObject* value, TVMFFIAny* out, Source* source) {
    source->lender = nullptr;
    if (ConvertPlain(value, out)) return;
    Conversion how = ConversionOf(Py_TYPE(value));
    if (how.kind == Kind::kMoved) {
      BeginMove(value, out, source);
    } else if (LendDirectly(value, how.kind, out)) {
      source->lender = AsWrapper(value);
    } else {
      Convert(value, how, out);
    }
  }

  // The wrapper is empty during the call. An object that another call is using is shared instead.
  void BeginMove(PyObject* reference, TVMFFIAny* out, Source* source) {
    nb::object wrapper = MovedWrapper(reference);
    source->moved = nullptr;
    AsWrapper(wrapper)->Exchange(&source->moved);
    if (source->moved == nullptr) return Convert(wrapper.ptr(), out);
    source->lender = AsWrapper(wrapper.release());
    *out = impl::PointerValue(kTVMFFIObjectRValueRef, &source->moved);
  }

  // An object that the callee did not take goes back, unless the wrapper has got another meanwhile.
  static void EndMove(Source source) {
    if (source.moved != nullptr && source.lender->handle() == nullptr) {
      source.lender->Exchange(&source.moved);
    }
    if (source.moved != nullptr) impl::Release(source.moved);
    Py_DECREF(&source.lender->ob_base);
  }

  size_t count_ = 0;
  SmallBuffer<TVMFFIAny, 16> values_;
  SmallBuffer<Source, 16> sources_;
};

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_
