// Functions to call with wrong arguments. It also compiles with Apache's headers.
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/container/tensor.h>

using namespace tvm::ffi;

namespace {

void Pick(TensorView, int64_t) {}
void Rows(Array<Array<int64_t>>) {}
void Ranks(Map<String, int64_t>) {}
Any Forward(Function function, Any first, Any second) { return function(first, second); }

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(pick, Pick);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(rows, Rows);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(ranks, Ranks);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(forward, Forward);

#ifdef TVM_FFI_ARG_H_
static void Named(TensorView, double) {}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(named, Named, reflection::arg("x"), reflection::arg("by") = 2.0);
#endif
