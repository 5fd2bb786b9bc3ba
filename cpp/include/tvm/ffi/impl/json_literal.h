// Writes a default or a metadata entry as JSON, without needing the runtime's JSON writer.
#ifndef TVM_FFI_IMPL_JSON_LITERAL_H_
#define TVM_FFI_IMPL_JSON_LITERAL_H_

#include <tvm/ffi/device.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/impl/sequence.h>

namespace tvm::ffi::impl {

TVM_FFI_OUTLINE void AddFloat(Text& json, double number) {
  if (number != number) return json.Add({"NaN"});
  if (number - number != 0) return json.Add({number < 0 ? "-Infinity" : "Infinity"});
  char digits[40];
  std::snprintf(digits, sizeof digits, "%.16e", number);
  // Whatever the locale wrote between the first digit and the other 16 is its decimal point.
  json.Add({{digits, digits[0] == '-' ? 2u : 1u}, ".", std::strrchr(digits, 'e') - 16});
}

template <typename L = void>
TVM_FFI_OUTLINE void AddLiteral(Text& json, const TVMFFIAny& value) {
  switch (value.type_index) {
    case kTVMFFINone:
      return json.Add({"null"});
    case kTVMFFIBool:
      return json.Add({value.v_int64 != 0 ? "true" : "false"});
    case kTVMFFIInt:
      return json.Add({Decimal(value.v_int64)});
    case kTVMFFIFloat:
      return AddFloat(json, value.v_float64);
    case kTVMFFISmallStr:
    case kTVMFFIStr:
      return json.AddQuoted(Content(value));
    case kTVMFFIDataType:
      return json.AddQuoted(DLDataTypeToString(value.v_dtype).view());
    case kTVMFFIDevice:
      for (const DeviceName& known : kDeviceNames) {
        if (known.type != value.v_device.device_type) continue;
        return json.Add({"\"", known.name, ":", Decimal(value.v_device.device_id), "\""});
      }
      break;
    case kTVMFFIBigInt:
      if (Traits<Late<uint64_t, L>>::CheckAnyStrict(&value)) {
        return json.Format("%llu", static_cast<unsigned long long>(BigIntCell(&value)[1]));
      }
      break;
    case kTVMFFIArray:
      json.Add({"["});
      for (int64_t i = 0; i < SeqCell(value.v_obj).size; ++i) {
        if (i != 0) json.Add({","});
        AddLiteral<L>(json, Items(SeqCell(value.v_obj))[i]);
      }
      return json.Add({"]"});
  }
  Throw("TypeError", {"A `", TypeKey(value.type_index),
                      "` cannot be a default or a metadata value; "
                      "use None, a bool, number, string, dtype or device, or an Array of these"});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_JSON_LITERAL_H_
