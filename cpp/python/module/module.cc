// Starts tvm_ffi.core.
#include <tvm/ffi/impl/sequence.h>

#include "interpreter/entry.h"
#include "interpreter/locks.h"
#include "wrappers/globals.h"
#include "wrappers/slots.h"
// After Python.h and its settings.
#include <dlfcn.h>

namespace tvm::ffi::python {

// Each part of the module adds its own classes and functions.
using Part = void(nb::module_&);
Part BindHolders, BindCollector, BindClassTable, BindObjectClasses, BindKinds, BindScalars,
    BindConversion, BindFunctions, BindCallbacks, BindConstructors, BindFields, BindSequences,
    BindMappings, BindTorch, BindAllocator, BindResults, BindTensors, BindStreams, BindContracts,
    BindContractModel, BindTestTable, BindErrorValues, BindConstants, BindRecords, BindHandles,
    BindBoxedKernels, BindLaunches, BindHandover;

namespace {

// Clients name libtvm_ffi.so as a dependency but do not say where it is, and some do not link it.
void ShareRuntime() {
  Dl_info runtime;
  if (dladdr(reinterpret_cast<void*>(&TVMFFIGetVersion), &runtime) == 0 ||
      dlopen(runtime.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL) == nullptr) {
    Throw(PyExc_ImportError, "Cannot make the symbols of libtvm_ffi.so global");
  }
  Any mark = FindGlobal("ffi.MarkBacktraceBoundary");
  if (!impl::HoldsObject(mark.raw())) {
    Throw(PyExc_ImportError,
          "Another runtime is already loaded from %s, probably apache-tvm-ffi's. A process can "
          "have only one.",
          runtime.dli_fname);
  }
  CallNative(mark.raw().v_obj,
             {impl::PointerValue(kTVMFFIOpaquePtr, reinterpret_cast<void*>(&ShareRuntime))});
}

void InitState(nb::handle module) {
  auto intern = [](const char* name) { return Steal(PyUnicode_InternFromString(name)).release(); };
  auto& names = state.names;
  names.init = intern("__init__");
  names.init_base = intern("__ffi_init_base__");
  names.fspath = intern("__fspath__");
  names.torch_function = intern("__torch_function__");
  names.ptr = intern("ptr");
  names.dlpack = intern("__dlpack__");
  names.stream = nb::make_tuple(intern("stream")).release();
  names.no_stream = nb::int_(-1).release();
  names.origin = intern("_origin");
  names.dtype = intern("_tvm_ffi_dtype");
  names.obj = intern("obj");
  names.value = intern("value");
  names.error = intern("__tvm_ffi_error__");
  names.from_object = intern("__from_tvm_ffi_object__");
  names.cached = intern("_tvm_ffi_cached_object");
  for (nb::handle* dict :
       {&state.class_by_kind, &state.kind_by_class, &state.dtypes, &state.frames}) {
    *dict = Steal(PyDict_New()).release();
  }
  InitLocks();
  // A thread that waits for a lock can be handed it just before a fork, and the child lacks it.
  if (!kHasGil) {
    nb::module_::import_("os").attr("register_at_fork")("after_in_child"_a =
                                                            nb::cpp_function(InitLocks));
  }
  state.module = module.inc_ref();
}

void WatchTensors() {
  void* shield = reinterpret_cast<void*>(&RunDeleter);
  Any found = CallGlobal("ffi._WatchTensors", {impl::PointerValue(kTVMFFIOpaquePtr, shield)});
  const TVMFFIAny* addresses = impl::Items(impl::SeqCell(found.raw().v_obj));
  auto& [is_read_only, loan_of, read_only_count] = state.tensors;
  is_read_only = reinterpret_cast<decltype(is_read_only)>(addresses[0].v_ptr);
  loan_of = reinterpret_cast<decltype(loan_of)>(addresses[1].v_ptr);
  read_only_count = static_cast<decltype(read_only_count)>(addresses[2].v_ptr);
}

void TranslateError(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error&) {
    RaiseCurrentException();
  }
}

// NB_MODULE would hand nanobind to the new module before this could refuse it.
int Execute(PyObject* created) {
  if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
    PyErr_SetString(PyExc_ImportError, "tvm_ffi cannot be imported in a subinterpreter");
    return -1;
  }
  if (state.module) {
    PyErr_SetString(PyExc_ImportError,
                    "tvm_ffi is imported already, and a process can import it only once");
    return -1;
  }
  if (!nb::register_module(created)) return -1;
  nb::set_leak_warnings(false);  // see State
  nb::register_exception_translator(TranslateError);
  ShareRuntime();
  InitState(created);
  WatchTensors();
  auto module = nb::borrow<nb::module_>(created);
  for (Part* bind :
       {BindHolders,      BindCollector,   BindClassTable, BindObjectClasses, BindKinds,
        BindScalars,      BindConversion,  BindFunctions,  BindCallbacks,     BindConstructors,
        BindFields,       BindSequences,   BindMappings,   BindTorch,         BindAllocator,
        BindResults,      BindTensors,     BindStreams,    BindContracts,     BindContractModel,
        BindTestTable,    BindErrorValues, BindConstants,  BindRecords,       BindHandles,
        BindBoxedKernels, BindLaunches,    BindHandover}) {
    bind(module);
  }
  OfferSignalChecks();
  return 0;
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(Guarded<Execute>)},
#ifdef Py_GIL_DISABLED
                            {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                            {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                          "core",
                          "The native module: handles, calls, conversions and the raw registry.",
                          0,
                          nullptr,
                          slots,
                          nullptr,
                          nullptr,
                          nullptr};

}  // namespace

PyMODINIT_FUNC PyInit_core() { return PyModuleDef_Init(&definition); }

}  // namespace tvm::ffi::python
