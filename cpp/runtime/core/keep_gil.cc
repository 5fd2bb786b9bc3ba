#include "core/keep_gil.h"

#include "core/builtins.h"

namespace tvm::ffi::runtime {
namespace {

struct GilKeeper : FunctionObj {
  explicit GilKeeper(Function wrapped) : function(std::move(wrapped)) {
    safe_call = &Entry;
    cpp_call = nullptr;
  }

  static int Entry(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVMFFIObject* wrapped = impl::Header(impl::FromHeader<GilKeeper>(self)->function);
    return TVMFFIFunctionGetCellPtr(wrapped)->safe_call(wrapped, args, count, result);
  }

  Function function;
};

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi._GilKeepingEntry",
          "Return the entry point shared by the nameless functions that must keep the GIL.",
          [] { return reinterpret_cast<void*>(&GilKeeper::Entry); });
}

}  // namespace

Function KeepingGil(Function function) {
  return Function(make_object<GilKeeper>(std::move(function)));
}

}  // namespace tvm::ffi::runtime
