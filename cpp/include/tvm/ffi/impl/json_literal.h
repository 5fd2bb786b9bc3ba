// Writes a default or a metadata entry as JSON, without needing the runtime's JSON writer.
#ifndef TVM_FFI_IMPL_JSON_LITERAL_H_
#define TVM_FFI_IMPL_JSON_LITERAL_H_

#include <tvm/ffi/device.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/impl/sequence.h>

namespace tvm::ffi::impl {

TVM_FFI_OUTLINE void AppendFloat(std::string& json, double number) {
  if (number != number) return Append(json, {"NaN"});
  if (number - number != 0) return Append(json, {number < 0 ? "-Infinity" : "Infinity"});
  char digits[40];
  std::snprintf(digits, sizeof digits, "%.16e", number);
  // Whatever the locale wrote between the first digit and the other 16 is its decimal point.
  std::string_view text = digits;
  Append(json, {text.substr(0, text[0] == '-' ? 2 : 1), ".", text.substr(text.rfind('e') - 16)});
}

TVM_FFI_OUTLINE void AppendLiteral(std::string& json, const TVMFFIAny& value) {
  switch (value.type_index) {
    case kTVMFFINone:
      return Append(json, {"null"});
    case kTVMFFIBool:
      return Append(json, {value.v_int64 != 0 ? "true" : "false"});
    case kTVMFFIInt:
      return Append(json, {Decimal(value.v_int64)});
    case kTVMFFIFloat:
      return AppendFloat(json, value.v_float64);
    case kTVMFFISmallStr:
    case kTVMFFIStr:
      return AppendQuoted(json, Content(value));
    case kTVMFFIDataType:
      return AppendQuoted(json, DLDataTypeToString(value.v_dtype).view());
    case kTVMFFIDevice:
      for (const DeviceName& known : kDeviceNames) {
        if (known.type != value.v_device.device_type) continue;
        return Append(json, {"\"", known.name, ":", Decimal(value.v_device.device_id), "\""});
      }
      break;
    case kTVMFFIBigInt:
      if (Traits<uint64_t>::CheckAnyStrict(&value)) {
        char digits[24];
        std::snprintf(digits, sizeof digits, "%llu", Read<unsigned long long>(value));
        return Append(json, {digits});
      }
      break;
    case kTVMFFIArray:
      Append(json, {"["});
      for (int64_t i = 0; i < SeqCell(value.v_obj).size; ++i) {
        if (i != 0) Append(json, {","});
        AppendLiteral(json, Items(SeqCell(value.v_obj))[i]);
      }
      return Append(json, {"]"});
  }
  Throw("TypeError", {"A `", TypeKey(value.type_index),
                      "` cannot be a default or a metadata value; "
                      "use None, a bool, number, string, dtype or device, or an Array of these"});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_JSON_LITERAL_H_
