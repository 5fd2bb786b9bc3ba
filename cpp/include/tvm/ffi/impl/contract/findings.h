// What the arguments of one call make of a contract's variables and formulas.
#ifndef TVM_FFI_IMPL_CONTRACT_FINDINGS_H_
#define TVM_FFI_IMPL_CONTRACT_FINDINGS_H_

#include <tvm/ffi/impl/contract/memory.h>

namespace tvm::ffi::impl::contract {

// clang-format off
enum class Fault {
  kNone,
  // These are a TypeError.
  kWrongValue, kNoField, kBound, kNoTensor, kDType,
  kNegative, kDevice, kRank, kSize, kNoShape, kUndecided, kFormula, kLayout, kAlignment,
  kRowAlignment, kReadOnly, kSelfOverlap, kOverlap, kCondition,
};
// clang-format on

// Null if the value has no such field.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline const TVMFFIFieldInfo* FieldOf(const TVMFFIAny& value,
                                                                      std::string_view name) {
  if (!HoldsObject(value)) return nullptr;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(value.type_index);
  for (;; type = type->type_ancestors[type->type_depth - 1]) {
    for (int i = 0; i < type->num_fields; ++i) {
      if (View(type->fields[i].name) == name) return &type->fields[i];
    }
    if (type->type_depth == 0) return nullptr;
  }
}

// The data is null for anything but a string.
TVM_FFI_OUTLINE std::string_view TextIn(const TVMFFIAny& value) {
  if (value.type_index == kTVMFFIRawStr) return value.v_c_str;
  return IsString(value) ? Content(value) : std::string_view();
}

inline int FieldSlot(const Variable& variable) {
  return variable.index + (variable.kind == Variable::kDType ? kMostNames : 0);
}

// The members are left uninitialised, for speed, until a mask or a position says otherwise.
struct TVM_FFI_LOCAL Findings {
  Findings(const Contract& rules, const TVMFFIAny* arguments) : contract(rules), args(arguments) {}

  // For a condition, `judging` is set. Then the unknown part of an `and` or an `or` need not
  // matter, and the stride of an axis that is never stepped along is unknown.
  Value Evaluate(const Formula& formula, bool judging = false) const {
    if (formula.op <= Op::kText) return {formula.number};
    if (formula.op > Op::kLength) return EvaluateParts(formula, judging);
    if (known & formula.names) return {sizes[formula.number]};
    return {0, Status::kUnknown};
  }

  // The shapes that apply. Null if a condition has no value, and then `status` says why.
  TVM_FFI_NO_INLINE const Shape* GroupOf(const Parameter& rule) const {
    const Shape* group = rule.shapes;
    for (; group->condition != nullptr; group = group->otherwise) {
      Value holds = Evaluate(*group->condition);
      if (holds.status == Status::kUnknown) status = holds.status, bad_formula = group->condition;
      if (holds.status != Status::kKnown) return nullptr;
      if (holds.number != 0) break;
    }
    return group;
  }

  // Gives the argument or the field that the variable names, and for an enum, its value. `owner`
  // keeps that alive. Null if there is no such field.
  TVM_FFI_OUTLINE const TVMFFIAny* ValueOf(const Variable& variable, Any& owner) const {
    const TVMFFIAny* value = &args[variable.source->position];
    if (!variable.field.empty() && value->type_index != kTVMFFINone) {
      if (takes_field_tables && value->type_index == kTVMFFIOpaquePtr) {
        return static_cast<const TVMFFIAny*>(value->v_ptr) + FieldSlot(variable);
      }
      value = ReadField(*value, variable.field, owner);
    }
    if (value == nullptr || value->type_index < kTVMFFIDynObjectBegin) return value;
    const char* index = variable.kind == Variable::kText ? "_str_index" : "_int_index";
    const TVMFFIAny* member = ReadField(*value, index, owner);
    return member != nullptr ? member : value;
  }

  const Contract& contract;
  const TVMFFIAny* args;
  bool has_symbols = false;         // whether kSymbolic may stand for an integer
  bool takes_field_tables = false;  // whether a pointer to its fields may stand for an object

  // What has been learnt. Each `_from` is the parameter that decided.
  Names known = 0;
  uint32_t known_dtypes = 0;
  const Parameter* device_from = nullptr;
  DLDevice device;
  int64_t sizes[kMostNames];  // of a run, its length; of a string, its index, or -1
  const int64_t* runs[kMostNames];
  DLDataType dtypes[kMostDTypes];
  const Parameter *size_from[kMostNames], *dtype_from[kMostDTypes];

  // Why the last formula that had no value had none.
  mutable Status status;
  mutable const Formula* bad_formula;
  const Variable* bad_variable;  // for a fault in a source

 protected:
  void Learn(int name, int64_t value, const Parameter& from) {
    known |= Bit(name);
    sizes[name] = value;
    size_from[name] = &from;
  }

  TVM_FFI_NO_INLINE Fault ReadSources() {
    for (const Variable* variable : contract.sources) {
      const TVMFFIAny& value = args[variable->source->position];
      if (variable->kind == Variable::kInteger && variable->field.empty() &&
          (value.type_index == kTVMFFIInt || value.type_index == kTVMFFIBool) &&
          value.v_int64 >= (variable->is_size ? 0 : kSymbolic + 1)) {
        Learn(variable->index, value.v_int64, *variable->source);
      } else if (Fault fault = ReadSource(*variable); fault != Fault::kNone) {
        return bad_variable = variable, fault;
      }
    }
    return Fault::kNone;
  }

