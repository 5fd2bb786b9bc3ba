// Says why the arguments of a call break its contract.
#ifndef TVM_FFI_IMPL_CONTRACT_MESSAGES_H_
#define TVM_FFI_IMPL_CONTRACT_MESSAGES_H_

#include <tvm/ffi/impl/contract/check.h>

namespace tvm::ffi::impl::contract {

class TVM_FFI_LOCAL Message : public Writer {
 public:
  TVM_FFI_OUTLINE explicit Message(const Check& check) : check_(check) {
    write("%s: ", check.contract.label.c_str());
  }

  [[noreturn]] TVM_FFI_OUTLINE void RaiseFault(Fault fault) {
    const char* kind = fault <= Fault::kDType ? "TypeError" : "ValueError";
    if (fault <= Fault::kBound || fault == Fault::kNegative) {
      if (PutSourceFault(fault) == kTVMFFIBigInt) kind = "OverflowError";
    } else if (fault == Fault::kCondition) {
      PutConditionFault();
    } else {
      PutPlace(check_.culprit);
      PutTensorFault(fault);
    }
    Raise(kind);
  }

  // Says why the last formula that had no value had none.
  TVM_FFI_OUTLINE void PutFormulaFault() {
    const Formula& formula = *check_.bad_formula;
    write(check_.status == Status::kOverflow         ? "`%v` does not fit 64 bits"
          : check_.status == Status::kDivisionByZero ? "`%v` divides by zero"
                                                     : "`%v` names an axis that the tensor lacks",
          &formula.text);
    PutValues(&formula);
  }

  // Such as `, and x makes d = 64`, for each name and stride that is known and not yet shown.
  TVM_FFI_OUTLINE void PutValues(const Formula* formula) {
    if (formula == nullptr) return;
    if (formula->op == Op::kStride) {
      Value stride = check_.Evaluate(*formula);
      if (stride.status == Status::kKnown) write(", and %v = %n", &formula->text, stride.number);
    } else if (formula->op == Op::kIsNone) {
      bool absent = check_.args[formula->number].type_index == kTVMFFINone;
      write(", and %p is %s", &check_.contract.parameters[formula->number],
            absent ? "None" : "given");
    } else if (formula->a != nullptr) {
      PutValues(formula->condition), PutValues(formula->a), PutValues(formula->b);
    } else if (formula->names & check_.known & ~shown_) {
      shown_ |= formula->names;
      PutVariable(*check_.contract.names[formula->number]);
    }
  }

  TVM_FFI_OUTLINE void PutType(const TVMFFIAny& value) {
    int32_t type = value.type_index;
    std::string_view key = TextIn(value).data() != nullptr ? "str" : TypeKey(type);
    bool is_none = type == kTVMFFINone || (type == kTVMFFIDLTensorPtr && value.v_ptr == nullptr);
    write(is_none                         ? " is None"
          : TensorIn(value) != nullptr    ? " is a tensor"
          : type == kTVMFFIOpaquePyObject ? " is another Python object"
          : type == kTVMFFIArray          ? " is a sequence"
                                          : " is of type %v",
          &key);
  }

 private:
  TVM_FFI_OUTLINE void PutVariable(const Variable& variable) {
    const Parameter* from = check_.size_from[variable.index];
    int64_t number = check_.sizes[variable.index];
    write(", and %s makes %v = ", from->has_text ? from->name.c_str() : "the call", &variable.name);
    if (variable.kind == Variable::kRun) {
      return write("%a", check_.runs[variable.index], static_cast<int>(number));
    }
    if (variable.kind != Variable::kText) return write("%n", number);
    Any owner;
    std::string_view content = TextIn(*check_.ValueOf(variable, owner)).substr(0, 100);
    write("'%v'", &content);
  }

  TVM_FFI_OUTLINE void PutPlace(Place place) {
    write("%p", place.rule);
    const TVMFFIAny* argument = &check_.args[place.rule->position];
    if (place.value != argument)
      write("[%d]", static_cast<int>(place.value - Items(*ListIn(*argument))));
  }

  TVM_FFI_OUTLINE void PutDTypes(const Parameter& rule) {
    for (int i = 0; i < rule.dtypes.size; ++i) {
      write(i == 0 ? "%t" : i + 1 == rule.dtypes.size ? " or %t" : ", %t", rule.dtypes[i]);
    }
  }

  // Returns the type of the value.
  TVM_FFI_OUTLINE int32_t PutSourceFault(Fault fault) {
    const Variable& variable = *check_.bad_variable;
    if (fault == Fault::kNoField) {
      write("%p", variable.source);
      PutType(check_.args[variable.source->position]);
      return write(", which has no registered field %v", &variable.field), kTVMFFINone;
    }
    Any owner;
    const TVMFFIAny& value = *check_.ValueOf(variable, owner);
    write(variable.kind == Variable::kLength ? "%p" : "", variable.source);
    write(variable.kind == Variable::kLength ? "" : "%v", &variable.name);
    if (fault == Fault::kNegative) {
      write(" is %n, but is a size and cannot be negative", value.v_int64);
    } else if (fault == Fault::kBound) {
      write(" is %t, but must be ", check_.dtypes[variable.index]);
      PutDTypes(*variable.bound);
    } else if (value.type_index == kTVMFFIBigInt && variable.kind == Variable::kInteger) {
      return write(" is named in the contract, and must fit 64 bits"), kTVMFFIBigInt;
    } else {
      PutType(value);
      write(", but must be %s", variable.kind == Variable::kInteger ? "an integer"
                                : variable.kind == Variable::kText  ? "a string"
                                : variable.kind == Variable::kDType ? "a dtype"
                                                                    : "a list");
    }
    return kTVMFFINone;
  }

