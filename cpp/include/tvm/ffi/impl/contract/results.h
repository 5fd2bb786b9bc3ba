// The shape, dtype and device of an `out` that the caller left out.
#ifndef TVM_FFI_IMPL_CONTRACT_RESULTS_H_
#define TVM_FFI_IMPL_CONTRACT_RESULTS_H_

#include <tvm/ffi/impl/contract/messages.h>
#include <tvm/ffi/impl/tensor_alloc.h>

namespace tvm::ffi::impl::contract {

// Describes a result, after a check that found no fault. It has no data.
class TVM_FFI_LOCAL Prototype : public DLTensor {
 public:
  Prototype(const Check& check, const Parameter& rule) : DLTensor{}, check_(check) {
    device = {check.contract.device != nullptr ? check.contract.device->type : kDLCPU, 0};
    if (check.device_from != nullptr) device = check.device;
    dtype = rule.dtypes.size == 1 ? rule.dtypes[0] : check.dtypes[rule.dtype_variable];
    int64_t leading = rule.leading ? check.leading_count : 0;
    if (leading > kMostRank - rule.sizes.size) {
      Fail(rule, Join({"its rank is above ", Decimal(kMostRank)}));
    }
    shape = extents_;
    for (; ndim < leading; ++ndim) shape[ndim] = check.leading[ndim];
    for (const Size& size : rule.sizes) shape[ndim++] = Extent(rule, size);
    if (BytesOfTensor(*this) < 0) Fail(rule, Join({ShowNumbers(shape, ndim), " is too large"}));
  }
  Prototype(const Prototype&) = delete;

 private:
  static constexpr int kMostRank = 64;  // as in numpy

  int64_t Extent(const Parameter& rule, const Size& size) const {
    if (Names open = size.names & ~check_.known) {
      Fail(rule, Join({"a factor of 0 hides ", check_.contract.size_names[__builtin_ctzll(open)]}));
    }
    if (size.only_name >= 0) return check_.sizes[size.only_name];
    int64_t slope, extent;
    bool fits = check_.Evaluate(size, &slope, &extent);
    if (fits && extent >= 0) return extent;
    Fail(rule, Join({fits ? "a size is negative" : "a size does not fit 64 bits",
                     ShowKnownSizes(check_, size.names)}));
  }

  [[noreturn]] TVM_FFI_OUTLINE void Fail(const Parameter& rule, std::string_view why) const {
    Throw("ValueError", {check_.contract.label, ": ", rule.name, " cannot be allocated with shape ",
                         rule.sizes_text, ": ", why});
  }

  const Check& check_;
  int64_t extents_[kMostRank];
};

// The caller owns the result.
TVM_FFI_LOCAL inline TVMFFIObject* AllocateResult(const Check& check, const Parameter& rule) {
  Prototype like(check, rule);
  size_t alignment = rule.alignment;
  if (like.device.device_type == kDLCPU && alignment > kTensorAlignment) {
    return NewCpuTensor(like, alignment);
  }
  if (LacksCpuAllocator(like.device)) return NewCpuTensor(like);
  void* tensor = nullptr;
  if (TVMFFIEnvTensorAlloc(&like, &tensor) == 0) return static_cast<TVMFFIObject*>(tensor);
  Error cause = TakeRaised();
  Throw(cause.kind(), {check.contract.label, ": ", rule.name, " cannot be allocated on ",
                       ShowDevice(like.device), ": ", cause.message()});
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_RESULTS_H_
