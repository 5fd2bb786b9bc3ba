// The blob in which a compiler embeds further modules, such as GPU code, in a library.
//
// All integers are unaligned u64; a list or a text is a count and then its items. The blob holds:
// the number of bytes that follow; a list R of n + 1 row starts; a list C, where module i imports
// the modules C[R[i]] up to C[R[i + 1]]; then n records. A record is a kind, and unless that is
// `_lib`, which stands for the library itself, a text for `ffi.Module.load_from_bytes.<kind>`.
#ifndef TVM_FFI_RUNTIME_MODULE_BLOB_H_
#define TVM_FFI_RUNTIME_MODULE_BLOB_H_

#include <tvm/ffi/extra/module.h>

namespace tvm::ffi::runtime {

// Returns module 0. A malformed blob is a ValueError.
Module ReadBlob(const void* blob, const Module& library);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MODULE_BLOB_H_
