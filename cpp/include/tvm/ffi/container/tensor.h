// Tensor, which owns its data, and TensorView, which borrows it. Take a TensorView as a kernel's
// parameter: it accepts every kind of tensor argument and costs no reference counting.
#ifndef TVM_FFI_CONTAINER_TENSOR_H_
#define TVM_FFI_CONTAINER_TENSOR_H_

#include <tvm/ffi/base/dltensor.h>
#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/container/tensor_accessor.h>
#include <tvm/ffi/device.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/impl/contract/typed.h>
#include <tvm/ffi/impl/tensor_alloc.h>

namespace tvm::ffi {

// In bytes, with sub-byte elements packed.
inline size_t GetDataSize(size_t count, DLDataType dtype) {
  return (count * dtype.bits * dtype.lanes + 7) / 8;
}

inline size_t GetDataSize(const DLTensor& tensor) {
  return GetDataSize(ShapeView(tensor.shape, tensor.ndim).Product(), tensor.dtype);
}

class TensorObj : public Object, public DLTensor {
 public:
  // Each export holds a reference until its deleter runs.
  TVM_FFI_INLINE DLManagedTensor* ToDLPack() const { return Export(&TVMFFITensorToDLPack); }
  TVM_FFI_INLINE DLManagedTensorVersioned* ToDLPackVersioned() const {
    return Export(&TVMFFITensorToDLPackVersioned);
  }

  static constexpr int32_t _type_index = kTVMFFITensor;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFITensor, TensorObj, Object)

 private:
  template <typename Loan>
  Loan* Export(int (*lend)(TVMFFIObjectHandle, Loan**)) const {
    Loan* loan = nullptr;
    impl::CheckStatus(lend(impl::Header(this), &loan));
    return loan;
  }
};

namespace impl {

[[noreturn]] TVM_FFI_OUTLINE void ThrowNoTensor() {
  Throw("ValueError", {"A tensor is needed, but this one is None"});
}

// The address of the first element, for reading elements of the type `dtype`.
inline void* FirstElement(const DLTensor& tensor, DLDataType dtype, size_t alignment) {
  if (tensor.dtype != dtype) ThrowWrongDType(tensor.dtype, {dtype});
  if (!IsDirectAddressDevice(tensor.device)) {
    Throw("ValueError", {"The tensor's data is a handle of its device, not an address"});
  }
  // A tensor without elements may have any address.
  if (!IsAligned(tensor, alignment) && GetDataSize(tensor) != 0) {
    Throw("ValueError", {"The tensor's data is not aligned to ", Decimal(alignment), " bytes"});
  }
  return static_cast<char*>(tensor.data) + tensor.byte_offset;
}

// The accessors of a `Self` that has GetDLTensorPtr().
template <typename Self>
class TensorReader {
 public:
  using MixedInto = Self;

  void* data_ptr() const { return tensor().data; }
  uint64_t byte_offset() const { return tensor().byte_offset; }
  DLDevice device() const { return tensor().device; }
  DLDataType dtype() const { return tensor().dtype; }
  int32_t ndim() const { return tensor().ndim; }
  int64_t numel() const { return shape().Product(); }
  ShapeView shape() const { return ShapeView(tensor().shape, ndim()); }
  ShapeView strides() const {
    if (tensor().strides == nullptr && ndim() != 0)
      Throw("ValueError", {"The tensor has no strides"});
    return ShapeView(tensor().strides, ndim());
  }
  // A negative axis counts from the end.
  int64_t size(int64_t axis) const { return shape()[Axis(axis)]; }
  int64_t stride(int64_t axis) const { return strides()[Axis(axis)]; }
  bool IsContiguous() const { return ffi::IsContiguous(tensor()); }
  bool IsAligned(size_t alignment) const { return ffi::IsAligned(tensor(), alignment); }

  // The first element, after `byte_offset`. A tensor of another dtype than T's is a TypeError.
  template <typename T>
  T* data() const {
    return static_cast<T*>(FirstElement(tensor(), DTypeOf<T>(), alignof(T)));
  }
  // The elements by index. A tensor of another rank is a ValueError.
  template <typename T, int kRank>
  TensorAccessor<T, kRank> accessor() const {
    T* first = data<T>();
    if (ndim() != kRank) {
      Throw("ValueError",
            {"The tensor has ", Decimal(ndim()), " axes, but must have ", Decimal(kRank)});
    }
    if (tensor().strides != nullptr) return {first, tensor().shape, tensor().strides};
    int64_t row_major[kRank];
    FillRowMajorStrides(tensor().shape, kRank, row_major);
    return {first, tensor().shape, row_major};
  }

