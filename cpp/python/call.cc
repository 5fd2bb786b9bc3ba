#include "call.h"

#include <tvm/ffi/extra/c_env_api.h>

namespace tvm::ffi::python {

bool Arguments::CallInEnvironment(TVMFFIObject* function, bool release_gil, TVMFFIAny* result) {
  void* earlier_stream = nullptr;
  if (has_stream && !Succeeded(TVMFFIEnvSetStream(device.device_type, device.device_id, stream,
                                                  &earlier_stream))) {
    return false;
  }
  DLPackManagedTensorAllocator allocator = exchange ? exchange->managed_tensor_allocator : nullptr;
  DLPackManagedTensorAllocator earlier_allocator = nullptr;
  if (allocator) TVMFFIEnvSetDLPackManagedTensorAllocator(allocator, 0, &earlier_allocator);
  int status = Run(function, release_gil, result);
  if (allocator) TVMFFIEnvSetDLPackManagedTensorAllocator(earlier_allocator, 0, nullptr);
  if (has_stream) TVMFFIEnvSetStream(device.device_type, device.device_id, earlier_stream, nullptr);
  return Succeeded(status);
}

// The wrapper is empty during the call. An object that another call is using is shared instead.
bool Arguments::BeginMove(PyObject* reference, TVMFFIAny* out, Source* source) {
  Ref wrapper = MovedWrapper(reference);
  if (!wrapper) return false;
  source->moved = nullptr;
  AsWrapper(wrapper.get())->Exchange(&source->moved);
  if (source->moved == nullptr) return Convert(wrapper.get(), out);
  source->lender = AsWrapper(wrapper.release());
  *out = impl::PointerValue(kTVMFFIObjectRValueRef, &source->moved);
  return true;
}

// An object that the callee did not take goes back, unless the wrapper has got another meanwhile.
void Arguments::EndMove(Source source) {
  if (source.moved != nullptr && source.lender->handle() == nullptr) {
    source.lender->Exchange(&source.moved);
  }
  if (source.moved != nullptr) impl::Release(source.moved);
  Py_DECREF(&source.lender->ob_base);
}

TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count) {
  Loan callee(function);
  if (UNLIKELY(!callee.holds(kTVMFFIFunction))) return RaiseBadHandle(function, kTVMFFIFunction);
  Arguments packed(count);
  TVMFFIAny result{};
  if (!packed.Pack(args, count) || !packed.Call(callee.get(), ReleasesGil(function), &result)) {
    return nullptr;
  }
  if (LIKELY(impl::HoldsObject(result))) return result.v_obj;
  PyErr_Format(PyExc_TypeError, "A constructor must return an object, not `%s`",
               impl::TypeKey(result.type_index).data());
  return nullptr;
}

}  // namespace tvm::ffi::python
