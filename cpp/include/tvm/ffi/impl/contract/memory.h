// Where a tensor's elements lie, and whether two tensors are sure to share one.
#ifndef TVM_FFI_IMPL_CONTRACT_MEMORY_H_
#define TVM_FFI_IMPL_CONTRACT_MEMORY_H_

#include <tvm/ffi/base/dltensor.h>
#include <tvm/ffi/impl/contract/writer.h>
#include <tvm/ffi/impl/sequence.h>

namespace tvm::ffi::impl::contract {

TVM_FFI_OUTLINE const DLTensor* MovedTensorIn(const TVMFFIAny& value) {
  if (value.type_index != kTVMFFIObjectRValueRef) return nullptr;
  TVMFFIObject* moved = *static_cast<TVMFFIObject**>(value.v_ptr);
  if (moved == nullptr || moved->type_index != kTVMFFITensor) return nullptr;
  return TVMFFITensorGetDLTensorPtr(moved);
}

// Null for anything but a tensor.
inline const DLTensor* TensorIn(const TVMFFIAny& value) {
  if (value.type_index == kTVMFFITensor) return TVMFFITensorGetDLTensorPtr(value.v_obj);
  if (value.type_index == kTVMFFIDLTensorPtr) return static_cast<const DLTensor*>(value.v_ptr);
  return MovedTensorIn(value);
}

// The items of a list, or else null.
TVM_FFI_OUTLINE const TVMFFISeqCell* ListIn(const TVMFFIAny& value) {
  if (IsSequence(value)) return &SeqCell(value.v_obj);
  if (value.type_index != kTVMFFIObjectRValueRef) return nullptr;
  TVMFFIObject* moved = *static_cast<TVMFFIObject**>(value.v_ptr);
  return moved != nullptr && IsSequence(ObjectValue(moved)) ? &SeqCell(moved) : nullptr;
}

TVM_FFI_OUTLINE bool IsEmpty(const DLTensor& given) {
  for (int axis = 0; axis < given.ndim; ++axis) {
    if (given.shape[axis] == 0) return true;
  }
  return false;
}

TVM_FFI_OUTLINE int64_t RowMajorStride(const DLTensor& given, int axis) {
  int64_t step = 1;
  while (++axis < given.ndim) {
    if (__builtin_mul_overflow(step, given.shape[axis], &step) || step < 0) return kSymbolic;
  }
  return step;
}

inline int64_t StrideOf(const DLTensor& given, int axis) {
  return given.strides != nullptr ? given.strides[axis] : RowMajorStride(given, axis);
}

inline uint64_t BitsOf(const DLTensor& given) {
  return uint64_t{given.dtype.bits} * given.dtype.lanes;
}

inline uint64_t Magnitude(int64_t stride) {
  return stride < 0 ? -static_cast<uint64_t>(stride) : stride;
}

// The bytes from a tensor's lowest element to the end of its highest.
struct Reach {
  bool Meets(const Reach& other) const { return low < other.high && other.low < high; }