  // PyTorch's spellings.
  int32_t dim() const { return ndim(); }
  ShapeView sizes() const { return shape(); }
  bool is_contiguous() const { return IsContiguous(); }

  // The same memory under another shape. Bounds are not checked. A Tensor keeps this one alive; a
  // TensorView borrows the extents and the strides too.
  Self as_strided(ShapeView extents, ShapeView steps,
                  std::optional<int64_t> offset = std::nullopt) const {
    int64_t element_offset = offset.value_or(0);
    TVM_FFI_CHECK_EQ(extents.size(), steps.size(), ValueError) << "one stride is needed per axis";
    TVM_FFI_CHECK_GE(element_offset, 0, ValueError);
    DLTensor view = tensor();
    view.ndim = static_cast<int32_t>(extents.size());
    view.shape = const_cast<int64_t*>(extents.data());
    view.strides = const_cast<int64_t*>(steps.data());
    view.byte_offset += GetDataSize(element_offset, view.dtype);
    if (IsDirectAddressDevice(view.device)) {
      view.data = static_cast<char*>(view.data) + std::exchange(view.byte_offset, 0);
    }
    return static_cast<const Self*>(this)->Viewing(&view);
  }

 private:
  const DLTensor& tensor() const {
    const DLTensor* tensor = static_cast<const Self*>(this)->GetDLTensorPtr();
    if (tensor == nullptr) ThrowNoTensor();
    return *tensor;
  }
  size_t Axis(int64_t axis) const {
    if (axis < -ndim() || axis >= ndim()) ThrowBadIndex(axis, ndim());
    return axis < 0 ? axis + ndim() : axis;
  }
};

// Copies `source` to `target`, with its shape and strides in `extents`, which has room for both.
inline void CopyDescription(const DLTensor& source, DLTensor& target, int64_t* extents) noexcept {
  target = source;
  target.shape = extents;
  target.strides = extents + source.ndim;
  for (int32_t axis = 0; axis < source.ndim; ++axis) {
    target.shape[axis] = source.shape[axis];
    if (source.strides != nullptr) target.strides[axis] = source.strides[axis];
  }
  if (source.strides == nullptr) FillRowMajorStrides(source.shape, source.ndim, target.strides);
}

inline DLTensor Prototype(ShapeView shape, const int64_t* strides, DLDataType dtype,
                          DLDevice device) {
  return {nullptr,
          device,
          static_cast<int32_t>(shape.size()),
          dtype,
          const_cast<int64_t*>(shape.data()),
          const_cast<int64_t*>(strides),
          0};
}

template <typename Allocator>
class AllocatedTensor : public TensorObj {
 public:
  template <typename... Args>
  AllocatedTensor(Allocator allocator, const DLTensor& like, Args&&... args)
      : allocator_(std::move(allocator)) {
    CopyDescription(like, *this, reinterpret_cast<int64_t*>(this + 1));
    allocator_.AllocData(static_cast<DLTensor*>(this), std::forward<Args>(args)...);
  }
  ~AllocatedTensor() { allocator_.FreeData(static_cast<DLTensor*>(this)); }

 private:
  Allocator allocator_;
};

}  // namespace impl

class Tensor : public ObjectRef, public impl::TensorReader<Tensor> {
 public:
  using ContainerType = TensorObj;

  Tensor() = default;
  explicit Tensor(UnsafeInit) noexcept {}
  explicit Tensor(ObjectPtr<TensorObj> object) noexcept : ObjectRef(std::move(object)) {}

