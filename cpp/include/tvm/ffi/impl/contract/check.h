// Checks the arguments of one call against a contract.
#ifndef TVM_FFI_IMPL_CONTRACT_CHECK_H_
#define TVM_FFI_IMPL_CONTRACT_CHECK_H_

#include <tvm/ffi/impl/contract/shapes.h>

namespace tvm::ffi::impl::contract {

// An argument, or an item of one that is a list.
struct TVM_FFI_LOCAL Place {
  const Parameter* rule;
  const TVMFFIAny* value;
};

struct TVM_FFI_LOCAL Check : ShapeCheck {
  // There must be an argument for each parameter. One that is allocated may be None.
  using ShapeCheck::ShapeCheck;

  TVM_FFI_NO_INLINE Fault Run() {
    if (TVM_FFI_PREDICT_FALSE(contract.sources.size != 0)) {
      if (Fault fault = ReadSources(); fault != Fault::kNone) return fault;
    }
    // Symbols are left to the general way.
    if (TVM_FFI_PREDICT_FALSE(has_symbols)) postponed = true;
    for (int at = 0, count = postponed ? 0 : contract.tensors.size;
         (at = SkipUsual(at, count)) != count;) {
      if (Fault fault = CheckArgument(*contract.tensors[at++]); fault != Fault::kNone) return fault;
    }
    if (TVM_FFI_PREDICT_FALSE(postponed || contract.conditions.size != 0)) {
      if (Fault fault = CheckRest(); fault != Fault::kNone) return fault;
    }
    for (const Parameter* rule : contract.written) {
      Reach own = reaches_[rule->order];
      int met = contract.bystanders.size + rule->is_list;
      for (int at = contract.tensors.size; at-- != 0;) met += own.Meets(reaches_[at]);
      if (TVM_FFI_PREDICT_FALSE(met > 1) && OverlapsAny(*rule)) return Fault::kOverlap;
    }
    return Fault::kNone;
  }

  bool has_missing = false;  // whether a tensor is yet to be allocated

  // Where a fault lies. `overlapped` is the other tensor of kOverlap.
  Place culprit, overlapped;
  const Formula* bad_condition;

 private:
  // Passes the tensors that are plainly good, and stops at one that needs CheckArgument.
  TVM_FFI_INLINE int SkipUsual(int at, int count) {
    for (; at != count; ++at) {
      const Parameter& rule = *contract.tensors[at];
      const TVMFFIAny& value = args[rule.position];
      const DLTensor* given = TensorIn(value);
      const Shape* shape = TVM_FFI_PREDICT_TRUE(rule.is_usual) ? rule.shapes : PlainShape(rule);
      Names seen = known;
      uint64_t elements;
      if (TVM_FFI_PREDICT_FALSE(given == nullptr || shape == nullptr ||
                                !FitsDType(rule, given->dtype) ||
                                !FitsDevice(rule, given->device) ||
                                !FitsNames(rule, *shape, *given, seen, elements))) {
        break;
      }
      known = seen;
      uint64_t start = reinterpret_cast<uintptr_t>(given->data) + given->byte_offset;
      reaches_[at] = {start, start + elements * BitsOf(*given) / 8};
      if (TVM_FFI_PREDICT_FALSE(elements == 0 || rule.has_extras) &&
          !FitsExtras(rule, *shape, *given, elements != 0)) {
        break;
      }
      if (rule.mode != Mode::kRead && TVM_FFI_PREDICT_FALSE(IsReadOnly(value))) break;
    }
    return at;
  }

  TVM_FFI_OUTLINE const Shape* PlainShape(const Parameter& rule) const {
    const Shape* shape = rule.is_list || rule.host ? nullptr : GroupOf(rule);
    return shape != nullptr && shape->is_plain ? shape : nullptr;
  }

  TVM_FFI_OUTLINE bool FitsExtras(const Parameter& rule, const Shape& shape, const DLTensor& given,
                                  bool is_row_major) {
    return FitsFormulas(rule, shape, given) &&
           (is_row_major || CheckLayout(rule, given, reaches_[rule.order]) == Fault::kNone) &&
           (rule.alignment == 1 || CheckAlignment(rule, given) == Fault::kNone);
  }

