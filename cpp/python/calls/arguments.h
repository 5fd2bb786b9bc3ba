// Packs the arguments of any call on the stack, as its plan asks, and makes the call.
#ifndef TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_
#define TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_

#include <tvm/ffi/extra/c_env_api.h>

#include "calls/misfit.h"
#include "calls/run.h"
#include "conversion/to_native.h"
#include "interpreter/small_buffer.h"
#include "wrappers/holder.h"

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

struct Outcome {
  TVMFFIAny value{};                            // owned
  const DLPackExchangeAPI* exchange = nullptr;  // what to convert its tensors with
};

// The part of packing that fits in registers, which is all that most calls need: numbers, ASCII
// strings, wrappers, numpy arrays and plain functions. The masks say what it holds.
struct Holdings {
  static constexpr size_t kMost = 32;

  PyObject* const* args;
  TVMFFIAny* values;
  uint32_t loans = 0, texts = 0, callbacks = 0;
  View* arrays = nullptr;

  HOT bool Put(size_t at) {
    PyObject* value = args[at];
    if (Converter::ConvertPlain(value, values + at)) return true;
    uint32_t bit = uint32_t{1} << at;
    if (PyUnicode_CheckExact(value)) {
      if (UNLIKELY(!IsAscii(value))) return false;
      CopyAscii(value, values + at);
      if (impl::HoldsObject(values[at])) texts |= bit;
    } else if (Kind kind = CachedConversion(Py_TYPE(value)).kind; Lend(value, kind, values + at)) {
      loans |= bit;
    } else if (kind == Kind::kNumpy) {
      View* view = ViewNumpy(value, 1);
      if (UNLIKELY(view == nullptr)) return false;
      view->next = std::exchange(arrays, view);
      values[at] = impl::PointerValue(kTVMFFITensor, view);
    } else {
      if (!PyFunction_Check(value)) return false;
      values[at] = impl::PointerValue(kTVMFFIFunction, NewCallback(value, nullptr));
      callbacks |= bit;
    }
    return true;
  }

  // A container may bring a library, a tensor without axes may be wanted as a number, and either
  // may have to be refused as read-only.
  static HOT bool Lend(PyObject* value, Kind kind, TVMFFIAny* out) {
    if (UNLIKELY(kind != Kind::kWrapper) &&
        (kind != Kind::kContainer || ExchangeOf(value) != nullptr || ReadOnlyTensorsExist())) {
      return false;
    }
    TVMFFIObject* handle = AsWrapper(value)->Lend();
    if (UNLIKELY(handle == nullptr || (handle->type_index == kTVMFFITensor &&
                                       (IsScalarTensor(handle) || ReadOnlyTensorsExist())))) {
      return AsWrapper(value)->EndLoan(), false;
    }
    *out = impl::PointerValue(handle->type_index, handle);
    return true;
  }

  HOT ~Holdings() {
    for (; loans != 0; loans &= loans - 1) AsWrapper(args[__builtin_ctz(loans)])->EndLoan();
    for (; texts != 0; texts &= texts - 1) DropText(values[__builtin_ctz(texts)].v_obj);
    for (; callbacks != 0; callbacks &= callbacks - 1) {
      DropCallback(values[__builtin_ctz(callbacks)].v_obj);
    }
    if (arrays != nullptr) EndViews(arrays);
  }
};

// The caller keeps the arguments alive.
class Arguments final : public Converter {
 public:
  HOT Arguments(PyObject* function, PyObject* const* args, size_t count)
      : function_(function), count_(count), values_(count), holdings_{args, values_.data()} {
    in_call = true;
  }
  HOT ~Arguments() {
    if (owned_ != 0) DropOwned();
  }

  // Those in the range must not hold anything yet.
  void Pack(size_t begin, size_t end);
  TVMFFIAny* values() { return values_.data(); }

  // If the function itself fails, nothing is thrown: the result is false and the exception is set,
  // for a slot to return.
  bool Call(Outcome* outcome);

 private:
  void PutOther(size_t at, Conversion how);
  void DropOwned();
  void RefuseReadOnly();
  uint32_t FamiliesAsked() override;

  PyObject* function_;
  size_t count_, at_;
  SmallBuffer<TVMFFIAny, Holdings::kMost> values_;
  Holdings holdings_;
  uint32_t owned_ = 0;
  struct {
    Wrapper* wrapper;
    TVMFFIObject* object;  // the variable that an rvalue reference points to
  } moved_[Holdings::kMost];
};

// Goes on with a call whose first arguments are `packed`.
bool CallWithRest(PyObject* function, PyObject* const* args, size_t count, const TVMFFIAny* values,
                  size_t packed, Outcome* outcome);

// As Arguments::Call. `rest(values, packed)` does what CallWithRest does.
template <typename Rest>
HOT bool Call(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome,
              Rest rest) {
  TVMFFIAny values[Holdings::kMost];
  Holdings holdings{args, values};
  size_t packed = 0;
  if (LIKELY(count <= Holdings::kMost)) {
    while (packed < count && LIKELY(holdings.Put(packed))) ++packed;
  }
  if (UNLIKELY(packed != count)) return rest(values, packed);
  Loan callee(function, kTVMFFIFunction);
  int status = Run(function, callee.get(), values, count, &outcome->value);
  if (UNLIKELY(status != 0)) RaiseFailure(status, function, {args, values, count});
  return status == 0;
}

HOT bool Call(PyObject* function, PyObject* const* args, size_t count, Outcome* outcome) {
  return Call(function, args, count, outcome, [=](const TVMFFIAny* values, size_t packed) {
    return CallWithRest(function, args, count, values, packed, outcome);
  });
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_ARGUMENTS_H_
