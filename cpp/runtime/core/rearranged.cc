// Adapts a function to a caller, such as XLA, that passes its arguments in another order.
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/impl/contract/rules.h>

#include "core/builtins.h"

namespace tvm::ffi::runtime {
namespace {

using impl::contract::kMostParameters;

Function Rearranged(Function function, Shape sources) {
  TVM_FFI_CHECK(sources.size() <= kMostParameters, ValueError)
      << "At most " << kMostParameters << " arguments can be rearranged";
  return Function::FromPacked([=](const AnyView* given, int32_t count, Any* result) {
    // Not AnyView, whose constructor would clear the whole array on each call.
    TVMFFIAny args[kMostParameters];
    int32_t filled = 0;
    for (int64_t source : sources) {
      TVM_FFI_CHECK(source < count, TypeError) << "Argument #" << source << " is missing";
      args[filled++] = source < 0 ? TVMFFIAny{} : given[source].raw();
    }
    impl::CheckStatus(TVMFFIFunctionCall(impl::Header(function), args, filled, result->slot()));
  });
}

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi._Rearranged",
          "Call `function` with the argument at each of `sources`, or with None for -1.",
          Rearranged, "function", "sources");
}

}  // namespace
}  // namespace tvm::ffi::runtime