  TVM_FFI_OUTLINE Fault CheckArgument(const Parameter& rule) {
    const TVMFFIAny& value = args[rule.position];
    culprit = {&rule, &value};
    reaches_[rule.order] = {};
    if (value.type_index == kTVMFFINone && !rule.always_given()) {
      return has_missing |= rule.is_inferred, Fault::kNone;
    }
    if (!rule.is_list) return CheckTensor(rule, value);
    const TVMFFISeqCell* list = ListIn(value);
    if (list == nullptr) return Fault::kNoTensor;
    for (int64_t i = 0; i < list->size; ++i) {
      Fault fault = CheckTensor(rule, *(culprit.value = Items(*list) + i));
      if (fault != Fault::kNone) return fault;
    }
    return reaches_[rule.order] = {0, UINT64_MAX}, Fault::kNone;
  }

  TVM_FFI_OUTLINE Fault CheckTensor(const Parameter& rule, const TVMFFIAny& value) {
    const DLTensor* given = TensorIn(value);
    if (given == nullptr) return Fault::kNoTensor;
    if (!FitsDType(rule, given->dtype)) return Fault::kDType;
    if (!(rule.host ? IsHost(given->device) : FitsDevice(rule, given->device)))
      return Fault::kDevice;
    Fault fault = FitShapes(rule, *given);
    if (fault == Fault::kNone) fault = CheckLayout(rule, *given, reaches_[rule.order]);
    if (fault == Fault::kNone) fault = CheckAlignment(rule, *given);
    bool refused = fault == Fault::kNone && rule.mode != Mode::kRead && IsReadOnly(value);
    return refused ? Fault::kReadOnly : fault;
  }

  // What waits for a later argument gets more rounds, for as long as they teach anything. The
  // conditions follow.
  TVM_FFI_OUTLINE Fault CheckRest() {
    for (Names before = ~known; std::exchange(postponed, false) && !is_last_round;) {
      is_last_round = std::exchange(before, known) == known;
      for (const Parameter* rule : contract.tensors) {
        if (Fault fault = CheckArgument(*rule); fault != Fault::kNone) return fault;
      }
    }
    for (const Formula* condition : contract.conditions) {
      // What is true of the strides as they are needs no closer look.
      if (Value plain = Evaluate(*condition); plain.status == Status::kKnown && plain.number)
        continue;
      Value holds = Evaluate(*condition, true);
      if (holds.status == Status::kUnknown || holds.number != 0) continue;
      return bad_condition = condition, Fault::kCondition;
    }
    return Fault::kNone;
  }

  TVM_FFI_OUTLINE bool OverlapsAny(const Parameter& rule) {
    for (const Parameter* other : contract.tensors) {
      if (other == &rule && !rule.is_list) continue;
      if (reaches_[rule.order].Meets(reaches_[other->order]) && Overlap(rule, *other)) return true;
    }
    for (const Parameter* other : contract.bystanders) {
      if (Overlap(rule, *other)) return true;
    }
    return false;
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
    DLDeviceType type = given.device_type;
    if (device_from != nullptr) return std::memcmp(&given, &device, sizeof device) == 0;
    if (contract.device != nullptr && type != contract.device->type && type != kAnyDevice) {
      return false;
    }
    device = given;
    device_from = &rule;
    return true;
  }

  static bool IsHost(DLDevice given) {
    DLDeviceType type = given.device_type;
    return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost || type == kAnyDevice;
  }