  uint64_t low, high;
};

// Nothing for a tensor with no elements, or with symbols.
TVM_FFI_OUTLINE Reach ReachOf(const DLTensor& given) {
  uint64_t below = 0, above = 1;
  for (int axis = 0; axis < given.ndim; ++axis) {
    int64_t stride = StrideOf(given, axis);
    if (given.shape[axis] <= 0 || stride == kSymbolic) return {};
    (stride < 0 ? below : above) += Magnitude(stride) * (given.shape[axis] - 1);
  }
  uint64_t start = reinterpret_cast<uintptr_t>(given.data) + given.byte_offset;
  return {start - below * BitsOf(given) / 8, start + (above * BitsOf(given) + 7) / 8};
}

// True if a step along one axis is no step, or a few steps along another.
TVM_FFI_OUTLINE bool OverlapsItself(const DLTensor& given) {
  for (int axis = 0; axis < given.ndim; ++axis) {
    if (given.shape[axis] <= 1 || given.strides[axis] == kSymbolic) continue;
    uint64_t step = Magnitude(given.strides[axis]), all = step * given.shape[axis];
    if (step == 0) return !IsEmpty(given);
    for (int other = 0; other < given.ndim; ++other) {
      uint64_t stride = Magnitude(given.strides[other]);
      if (other == axis || given.shape[other] <= 1 || stride >= all) continue;
      if (stride % step == 0) return !IsEmpty(given);
    }
  }
  return false;
}

// Whether the two have the same elements in the same order.
TVM_FFI_OUTLINE bool AreSame(const DLTensor& a, const DLTensor& b) {
  if (a.ndim != b.ndim || BitsOf(a) != BitsOf(b) || ReachOf(a).low != ReachOf(b).low) return false;
  for (int axis = 0; axis < a.ndim; ++axis) {
    if (a.shape[axis] != b.shape[axis]) return false;
    if (a.shape[axis] != 1 && StrideOf(a, axis) != StrideOf(b, axis)) return false;
  }
  return true;
}

// Looks for a byte in both tensors: steps up from the lowest element of one, and down from the
// highest of the other, that together cover the distance. The search is hard in general, so it
// gives up after a while, and an overlap then counts as uncertain.
class TVM_FFI_LOCAL OverlapSearch {
 public:
  TVM_FFI_OUTLINE bool Finds(const DLTensor& a, const DLTensor& b) {
    if (a.data == nullptr || b.data == nullptr) return false;
    if (a.data != b.data && !(IsDirectAddressDevice(a.device) && IsDirectAddressDevice(b.device))) {
      return false;
    }
    Reach first = ReachOf(a), second = ReachOf(b);
    if (!first.Meets(second)) return false;
    if ((BitsOf(a) | BitsOf(b)) % 8 != 0) return IsContiguous(a) && IsContiguous(b);
    if (!AddSteps(a) || !AddSteps(b)) return false;
    return Covers(0, second.high - first.low - 1, (BitsOf(a) + BitsOf(b)) / 8 - 2, total_);
  }

 private:
  struct Step {
    uint64_t bytes, most;
  };

  // Keeps them sorted, largest first, and joins equal ones.
  TVM_FFI_OUTLINE bool AddSteps(const DLTensor& given) {
    for (int axis = 0; axis < given.ndim; ++axis) {
      Step step{Magnitude(StrideOf(given, axis)) * (BitsOf(given) / 8),
                static_cast<uint64_t>(given.shape[axis] - 1)};
      if (step.bytes == 0 || step.most == 0) continue;
      total_ += step.bytes * step.most;
      for (int at = 0; at < count_ && step.most != 0; ++at) {
        if (steps_[at].bytes == step.bytes) steps_[at].most += std::exchange(step.most, 0);
        if (steps_[at].bytes < step.bytes) step = std::exchange(steps_[at], step);
      }
      if (count_ == kRoom) return false;
      if (step.most != 0) steps_[count_++] = step;
    }
    return true;
  }

  // Whether the steps from `at` on, which add up to `rest`, can give `distance`, or up to `slack`
  // less.
  TVM_FFI_OUTLINE bool Covers(int at, uint64_t distance, uint64_t slack, uint64_t rest) {
    if (at == count_) return distance <= slack;
    auto [bytes, most] = steps_[at];
    rest -= bytes * most;
    for (uint64_t taken = (distance / bytes < most ? distance / bytes : most) + 1; taken-- > 0;) {
      uint64_t left = distance - taken * bytes;
      if (left > rest + slack || --patience_ < 0) return false;
      if (Covers(at + 1, left, slack, rest)) return true;
    }
    return false;
  }

  static constexpr int kRoom = 32;
  Step steps_[kRoom];
  uint64_t total_ = 0;
  int count_ = 0, patience_ = 256;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_MEMORY_H_
