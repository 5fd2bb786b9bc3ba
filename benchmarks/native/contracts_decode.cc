// An empty kernel with the parameters of FlashInfer's batch decode, with its contract and without.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/optional.h>

namespace refl = tvm::ffi::reflection;
using namespace tvm::ffi;

static void Decode(TensorView, TensorView, Array<int64_t>, TensorView, TensorView, TensorView,
                   TensorView, TensorView, TensorView, TensorView, Optional<TensorView>, int64_t,
                   int64_t, bool) {}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(unchecked, Decode);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    checked, Decode, refl::arg("floats", "scratch uint8[_] align=16"),
    refl::arg("ints", "uint8[_] align=16"), refl::arg("plan"),
    refl::arg("q", "Q=float16|bfloat16[b, hq, d] last_contiguous"),
    refl::arg("k", "KV[p, s, h, d] if layout == 0 else [p, h, s, d] last_contiguous"),
    refl::arg("v", "KV[p, s, h, d] if layout == 0 else [p, h, s, d] last_contiguous"),
    refl::arg("indptr", "int32[b+1]"), refl::arg("indices", "int32[_]"),
    refl::arg("last_page_len", "int32[b]"), refl::arg("o", "out Q[b, hq, d]"),
    refl::arg("lse", "out float32[b, hq]"), refl::arg("layout"), refl::arg("window_left"),
    refl::arg("enable_pdl"), refl::where("layout in (0, 1) and hq % h == 0 and window_left >= -1"),
    refl::where("stride(k, 0) == stride(v, 0) and stride(k, 1) == stride(v, 1) and "
                "stride(k, 2) == stride(v, 2)"));
