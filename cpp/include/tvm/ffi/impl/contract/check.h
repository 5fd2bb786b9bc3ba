// Checks the arguments of one call against a contract, and learns the values of its variables.
#ifndef TVM_FFI_IMPL_CONTRACT_CHECK_H_
#define TVM_FFI_IMPL_CONTRACT_CHECK_H_

#include <tvm/ffi/base/dltensor.h>
#include <tvm/ffi/impl/contract/rules.h>

namespace tvm::ffi::impl::contract {

// Null for anything but a tensor.
inline const DLTensor* TensorIn(const TVMFFIAny& value) {
  if (TVM_FFI_PREDICT_TRUE(value.type_index == kTVMFFITensor))
    return TVMFFITensorGetDLTensorPtr(value.v_obj);
  if (value.type_index == kTVMFFIDLTensorPtr) return static_cast<const DLTensor*>(value.v_ptr);
  if (value.type_index != kTVMFFIObjectRValueRef) return nullptr;
  TVMFFIObject* moved = *static_cast<TVMFFIObject**>(value.v_ptr);
  if (moved == nullptr || moved->type_index != kTVMFFITensor) return nullptr;
  return TVMFFITensorGetDLTensorPtr(moved);
}

enum class Fault {
  kNone,
  kNoInteger,
  kNegative,
  kNoTensor,
  kDType,
  kDevice,
  kRank,
  kLeading,
  kSize,
  kLayout,
  kAlignment,
  kReadOnly,
};

// The members are left uninitialised, for speed, until a mask or a position says otherwise.
struct TVM_FFI_LOCAL Check {
  // There must be an argument for each parameter. A result may be None.
  Check(const Contract& rules, const TVMFFIAny* arguments) : contract(rules), args(arguments) {}

  TVM_FFI_NO_INLINE Fault Run() {
    for (const Parameter* rule : contract.integers) {
      if (Fault fault = CheckInteger(*rule); fault != Fault::kNone) return culprit = rule, fault;
    }
    for (const Parameter* rule : contract.tensors) {
      if (Fault fault = CheckTensor(*rule); fault != Fault::kNone) return culprit = rule, fault;
    }
    return postponed ? CheckPostponed() : Fault::kNone;
  }

  // Writes the size as `*slope * x + *rest`, where x is its one unknown name, if it has one. False
  // if that does not fit 64 bits.
  bool Evaluate(const Size& size, int64_t* slope, int64_t* rest) const {
    *slope = *rest = 0;
    for (const Term& term : size.terms) {
      int64_t product = term.factor, *sum = rest;
      bool overflow = false, zero = false;
      for (int name : term.names) {
        if (known & Bit(name)) {
          overflow |= __builtin_mul_overflow(product, sizes[name], &product);
          zero |= sizes[name] == 0;
        } else {
          sum = slope;
        }
      }
      if ((overflow && !zero) || __builtin_add_overflow(*sum, product, sum)) return false;
    }
    return true;
  }

  const Contract& contract;
  const TVMFFIAny* args;

  // What has been learnt. Each `_from` is the parameter that decided.
  Names known = 0;
  uint32_t known_dtypes = 0;
  bool has_missing = false;  // whether a result is None
  const Parameter *device_from = nullptr, *leading_from = nullptr;
  DLDevice device;
  const int64_t* leading;
  int64_t leading_count;
  int64_t sizes[kMostNames];
  DLDataType dtypes[kMostDTypes];
  const Parameter *size_from[kMostNames], *dtype_from[kMostDTypes];

  // Where a fault lies: the parameter, and for kSize, the part of its contract.
  const Parameter* culprit;
  const Size* bad_size;

 private:
  void Learn(int name, int64_t value, const Parameter& from) {
    known |= Bit(name);
    sizes[name] = value;
    size_from[name] = &from;
  }

  Fault CheckInteger(const Parameter& rule) {
    const TVMFFIAny& value = args[rule.position];
    if (value.type_index != kTVMFFIInt && value.type_index != kTVMFFIBool) return Fault::kNoInteger;
    if (value.v_int64 < 0) return Fault::kNegative;
    Learn(rule.size_name, value.v_int64, rule);
    return Fault::kNone;
  }

  TVM_FFI_INLINE Fault CheckTensor(const Parameter& rule) {
    const TVMFFIAny& value = args[rule.position];
    const DLTensor* given = TensorIn(value);
    if (TVM_FFI_PREDICT_FALSE(given == nullptr)) {
      bool may_lack = rule.optional || rule.mode == Mode::kOut;
      has_missing |= rule.is_result();
      return may_lack && value.type_index == kTVMFFINone ? Fault::kNone : Fault::kNoTensor;
    }
    if (!FitsDType(rule, given->dtype)) return Fault::kDType;
    if (!FitsDevice(rule, given->device)) return Fault::kDevice;
    int64_t unnamed = given->ndim - rule.sizes.size;
    if (rule.leading) {
      if (unnamed < 0) return Fault::kRank;
      if (!FitsLeading(rule, given->shape, unnamed)) return Fault::kLeading;
    } else if (unnamed != 0) {
      return Fault::kRank;
    }
    if (!FitsSizes(rule, given->shape + unnamed)) return Fault::kSize;
    if (!IsRowMajor(*given) && !FitsLayout(rule.layout, *given)) return Fault::kLayout;
    if (rule.alignment != 1 && !FitsAlignment(rule, *given)) return Fault::kAlignment;
    return rule.mode != Mode::kRead && IsReadOnly(value) ? Fault::kReadOnly : Fault::kNone;
  }

