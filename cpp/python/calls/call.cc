#include "calls/call.h"

#include <tvm/ffi/extra/c_env_api.h>

#include "interpreter/small_buffer.h"

namespace tvm::ffi::python {
namespace {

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

  // The tensors' library lends the call its stream and its allocator.
  bool Call(PyObject* function, TVMFFIObject* callee, TVMFFIAny* result) {
    void* earlier_stream = nullptr;
    if (has_stream) impl::CheckStatus(SetStream(stream, &earlier_stream));
    DLPackManagedTensorAllocator earlier_allocator = nullptr;
    auto allocator = exchange != nullptr ? exchange->managed_tensor_allocator : nullptr;
    if (allocator) TVMFFIEnvSetDLPackManagedTensorAllocator(allocator, 0, &earlier_allocator);
    int status = Run(function, callee, values_.data(), count_, result);
    if (allocator) TVMFFIEnvSetDLPackManagedTensorAllocator(earlier_allocator, 0, nullptr);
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

}  // namespace

bool ReleasesGilByDefault(nb::handle function) {
  Loan loan(function);
  if (!loan.holds(kTVMFFIFunction)) return state.release_by_default;
  void* entry = reinterpret_cast<void*>(TVMFFIFunctionGetCellPtr(loan.get())->safe_call);
  bool release = state.release_by_default && entry != state.keeping_entry;
  StoreShared(AsFunction(function)->gil, release ? Gil::kRelease : Gil::kKeep);
  return release;
}

bool CallGenerally(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome) {
  Loan callee(function, kTVMFFIFunction);
  Arguments packed(count);
  packed.Pack(args, count);
  outcome->exchange = packed.exchange;
  return packed.Call(function, callee.get(), &outcome->value);
}

TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(function, args, count, &outcome))) return nullptr;
  if (LIKELY(impl::HoldsObject(outcome.value))) return outcome.value.v_obj;
  Throw(PyExc_TypeError, "A constructor must return an object, not `%s`",
        impl::TypeKey(outcome.value.type_index).data());
}

}  // namespace tvm::ffi::python
