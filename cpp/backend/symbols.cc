// The services that only pass a name on to the runtime.
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/runtime/c_backend_api.h>

#include "status.h"

using tvm::ffi::backend::Refuse;

int TVMBackendGetFuncFromEnv(void* module, const char* name, void** out) {
  if (!name || !out) return Refuse("TVMBackendGetFuncFromEnv needs a name and a result");
  return TVMFFIEnvModLookupFromImports(module, name, out);
}

int TVMBackendRegisterSystemLibSymbol(const char* name, void* ptr) {
  if (!name) return Refuse("TVMBackendRegisterSystemLibSymbol needs a name");
  return TVMFFIEnvModRegisterSystemLibSymbol(name, ptr);
}
