// Says why the arguments of a call break its contract.
#ifndef TVM_FFI_IMPL_CONTRACT_MESSAGES_H_
#define TVM_FFI_IMPL_CONTRACT_MESSAGES_H_

#include <tvm/ffi/impl/contract/check.h>

namespace tvm::ffi::impl::contract {

TVM_FFI_OUTLINE std::string ShowNumbers(const int64_t* numbers, int64_t count) {
  std::string text = "[";
  for (int i = 0; i < count; ++i) text += Join({i == 0 ? "" : ", ", Decimal(numbers[i])});
  return text += "]";
}

TVM_FFI_OUTLINE std::string ShowDevice(DLDevice device) {
  for (const DeviceName& known : kDeviceNames) {
    if (known.type == device.device_type) return Join({known.name, ":", Decimal(device.device_id)});
  }
  return Join({"device type ", Decimal(device.device_type)});
}

TVM_FFI_OUTLINE std::string ShowType(const TVMFFIAny& value) {
  int32_t type = value.type_index;
  if (type == kTVMFFINone || (type == kTVMFFIDLTensorPtr && value.v_ptr == nullptr)) return "None";
  if (TensorIn(value) != nullptr) return "a tensor";
  if (type == kTVMFFIOpaquePyObject) return "another Python object";
  if (type == kTVMFFIArray) return "a sequence";
  bool text = type == kTVMFFISmallStr || type == kTVMFFIStr || type == kTVMFFIRawStr;
  return Join({"of type ", text ? "str" : TypeKey(type)});
}

// Such as `, and x makes d = 64`, for each of the names that is known.
TVM_FFI_OUTLINE std::string ShowKnownSizes(const Check& check, Names names) {
  std::string text;
  for (names &= check.known; names != 0; names &= names - 1) {
    int name = __builtin_ctzll(names);
    const Parameter& source = *check.size_from[name];
    text += Join({", and ", source.has_text ? source.name : "the call", " makes ",
                  check.contract.size_names[name], " = ", Decimal(check.sizes[name])});
  }
  return text;
}

TVM_FFI_OUTLINE std::string ShowWantedDType(const Check& check, const Parameter& rule) {
  int variable = rule.dtype_variable;
  if (variable >= 0 && (check.known_dtypes >> variable & 1)) {
    std::string_view name = check.contract.dtype_variables[variable];
    return Join({name, ", and ", check.dtype_from[variable]->name, " makes ", name, " = ",
                 DTypeName(check.dtypes[variable])});
  }
  std::string text;
  for (int i = 0; i < rule.dtypes.size; ++i) {
    text += Join({i == 0                      ? ""
                  : i + 1 == rule.dtypes.size ? " or "
                                              : ", ",
                  DTypeName(rule.dtypes[i])});
  }
  return text;
}

TVM_FFI_OUTLINE std::string ShowShapeReason(const Check& check, Fault fault) {
  const Parameter& rule = *check.culprit;
  if (fault == Fault::kRank) {
    return Join({", of rank ", Decimal(rule.sizes.size), rule.leading ? " or more" : ""});
  }
  if (fault == Fault::kLeading) {
    return Join({", and ", check.leading_from->name,
                 " makes ... = ", ShowNumbers(check.leading, check.leading_count)});
  }
  std::string text = ShowKnownSizes(check, check.bad_size->names);
  if (Names open = check.bad_size->names & ~check.known) {
    text +=
        Join({", and no size ", check.contract.size_names[__builtin_ctzll(open)], " gives that"});
  }
  return text;
}

// What follows the name of the parameter.
TVM_FFI_OUTLINE std::string ShowFault(const Check& check, Fault fault) {
  const Contract& contract = check.contract;
  const Parameter& rule = *check.culprit;
  const TVMFFIAny& value = check.args[check.culprit->position];
  if (fault == Fault::kNoInteger) {
    if (value.type_index == kTVMFFIBigInt) return "is a size, and must fit 64 bits";
    return Join({"is ", ShowType(value), ", but must be an integer"});
  }
  if (fault == Fault::kNegative) {
    return Join({"is ", Decimal(value.v_int64), ", but is a size and cannot be negative"});
  }
  if (fault == Fault::kNoTensor) {
    return Join({"is ", ShowType(value), ", but must be a tensor: ", rule.text});
  }
  const DLTensor& given = *TensorIn(value);
  std::string shape = ShowNumbers(given.shape, given.ndim);
  switch (fault) {
    case Fault::kDType:
      return Join(
          {"has dtype ", DTypeName(given.dtype), ", but must be ", ShowWantedDType(check, rule)});
    case Fault::kDevice:
      return Join({"is on device ", ShowDevice(given.device), ", but must be on ",
                   check.device_from == nullptr ? contract.device->name
                                                : Join({ShowDevice(check.device), ", as ",
                                                        check.device_from->name, " is"})});
    case Fault::kLayout:
      return Join({"has strides ", ShowNumbers(given.strides, given.ndim), " for shape ", shape,
                   ", but must be contiguous",
                   rule.layout == Layout::kContiguous ? "" : " along its last axis"});
    case Fault::kAlignment:
      return Join(
          {"is not aligned: it must start at a multiple of ", Decimal(rule.alignment), " bytes"});
    case Fault::kReadOnly:
      return Join({"is read-only, but must be writable, since it is marked `",
                   rule.mode == Mode::kMut ? "mut`" : "out`"});
    default:
      return Join(
          {"has shape ", shape, ", but must be ", rule.sizes_text, ShowShapeReason(check, fault)});
  }
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowFault(const Check& check, Fault fault) {
  bool of_type = fault == Fault::kNoInteger || fault == Fault::kNoTensor || fault == Fault::kDType;
  bool too_large =
      fault == Fault::kNoInteger && check.args[check.culprit->position].type_index == kTVMFFIBigInt;
  Throw(too_large ? "OverflowError"
        : of_type ? "TypeError"
                  : "ValueError",
        {check.contract.label, ": ", check.culprit->name, " ", ShowFault(check, fault)});
}

inline void Require(Check& check) {
  if (Fault fault = check.Run(); fault != Fault::kNone) ThrowFault(check, fault);
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_MESSAGES_H_