  // `allocator` has AllocData(DLTensor*, args...), which sets `data`, and FreeData(DLTensor*).
  template <typename Allocator, typename... Args>
  static Tensor FromNDAlloc(Allocator allocator, ShapeView shape, DLDataType dtype, DLDevice device,
                            Args&&... args) {
    return Allocated(std::move(allocator), impl::Prototype(shape, nullptr, dtype, device),
                     std::forward<Args>(args)...);
  }
  template <typename Allocator, typename... Args>
  static Tensor FromNDAllocStrided(Allocator allocator, ShapeView shape, ShapeView steps,
                                   DLDataType dtype, DLDevice device, Args&&... args) {
    TVM_FFI_CHECK_EQ(shape.size(), steps.size(), ValueError) << "one stride is needed per axis";
    return Allocated(std::move(allocator), impl::Prototype(shape, steps.data(), dtype, device),
                     std::forward<Args>(args)...);
  }
  // With TVMFFIEnvTensorAlloc, the tensor comes from the caller's own framework. On the CPU, a
  // call that has none gets plain memory.
  static Tensor FromEnvAlloc(int (*allocate)(DLTensor*, TVMFFIObjectHandle*), ShapeView shape,
                             DLDataType dtype, DLDevice device) {
    DLTensor like = impl::Prototype(shape, nullptr, dtype, device);
    if (allocate == &TVMFFIEnvTensorAlloc && impl::LacksCpuAllocator(device)) {
      return Tensor(impl::Adopt<TensorObj>(impl::NewCpuTensor(like)));
    }
    return Made(allocate, &like);
  }
  // These take over the loan unless they throw.
  static Tensor FromDLPack(DLManagedTensor* loan, size_t alignment = 0, bool contiguous = false) {
    return Made(&TVMFFITensorFromDLPack, loan, static_cast<int32_t>(alignment), contiguous);
  }
  static Tensor FromDLPackVersioned(DLManagedTensorVersioned* loan, size_t alignment = 0,
                                    bool contiguous = false) {
    return Made(&TVMFFITensorFromDLPackVersioned, loan, static_cast<int32_t>(alignment),
                contiguous);
  }

  const TensorObj* get() const { return static_cast<const TensorObj*>(data_.get()); }
  const DLTensor* GetDLTensorPtr() const { return get(); }
  DLManagedTensor* ToDLPack() const { return get()->ToDLPack(); }
  DLManagedTensorVersioned* ToDLPackVersioned() const { return get()->ToDLPackVersioned(); }

 protected:
  TensorObj* get_mutable() const { return static_cast<TensorObj*>(data_.get()); }

 private:
  friend TensorReader;

  Tensor Viewing(const DLTensor* view) const {
    return Made(&TVMFFITensorCreateUnsafeView, impl::Header(*this), view);
  }
  template <typename Make, typename... Args>
  static Tensor Made(Make make, Args... args) {
    void* handle = nullptr;
    impl::CheckStatus(make(args..., &handle));
    return Tensor(impl::Adopt<TensorObj>(handle));
  }
  template <typename Allocator, typename... Args>
  static Tensor Allocated(Allocator allocator, const DLTensor& like, Args&&... args) {
    return Tensor(make_inplace_array_object<impl::AllocatedTensor<Allocator>, int64_t>(
        2 * like.ndim, std::move(allocator), like, std::forward<Args>(args)...));
  }
};

class TensorView : public impl::TensorReader<TensorView> {
 public:
  TensorView(const DLTensor* tensor) {
    if (tensor == nullptr) impl::ThrowNoTensor();
    tensor_ = *tensor;
  }
  TensorView(const Tensor& tensor) : TensorView(tensor.GetDLTensorPtr()) {}
  TensorView(Tensor&& temporary) = delete;

  const DLTensor* GetDLTensorPtr() const { return &tensor_; }

 private:
  friend TensorReader;

  static TensorView Viewing(const DLTensor* view) { return view; }

  DLTensor tensor_;
};

inline size_t GetDataSize(const TensorView& tensor) {
  return GetDataSize(*tensor.GetDLTensorPtr());
}

inline size_t GetDataSize(const Tensor& tensor) { return GetDataSize(TensorView(tensor)); }

namespace impl {

template <typename T>
struct BorrowedTensorTraits : InlineTraits<BorrowedTensorTraits<T>, T, kTVMFFIDLTensorPtr> {
  static constexpr bool storage_enabled = false;

  static void CopyToAnyView(const DLTensor* tensor, TVMFFIAny* out) {
    *out = PointerValue(tensor != nullptr ? kTVMFFIDLTensorPtr : kTVMFFINone, tensor);
  }
  static void CopyToAnyView(const TensorView& view, TVMFFIAny* out) {
    CopyToAnyView(view.GetDLTensorPtr(), out);
  }
  static void MoveToAny(const T&, TVMFFIAny*) {
    Throw("RuntimeError", {"A borrowed tensor cannot be kept or returned; use a Tensor"});
  }
  static T CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return static_cast<DLTensor*>(value->v_ptr);
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFITensor) return T(TVMFFITensorGetDLTensorPtr(value->v_obj));
    if (value->type_index == kTVMFFIDLTensorPtr) return CopyFromAnyViewAfterCheck(value);
    return std::nullopt;
  }
  static std::string TypeStr() { return "Tensor"; }
};

}  // namespace impl

template <>
struct TypeTraits<DLTensor*> : impl::BorrowedTensorTraits<DLTensor*> {};

template <>
struct TypeTraits<TensorView> : impl::BorrowedTensorTraits<TensorView> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_TENSOR_H_
