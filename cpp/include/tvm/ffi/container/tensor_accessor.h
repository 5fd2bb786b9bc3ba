// TensorAccessor: the elements of a tensor, by index and whatever its strides.
//
//   auto rows = x.accessor<const float, 2>();
//   for (int64_t i = 0; i < rows.size(0); ++i) sum += rows(i, 0);
#ifndef TVM_FFI_CONTAINER_TENSOR_ACCESSOR_H_
#define TVM_FFI_CONTAINER_TENSOR_ACCESSOR_H_

#include <tvm/ffi/base_detail.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TVM_FFI_IMPL_HOST_DEVICE __host__ __device__
#else
#define TVM_FFI_IMPL_HOST_DEVICE
#endif

namespace tvm::ffi {

// Borrows the elements but holds its own sizes and strides, so a GPU kernel can take it by value.
// Indices are not checked.
template <typename T, int kRank>
class TensorAccessor {
 public:
  static_assert(kRank > 0, "a tensor without axes has one element: use `*tensor.data<T>()`");

  // The strides count elements.
  TensorAccessor(T* first, const int64_t* sizes, const int64_t* strides) : first_(first) {
    for (int axis = 0; axis < kRank; ++axis) {
      sizes_[axis] = sizes[axis];
      strides_[axis] = strides[axis];
    }
  }

  template <typename... Indices>
  TVM_FFI_IMPL_HOST_DEVICE T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == kRank, "give one index for each axis");
    int64_t offset = 0;
    const int64_t* stride = strides_;
    ((offset += static_cast<int64_t>(indices) * *stride++), ...);
    return first_[offset];
  }

  TVM_FFI_IMPL_HOST_DEVICE T* data() const { return first_; }
  TVM_FFI_IMPL_HOST_DEVICE int64_t size(int axis) const { return sizes_[axis]; }
  TVM_FFI_IMPL_HOST_DEVICE int64_t stride(int axis) const { return strides_[axis]; }

 private:
  T* first_;
  int64_t sizes_[kRank];
  int64_t strides_[kRank];
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_TENSOR_ACCESSOR_H_