  // The stride of an axis of extent 1 is never used, and frameworks put anything there.
  TVM_FFI_OUTLINE Fault CheckLayout(const Parameter& rule, const DLTensor& given,
                                    Reach& reach) const {
    reach = ReachOf(given);
    if (given.strides == nullptr) return Fault::kNone;
    if (rule.layout != Layout::kStrided && reach.high != 0 && given.ndim != 0) {
      int last = given.ndim - 1;
      bool fits = rule.layout == Layout::kContiguous
                      ? IsContiguous(given)
                      : given.strides[last] == 1 || given.shape[last] == 1;
      if (!fits) return Fault::kLayout;
    }
    return rule.mode != Mode::kRead && OverlapsItself(given) ? Fault::kSelfOverlap : Fault::kNone;
  }

  TVM_FFI_OUTLINE static Fault CheckAlignment(const Parameter& rule, const DLTensor& given) {
    Fault fault = IsAligned(given, rule.alignment) ? Fault::kNone : Fault::kAlignment;
    for (int axis = 0; axis < given.ndim - 1 && fault == Fault::kNone; ++axis) {
      if (rule.row_alignment == 1 || given.shape[axis] <= 1) continue;
      uint64_t bits = Magnitude(StrideOf(given, axis)) * BitsOf(given);  // 0 for a symbol
      if (bits & (8 * rule.row_alignment - 1)) fault = Fault::kRowAlignment;
    }
    return fault == Fault::kNone || IsEmpty(given) ? Fault::kNone : fault;
  }

  // A bare DLTensor* has no flags.
  TVM_FFI_INLINE bool IsReadOnly(const TVMFFIAny& value) const {
    if (value.type_index == kTVMFFIDLTensorPtr || contract.is_read_only == nullptr) return false;
    bool moved = value.type_index == kTVMFFIObjectRValueRef;
    return contract.is_read_only(moved ? *static_cast<TVMFFIObject**>(value.v_ptr) : value.v_obj);
  }

  struct Located {
    Reach reach;
    Place place;
  };

  // Whether a tensor of the first, which is written, overlaps one of the second. Lists can be long,
  // so the tensors are sorted by address.
  TVM_FFI_OUTLINE bool Overlap(const Parameter& written, const Parameter& other) {
    const TVMFFISeqCell* lists[] = {ListIn(args[written.position]), ListIn(args[other.position])};
    size_t count = 0, room = (lists[0] ? lists[0]->size : 1) + (lists[1] ? lists[1]->size : 1);
    Located two[2];
    Allocation many{room > 2 ? Allocate(room * sizeof(Located)) : nullptr};
    Located* all = room > 2 ? static_cast<Located*>(many.memory) : two;
    for (int side = 0; side < (&written == &other ? 1 : 2); ++side) {
      const Parameter* rule = side == 0 ? &written : &other;
      const TVMFFIAny* values = lists[side] ? Items(*lists[side]) : &args[rule->position];
      for (int64_t i = 0; i < (lists[side] ? lists[side]->size : 1); ++i) {
        const DLTensor* given = TensorIn(values[i]);
        if (given && given->data) all[count++] = {ReachOf(*given), {rule, &values[i]}};
      }
    }
    if (count > 2) std::qsort(all, count, sizeof(Located), CompareAddresses);
    bool may_be_same = false;
    for (const Parameter* alias : written.aliases) may_be_same |= alias == &other;
    for (const Parameter* alias : other.aliases) may_be_same |= alias == &written;
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = i + 1; j < count && all[j].reach.low < all[i].reach.high; ++j) {
        bool in_order = all[i].place.rule == &written;
        culprit = all[in_order ? i : j].place, overlapped = all[in_order ? j : i].place;
        if (culprit.rule != &written || overlapped.rule != &other) continue;
        const DLTensor &a = *TensorIn(*culprit.value), &b = *TensorIn(*overlapped.value);
        if (!(may_be_same && AreSame(a, b)) && OverlapSearch().Finds(a, b)) return true;
      }
    }
    return false;
  }

  static int CompareAddresses(const void* a, const void* b) {
    uint64_t first = static_cast<const Located*>(a)->reach.low;
    uint64_t second = static_cast<const Located*>(b)->reach.low;
    return (first > second) - (first < second);
  }

  Reach reaches_[kMostParameters];  // in the order of checking; of a list, everything
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_CHECK_H_
