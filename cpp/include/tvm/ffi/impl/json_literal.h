// Writes a default or a metadata entry as JSON, without needing the runtime's JSON writer.
#ifndef TVM_FFI_IMPL_JSON_LITERAL_H_
#define TVM_FFI_IMPL_JSON_LITERAL_H_

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/device.h>
#include <tvm/ffi/impl/sequence.h>

namespace tvm::ffi::impl {

TVM_FFI_OUTLINE std::string JsonFloat(double number) {
  if (number != number) return "NaN";
  if (number - number != 0) return number < 0 ? "-Infinity" : "Infinity";
  char digits[40];
  std::snprintf(digits, sizeof digits, "%.16e", number);
  // Whatever the locale wrote between the first digit and the other 16 is its decimal point.
  return Join({{digits, digits[0] == '-' ? 2u : 1u}, ".", std::strrchr(digits, 'e') - 16});
}

TVM_FFI_OUTLINE std::string JsonLiteral(const TVMFFIAny& value) {
  switch (value.type_index) {
    case kTVMFFINone:
      return "null";
    case kTVMFFIBool:
      return value.v_int64 != 0 ? "true" : "false";
    case kTVMFFIInt:
      return Decimal(value.v_int64);
    case kTVMFFIFloat:
      return JsonFloat(value.v_float64);
    case kTVMFFISmallStr:
    case kTVMFFIStr:
      return Quoted(Content(value));
    case kTVMFFIDataType:
      return Quoted(DLDataTypeToString(value.v_dtype).view());
    case kTVMFFIDevice:
      for (const DeviceName& known : kDeviceNames) {
        if (known.type != value.v_device.device_type) continue;
        return Join({"\"", known.name, ":", Decimal(value.v_device.device_id), "\""});
      }
      break;
    case kTVMFFIBigInt:
      if (Traits<uint64_t>::CheckAnyStrict(&value)) return std::to_string(Read<uint64_t>(value));
      break;
    case kTVMFFIArray: {
      std::string items;
      for (int64_t i = 0; i < SeqCell(value.v_obj).size; ++i) {
        Append(items, {i == 0 ? "" : ",", JsonLiteral(Items(SeqCell(value.v_obj))[i])});
      }
      return Join({"[", items, "]"});
    }
  }
  Throw("TypeError", {"A `", TypeKey(value.type_index),
                      "` cannot be a default or a metadata value; "
                      "use None, a bool, number, string, dtype or device, or an Array of these"});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_JSON_LITERAL_H_