 private:
  TVM_FFI_OUTLINE static const TVMFFIAny* ReadField(const TVMFFIAny& object, std::string_view name,
                                                    Any& owner) {
    const TVMFFIFieldInfo* field = FieldOf(object, name);
    if (field == nullptr) return nullptr;
    TVMFFIAny value{};
    CheckStatus(field->getter(reinterpret_cast<char*>(object.v_obj) + field->offset, &value));
    Release(std::exchange(*owner.slot(), value));
    return &owner.raw();
  }

  TVM_FFI_OUTLINE Fault ReadSource(const Variable& variable) {
    Any owner;
    const TVMFFIAny* value = ValueOf(variable, owner);
    if (value == nullptr) return Fault::kNoField;
    int32_t type = value->type_index;
    if (type == kTVMFFINone &&
        (variable.source->optional || value != &args[variable.source->position])) {
      return Fault::kNone;
    }
    int64_t number = value->v_int64;
    if (variable.kind == Variable::kLength) {
      if (ListIn(*value) == nullptr) return Fault::kWrongValue;
      number = ListIn(*value)->size;
    } else if (variable.kind == Variable::kInteger) {
      if (type != kTVMFFIInt && type != kTVMFFIBool) return Fault::kWrongValue;
      if (has_symbols && number == kSymbolic) return Fault::kNone;
      if (number < 0 && variable.is_size) return Fault::kNegative;
    } else if (type == kTVMFFIDataType && variable.kind == Variable::kDType) {
      return LearnDType(variable, value->v_dtype);
    } else {
      std::string_view text = TextIn(*value);
      if (text.data() == nullptr) return Fault::kWrongValue;
      if (DLDataType named; variable.kind == Variable::kDType) {
        return ReadDType(text, &named) ? LearnDType(variable, named) : Fault::kWrongValue;
      }
      for (number = contract.strings.size; number-- > 0 && contract.strings[number] != text;) {
      }
    }
    return Learn(variable.index, number, *variable.source), Fault::kNone;
  }

  TVM_FFI_OUTLINE Fault LearnDType(const Variable& variable, DLDataType dtype) {
    known_dtypes |= uint32_t{1} << variable.index;
    dtypes[variable.index] = dtype;
    dtype_from[variable.index] = variable.source;
    return variable.bound == nullptr || variable.bound->Allows(dtype) ? Fault::kNone
                                                                      : Fault::kBound;
  }

  Value Failed(const Formula& formula, Status why) const {
    return bad_formula = &formula, Value{0, status = why};
  }

  TVM_FFI_NO_INLINE Value EvaluateParts(const Formula& formula, bool judging) const {
    Op op = formula.op;
    if (op == Op::kIsNone) return {args[formula.number].type_index == kTVMFFINone};
    if (op == Op::kStride) return Stride(formula, judging);
    if (op == Op::kProduct) return Product(formula);
    Value a = Evaluate(op == Op::kIf ? *formula.condition : *formula.a, judging);
    bool is_logical = op == Op::kAnd || op == Op::kOr;
    if (a.status > Status::kUnknown || (a.status == Status::kUnknown && op == Op::kIf)) return a;
    if (is_logical && a.status == Status::kKnown && (a.number != 0) == (op == Op::kOr)) return a;
    Value b = Evaluate(op == Op::kIf && a.number != 0 ? *formula.a : *formula.b, judging);
    if (a.status == Status::kUnknown) {
      bool decides = b.status == Status::kKnown && (b.number != 0) == (op == Op::kOr);
      return is_logical && judging && decides ? b : a;
    }
    if (op < Op::kEqual || b.status != Status::kKnown) return b;
    Value value = Apply(op, a.number, b.number);
    return value.status == Status::kKnown ? value : Failed(formula, value.status);
  }

  TVM_FFI_OUTLINE Value Product(const Formula& formula) const {
    if (!(known & formula.names)) return {0, Status::kUnknown};
    int64_t product = 1;
    bool overflow = false, symbolic = false;
    for (int64_t i = 0; i < sizes[formula.number]; ++i) {
      int64_t extent = runs[formula.number][i];
      if (extent == 0) return {0};
      symbolic |= extent == kSymbolic;
      overflow |= __builtin_mul_overflow(product, extent, &product);
    }
    if (symbolic) return {0, Status::kUnknown};
    return overflow ? Failed(formula, Status::kOverflow) : Value{product};
  }

  TVM_FFI_INLINE Value Stride(const Formula& formula, bool judging) const {
    const DLTensor* given = TensorIn(args[formula.number]);
    if (given == nullptr) return {0, Status::kUnknown};
    int64_t axis = formula.a->number + (formula.a->number < 0 ? given->ndim : 0);
    if (axis < 0 || axis >= given->ndim) return Failed(formula, Status::kNoSuchAxis);
    int64_t stride = StrideOf(*given, static_cast<int>(axis));
    bool is_idle = judging && (given->shape[axis] == 1 || IsEmpty(*given));
    return {stride, is_idle || stride == kSymbolic ? Status::kUnknown : Status::kKnown};
  }
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_FINDINGS_H_
