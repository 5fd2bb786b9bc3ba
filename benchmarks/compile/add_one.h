// A kernel that checks its arguments, for the two files that export it.
#ifndef BENCHMARKS_COMPILE_ADD_ONE_H_
#define BENCHMARKS_COMPILE_ADD_ONE_H_

static void AddOne(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  TVM_FFI_ICHECK(x.ndim() == 1) << "x must be a vector";
  TVM_FFI_ICHECK_EQ(x.size(0), y.size(0));
  for (int64_t i = 0; i < x.size(0); ++i) {
    static_cast<float*>(y.data_ptr())[i] = static_cast<float*>(x.data_ptr())[i] + 1;
  }
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne);

#endif  // BENCHMARKS_COMPILE_ADD_ONE_H_