  TVM_FFI_OUTLINE void PutConditionFault() {
    const Formula* part = check_.bad_condition;
    write("the condition `%v` ", &part->text);
    if (check_.Evaluate(*part, true).status != Status::kKnown) {
      return write("has no value: "), PutFormulaFault();
    }
    while (part->op == Op::kAnd) {
      Value first = check_.Evaluate(*part->a, true);
      part = first.status == Status::kKnown && first.number == 0 ? part->a : part->b;
    }
    bool is_whole = part->text.size() == check_.bad_condition->text.size();
    write(is_whole ? "does not hold" : "does not hold at `%v`", &part->text);
    PutValues(part);
  }

  TVM_FFI_OUTLINE void PutTensorFault(Fault fault) {
    const Parameter& rule = *check_.culprit.rule;
    const TVMFFIAny& value = *check_.culprit.value;
    if (fault == Fault::kNoTensor) {
      bool is_whole = &value == &check_.args[rule.position];
      if (is_whole && value.type_index == kTVMFFINone && rule.is_allocated()) {
        return write(" must be given, since the other arguments do not settle %s",
                     rule.text.c_str());
      }
      PutType(value);
      return write(", but must be %s: %s",
                   rule.is_list && is_whole ? "a list of tensors" : "a tensor", rule.text.c_str());
    }
    const DLTensor& given = *TensorIn(value);
    if (fault == Fault::kDType) {
      write(" has dtype %t, but must be ", given.dtype);
      int index = rule.dtype_variable;
      if (index < 0 || !(check_.known_dtypes >> index & 1)) return PutDTypes(rule);
      const Variable& variable = *check_.contract.dtype_variables[index];
      const Parameter* from = check_.dtype_from[index];
      write("%v, and %s makes %v = %t", &variable.name,
            from->has_text ? from->name.c_str() : "the call", &variable.name, check_.dtypes[index]);
    } else if (fault == Fault::kDevice) {
      write(" is on device %e, but must be on ", given.device);
      if (rule.host) return write("the host");
      if (check_.device_from == nullptr) return write("%s", check_.contract.device->name);
      write("%e, as %p is", check_.device, check_.device_from);
    } else if (fault <= Fault::kFormula) {
      write(" has shape %a, but must be %v", given.shape, given.ndim, &rule.shapes_text);
      PutShapeReason(fault, rule);
    } else if (fault == Fault::kAlignment) {
      write(" is not aligned: it must start at a multiple of %d bytes", rule.alignment);
    } else if (fault == Fault::kReadOnly) {
      write(" is read-only, but must be writable, since it is marked `%s`",
            kModes[static_cast<int>(rule.mode)]);
    } else if (fault == Fault::kOverlap) {
      write(" is written, but overlaps ");
      PutPlace(check_.overlapped);
      write(rule.aliases.size == 0 ? " in memory. Pass a copy of one of them"
                                   : " in memory. An `alias` allows only the very same tensor");
    } else {
      PutLayoutFault(fault, rule, given);
    }
  }

  TVM_FFI_OUTLINE void PutLayoutFault(Fault fault, const Parameter& rule, const DLTensor& given) {
    write(given.strides != nullptr ? " has strides %a for" : " has", given.strides, given.ndim);
    write(" shape %a, but ", given.shape, given.ndim);
    write(fault == Fault::kSelfOverlap         ? "is written, so it must not overlap itself"
          : fault == Fault::kRowAlignment      ? "its rows must be aligned to %d bytes"
          : rule.layout == Layout::kContiguous ? "must be contiguous"
                                               : "must be contiguous along its last axis",
          rule.row_alignment);
  }

  TVM_FFI_OUTLINE void PutShapeReason(Fault fault, const Parameter& rule) {
    if (fault == Fault::kFormula) return write(", where "), PutFormulaFault();
    if (fault == Fault::kUndecided) {
      return write(", and this call does not settle `%v`", &check_.bad_formula->text);
    }
    const Shape& shape = *check_.bad_shape;
    if (fault == Fault::kRank && shape.runs < 2 && !rule.has_choice) {
      return write(shape.runs == 0 ? ", of rank %d" : ", of rank %d or more", shape.single);
    }
    if (fault != Fault::kNoShape && rule.has_choice) write(", here %v", &shape.text);
    const Shape* applied = check_.GroupOf(rule);
    for (const Shape* group = rule.shapes; group != nullptr; group = group->otherwise) {
      PutValues(group->condition);
      if (group == applied) break;
    }
    if (fault != Fault::kSize) {
      for (const Shape* each = &shape; each != nullptr; each = each->alternative) {
        for (const Axis& axis : *each) PutValues(axis.formula);
      }
      return;
    }
    const Formula* size = check_.bad_axis->formula;
    PutValues(size);
    if (Names open = size->names & ~check_.known) {
      write(", and no size %v gives that", &check_.contract.names[__builtin_ctzll(open)]->name);
    }
  }

  Writer& write = *this;
  const Check& check_;
  Names shown_ = 0;
};

[[noreturn]] TVM_FFI_OUTLINE void ThrowFault(const Check& check, Fault fault) {
  Message(check).RaiseFault(fault);
}

inline void Require(Check& check) {
  if (Fault fault = check.Run(); fault != Fault::kNone) ThrowFault(check, fault);
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_MESSAGES_H_