  TVM_FFI_INLINE bool FitsDType(const Parameter& rule, DLDataType dtype) {
    int variable = rule.dtype_variable;
    if (variable < 0) return rule.Allows(dtype);
    if (known_dtypes >> variable & 1) return dtype == dtypes[variable];
    if (!rule.Allows(dtype)) return false;
    known_dtypes |= uint32_t{1} << variable;
    dtypes[variable] = dtype;
    dtype_from[variable] = &rule;
    return true;
  }

  TVM_FFI_INLINE bool FitsDevice(const Parameter& rule, const DLDevice& given) {
    if (device_from != nullptr) return std::memcmp(&given, &device, sizeof device) == 0;
    if (contract.device != nullptr && given.device_type != contract.device->type) return false;
    device = given;
    device_from = &rule;
    return true;
  }

  TVM_FFI_INLINE bool FitsLeading(const Parameter& rule, const int64_t* extents, int64_t count) {
    if (leading_from == nullptr) {
      leading_from = &rule;
      leading = extents;
      leading_count = count;
      return true;
    }
    if (count != leading_count) return false;
    while (count-- > 0) {
      if (extents[count] != leading[count]) return false;
    }
    return true;
  }

  TVM_FFI_INLINE bool FitsSizes(const Parameter& rule, const int64_t* extents) {
    const Size* size = rule.sizes.begin();
    for (const int64_t* end = extents + rule.sizes.size; extents != end; ++extents, ++size) {
      if (!FitsSize(rule, *size, *extents)) return bad_size = size, false;
    }
    return true;
  }

  TVM_FFI_INLINE bool FitsSize(const Parameter& rule, const Size& size, int64_t extent) {
    int name = size.only_name;
    if (name < 0) return extent == size.only_number || FitsFormula(rule, size, extent);
    if (known >> name & 1) return extent == sizes[name];
    return Learn(name, extent, rule), true;
  }

  TVM_FFI_OUTLINE bool FitsFormula(const Parameter& rule, const Size& size, int64_t extent) {
    if (size.terms.size == 0) return true;
    if (!size.Decidable(known)) return postponed = true;
    int64_t slope, rest, excess;
    if (!Evaluate(size, &slope, &rest) || __builtin_sub_overflow(extent, rest, &excess)) {
      return false;
    }
    // A factor of 0 hides the unknown name, and any value of it fits.
    if (slope == 0) return excess == 0;
    if (excess == INT64_MIN || excess % slope != 0 || excess / slope < 0) return false;
    Learn(__builtin_ctzll(size.names & ~known), excess / slope, rule);
    return true;
  }

  // A size with two unknown names waits for the later arguments.
  TVM_FFI_OUTLINE Fault CheckPostponed() {
    for (Names before = ~known; known != before;) {
      before = known;
      for (const Parameter* rule : contract.tensors) {
        const DLTensor* given = TensorIn(args[rule->position]);
        if (given == nullptr || FitsSizes(*rule, given->shape + (given->ndim - rule->sizes.size)))
          continue;
        return culprit = rule, Fault::kSize;
      }
    }
    return Fault::kNone;
  }

  static bool IsEmpty(const DLTensor& given) {
    for (int axis = 0; axis < given.ndim; ++axis) {
      if (given.shape[axis] == 0) return true;
    }
    return false;
  }

  // The usual case, which fits every layout.
  TVM_FFI_INLINE static bool IsRowMajor(const DLTensor& given) {
    if (given.strides == nullptr) return true;
    uint64_t step = 1;
    for (int64_t axis = given.ndim; axis-- != 0; step *= given.shape[axis]) {
      if (static_cast<uint64_t>(given.strides[axis]) != step) return false;
    }
    return true;
  }

  // The stride of an axis of extent 1 is never used, and frameworks put anything there.
  TVM_FFI_OUTLINE static bool FitsLayout(Layout layout, const DLTensor& given) {
    if (layout != Layout::kLastContiguous) return layout == Layout::kStrided || IsContiguous(given);
    int last = given.ndim - 1;
    return given.strides[last] == 1 || given.shape[last] == 1 || IsEmpty(given);
  }

  TVM_FFI_OUTLINE static bool FitsAlignment(const Parameter& rule, const DLTensor& given) {
    return IsAligned(given, rule.alignment) || IsEmpty(given);
  }

  // A bare DLTensor* has no flags.
  TVM_FFI_INLINE bool IsReadOnly(const TVMFFIAny& value) const {
    if (contract.is_read_only == nullptr || value.type_index == kTVMFFIDLTensorPtr) return false;
    bool moved = value.type_index == kTVMFFIObjectRValueRef;
    return contract.is_read_only(moved ? *static_cast<TVMFFIObject**>(value.v_ptr) : value.v_obj);
  }

  bool postponed = false;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_CHECK_H_
