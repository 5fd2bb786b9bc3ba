// Starts tvm_ffi.core.
#include <dlfcn.h>
#include <tvm/ffi/extra/c_env_api.h>

#include "bindings.h"
#include "call.h"
#include "classes.h"
#include "containers.h"
#include "field.h"
#include "globals.h"
#include "hooks.h"
#include "scalars.h"
#include "tensor.h"

namespace tvm::ffi::python {
namespace {

// Clients name libtvm_ffi.so as a dependency but do not say where it is, and some do not link it.
void ShareRuntime() {
  Dl_info runtime;
  if (dladdr(reinterpret_cast<void*>(&TVMFFIGetVersion), &runtime) == 0 ||
      dlopen(runtime.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL) == nullptr) {
    throw nb::import_error("Cannot make the symbols of libtvm_ffi.so global");
  }
  if (TVMFFIObject* ours = FindGlobal("ffi.MarkBacktraceBoundary")) return impl::Release(ours);
  throw nb::import_error(impl::Join({"Another runtime is already loaded from ", runtime.dli_fname,
                                     ", probably apache-tvm-ffi's. A process can have only one."})
                             .c_str());
}

PyGILState_STATE EnsureGil() {
  PyGILState_STATE state{};
  ParkIfEnded([&] { state = PyGILState_Ensure(); });
  return state;
}

void IntroducePython() {
  std::pair<const char*, void*> entries[] = {
      {"PyErr_CheckSignals", reinterpret_cast<void*>(&PyErr_CheckSignals)},
      {"PyGILState_Ensure", reinterpret_cast<void*>(&EnsureGil)},
      {"PyGILState_Release", reinterpret_cast<void*>(&PyGILState_Release)}};
  for (auto [name, address] : entries) impl::CheckStatus(TVMFFIEnvRegisterCAPI(name, address));
  CallGlobal("ffi.MarkBacktraceBoundary",
             {impl::PointerValue(kTVMFFIOpaquePtr, reinterpret_cast<void*>(&EnsureGil))});
}

void InitSharedState() {
  auto intern = [](const char* name) { return Checked(PyUnicode_InternFromString(name)); };
  names.init = intern("__init__");
  names.init_base = intern("__ffi_init_base__");
  names.parameters = intern("_parameters");
  names.origin = intern("_origin");
  names.dtype = intern("_tvm_ffi_dtype");
  names.obj = intern("obj");
  names.value = intern("value");
  names.error = intern("__tvm_ffi_error__");
  names.from_object = intern("__from_tvm_ffi_object__");
  names.cached = intern("_tvm_ffi_cached_object");
  std::fill_n(reinterpret_cast<PyObject**>(&hooks), sizeof hooks / sizeof(PyObject*), Py_None);
#ifdef Py_GIL_DISABLED
  Lock::sentinel = Checked(PyList_New(0));
#endif
}

void TranslateError(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    RaiseError(impl::Header(error));
  }
}

}  // namespace

NB_MODULE(core, module) {
  module.doc() = "The native module: handles, calls, conversions and the raw registry.";
  // Classes and functions stay bound until the process ends, since native code may still use them.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(TranslateError);
  ShareRuntime();
  InitSharedState();
  for (auto init : {InitWrappers, InitErrors, InitScalars, InitFunctions, InitHolders, InitFields,
                    InitTensors, InitSequences, InitMappings}) {
    Checked(init(module.ptr()));
  }
  BindClass(kTVMFFIError, error_type);
  BindClass(kTVMFFIFunction, function_type);
  BindClass(kTVMFFITensor, tensor_type);
  BindClass(kTVMFFIOpaquePyObject, opaque_type);
  BindConstants(module);
  BindRecords(module);
  BindInternals(module);
  IntroducePython();
}

}  // namespace tvm::ffi::python
