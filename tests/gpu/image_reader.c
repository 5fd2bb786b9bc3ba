/* Refers to an image by the symbols that TVM_FFI_EMBED_CUBIN(kernels) declares. */
extern const char __tvm_ffi__cubin_kernels[], __tvm_ffi__cubin_kernels_end[];

long READER(const char** start) {
  *start = __tvm_ffi__cubin_kernels;
  return __tvm_ffi__cubin_kernels_end - __tvm_ffi__cubin_kernels;
}
