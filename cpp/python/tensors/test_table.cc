// The exchange table of DLTensorTestWrapper, whose attribute `tensor` is one of ours.
#include <tvm/ffi/extra/c_env_api.h>

#include "conversion/dlpack.h"
#include "wrappers/classes.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

void TensorOut(void* object, DLManagedTensorVersioned** out) {
  Any tensor = RequireObject(nb::getattr(static_cast<PyObject*>(object), "tensor"), kTVMFFITensor);
  impl::CheckStatus(TVMFFITensorToDLPackVersioned(tensor.raw().v_obj, out));
}

void TensorIn(DLManagedTensorVersioned* managed, void** object) {
  *object = Wrap(ImportManaged(managed)).release().ptr();
}

int Stream(DLDeviceType type, int32_t id, void** stream) {
  *stream = TVMFFIEnvGetStream(type, id);
  return 0;
}

const DLPackExchangeAPI table{{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, nullptr},
                              nullptr,
                              Guarded<TensorOut>,
                              Guarded<TensorIn>,
                              nullptr,
                              Stream};

}  // namespace

void BindTestTable(nb::module_& module) {
  module.def("_exchange_table_for_tests",
             [] { return nb::capsule(&table, "dlpack_exchange_api"); });
}

}  // namespace tvm::ffi::python
