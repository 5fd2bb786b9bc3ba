// The shape, dtype and device of an `out` or a `scratch` that the caller left out.
#ifndef TVM_FFI_IMPL_CONTRACT_RESULTS_H_
#define TVM_FFI_IMPL_CONTRACT_RESULTS_H_

#include <tvm/ffi/impl/contract/messages.h>
#include <tvm/ffi/impl/tensor_alloc.h>

namespace tvm::ffi::impl::contract {

// Describes such a tensor, after a check that found no fault. It has no data.
class TVM_FFI_LOCAL Prototype : public DLTensor {
 public:
  // With symbols, the caller chooses the `form`, and an extent that is unknown is kSymbolic.
  TVM_FFI_NO_INLINE Prototype(const Check& check, const Parameter& rule,
                              const Shape* form = nullptr)
      : DLTensor{}, check_(check), rule_(rule) {
    const DeviceName* named = rule.host ? nullptr : check.contract.device;
    device = {named != nullptr ? named->type : kDLCPU, 0};
    if (check.device_from != nullptr && !rule.host) device = check.device;
    int variable = rule.dtype_variable;
    if (rule.dtypes.size != 1 && !(check.known_dtypes >> variable & 1)) {
      Unsettled(*check.contract.dtype_variables[variable]);
    }
    dtype = rule.dtypes.size == 1 ? rule.dtypes[0] : check.dtypes[variable];
    shape = extents_;
    if (form == nullptr) form = rule.has_choice ? Choose() : rule.shapes;
    for (const Axis& axis : *form) {
      bool is_run = axis.kind == Axis::kRun,
           is_known = axis.name >= 0 && (check.known & Bit(axis.name));
      if (is_run && !is_known) Unsettled(axis.formula);
      int64_t count = is_run ? check.sizes[axis.name] : 1;
      if (count > kMostRank - ndim) Fail("its rank is above 64");
      for (int i = 0; i < count; ++i) {
        shape[ndim++] = is_run     ? check.runs[axis.name][i]
                        : is_known ? check.sizes[axis.name]
                                   : Extent(*axis.formula);
      }
    }
    if (BytesOfTensor(*this) < 0 && !HasSymbols()) Fail("%a is too large");
  }
  Prototype(const Prototype&) = delete;

 private:
  static constexpr int kMostRank = 64;  // as in numpy

  bool HasSymbols() const {
    for (int i = 0; i < ndim; ++i) {
      if (shape[i] == kSymbolic) return true;
    }
    return false;
  }

  // Of the shapes that the call settles, the first, unless a later one names all its sizes and
  // more.
  TVM_FFI_OUTLINE const Shape* Choose() const {
    const Shape *group = check_.GroupOf(rule_), *chosen = nullptr;
    if (group == nullptr && check_.status != Status::kUnknown) Fail(nullptr);
    if (group == nullptr) Unsettled(check_.bad_formula);
    if (group->alternative == nullptr && !group->is_open) return group;
    for (const Shape* each = group; each != nullptr; each = each->alternative) {
      if (each->is_open || (each->names & ~check_.known)) continue;
      if (chosen == nullptr || (each->names != chosen->names && !(chosen->names & ~each->names))) {
        chosen = each;
      }
    }
    if (chosen == nullptr) Unsettled(nullptr);
    return chosen;
  }

  TVM_FFI_NO_INLINE int64_t Extent(const Formula& size) const {
    Value extent = check_.Evaluate(size);
    if (extent.status == Status::kKnown && extent.number >= 0) return extent.number;
    if (extent.status == Status::kKnown) Fail("`%v` is negative", &size);
    if (extent.status != Status::kUnknown) Fail(nullptr);
    if (!check_.has_symbols) Unsettled(&size);
    return kSymbolic;
  }

  [[noreturn]] TVM_FFI_OUTLINE void Unsettled(const Formula* formula) const {
    Names open = formula != nullptr ? formula->names & ~check_.known : 0;
    if (open != 0) Unsettled(*check_.contract.names[__builtin_ctzll(open)]);
    Unsettled(Variable{Variable::kDType, 0, false, rule_.shapes_text, nullptr, {}, nullptr});
  }

  [[noreturn]] TVM_FFI_OUTLINE void Unsettled(const Variable& open) const {
    bool is_hidden = open.kind != Variable::kDType && (check_.contract.certain & Bit(open.index));
    Message write(check_);
    write(is_hidden ? "%p must be given, since a factor of 0 hides %v"
                    : "%p must be given, since this call does not settle %v",
          &rule_, &open.name);
    write.Raise(is_hidden ? "ValueError" : "TypeError");
  }

  // With no `why`, a formula failed.
  [[noreturn]] TVM_FFI_OUTLINE void Fail(const char* why, const Formula* size = nullptr) const {
    Message write(check_);
    write("%p cannot be allocated with shape %v: ", &rule_, &rule_.shapes_text);
    if (why == nullptr) {
      write.PutFormulaFault();
    } else if (size == nullptr) {
      write(why, shape, ndim);
    } else {
      write(why, &size->text), write.PutValues(size);
    }
    write.Raise("ValueError");
  }

  const Check& check_;
  const Parameter& rule_;
  int64_t extents_[kMostRank];
};

[[noreturn]] TVM_FFI_OUTLINE void ThrowUnallocated(const Check& check, const Parameter& rule,
                                                   DLDevice device) {
  Error cause = TakeRaised();
  Message write(check);
  write("%p cannot be allocated on %e: %s", &rule, device, cause.what());
  write.Raise(cause.kind().c_str());
}

// The caller owns the result.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline TVMFFIObject* AllocateResult(const Check& check,
                                                                    const Parameter& rule) {
  Prototype like(check, rule);
  size_t alignment = rule.alignment;
  if ((like.device.device_type == kDLCPU && alignment > kTensorAlignment) ||
      LacksCpuAllocator(like.device)) {
    return NewCpuTensor(like, alignment > kTensorAlignment ? alignment : kTensorAlignment);
  }
  void* tensor = nullptr;
  if (TVMFFIEnvTensorAlloc(&like, &tensor) != 0) ThrowUnallocated(check, rule, like.device);
  return static_cast<TVMFFIObject*>(tensor);
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_RESULTS_H_
