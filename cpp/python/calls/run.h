// Runs a function on packed arguments, with the GIL or without.
#ifndef TVM_FFI_PYTHON_CALLS_RUN_H_
#define TVM_FFI_PYTHON_CALLS_RUN_H_

#include <algorithm>

#include "calls/plan.h"

namespace tvm::ffi::python {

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

// Whether it can lead to a field or a container.
inline bool IsCompound(const TVMFFIAny& value) {
  return impl::HoldsObject(value)
             ? !impl::IsString(value) && !impl::IsBytes(value) && value.type_index != kTVMFFITensor
             : value.type_index == kTVMFFIObjectRValueRef;
}

// `callee` is the object of `function`.
HOT int Run(PyObject* function, TVMFFIObject* callee, const TVMFFIAny* args, size_t count,
            TVMFFIAny* result) {
  TVMFFISafeCallType call = TVMFFIFunctionGetCellPtr(callee)->safe_call;
  if (!ReleasesGil(function)) {
    const TVMFFIAny* first = kHasGil ? args : std::find_if(args, args + count, IsCompound);
    bool has_object = first != args + count;
    if (kHasGil || (!has_object && LoadShared(AsFunction(function)->gil) != Gil::kKeep)) {
      return call(callee, args, static_cast<int32_t>(count), result);
    }
    WriteLock lock(has_object ? first->v_obj : nullptr);
    return call(callee, args, static_cast<int32_t>(count), result);
  }
  PyThreadState* own = PyEval_SaveThread();
  int status = call(callee, args, static_cast<int32_t>(count), result);
  PyEval_RestoreThread(own);
  return status;
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_RUN_H_
