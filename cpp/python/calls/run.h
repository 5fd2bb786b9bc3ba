// The layout of Function, and the steps that every kind of call from Python shares.
#ifndef TVM_FFI_PYTHON_CALLS_RUN_H_
#define TVM_FFI_PYTHON_CALLS_RUN_H_

#include "conversion/to_native.h"
#include "wrappers/error.h"

namespace tvm::ffi::python {

// The last is as kKeep where there is a GIL. Without one, it need lock only its arguments.
enum class Gil : uint8_t { kUndecided, kRelease, kKeep, kKeepForArguments };

struct SharedContract;

struct FunctionObject : Wrapper {
  vectorcallfunc vectorcall;  // null until the first call
  PyObject* dict;
  PyObject* parameters;      // see Keywords; null until the first call with a keyword
  SharedContract* contract;  // owned; null until the first call, and if it has none
  Gil gil;
};

inline FunctionObject* AsFunction(nb::handle object) {
  return reinterpret_cast<FunctionObject*>(object.ptr());
}

// Settles `gil` for a function whose metadata and caller have not.
__attribute__((noinline)) inline bool ReleasesGilByDefault(nb::handle function) {
  Loan loan(function);
  if (!loan.holds(kTVMFFIFunction)) return state.release_by_default;
  void* entry = reinterpret_cast<void*>(TVMFFIFunctionGetCellPtr(loan.get())->safe_call);
  bool release = state.release_by_default && entry != state.keeping_entry;
  StoreShared(AsFunction(function)->gil, release ? Gil::kRelease : Gil::kKeep);
  return release;
}

HOT bool ReleasesGil(nb::handle function) {
  Gil gil = LoadShared(AsFunction(function)->gil);
  return gil == Gil::kRelease ||
         (UNLIKELY(gil == Gil::kUndecided) && ReleasesGilByDefault(function));
}

// The `gil` of a function whose metadata asks to keep it.
Gil KeepingOf(nb::handle function);

// Runs a function that keeps the GIL, on an interpreter that has none.
int RunLocked(Gil gil, TVMFFIObject* callee, const TVMFFIAny* args, size_t count,
              TVMFFIAny* result);

// `callee` is the object of `function`.
HOT int Run(PyObject* function, TVMFFIObject* callee, const TVMFFIAny* args, size_t count,
            TVMFFIAny* result) {
  TVMFFISafeCallType call = TVMFFIFunctionGetCellPtr(callee)->safe_call;
  if (!ReleasesGil(function)) {
    if (!kHasGil)
      return RunLocked(LoadShared(AsFunction(function)->gil), callee, args, count, result);
    return call(callee, args, static_cast<int32_t>(count), result);
  }
  PyThreadState* own = PyEval_SaveThread();
  int status = call(callee, args, static_cast<int32_t>(count), result);
  PyEval_RestoreThread(own);
  return status;
}

// It comes before the arguments are released, which could replace the thread's error.
HOT bool Succeeded(int status) {
  if (UNLIKELY(status != 0)) RaiseStatus(status);
  return status == 0;
}

HOT bool LendDirectly(PyObject* value, Kind kind, TVMFFIAny* out) {
  if (UNLIKELY(kind != Kind::kWrapper) &&
      (kind != Kind::kContainer || ExchangeOf(value) != nullptr)) {
    return false;
  }
  TVMFFIObject* handle = AsWrapper(value)->Lend();
  if (UNLIKELY(handle == nullptr)) return AsWrapper(value)->EndLoan(), false;
  *out = impl::PointerValue(handle->type_index, handle);
  return true;
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_RUN_H_
