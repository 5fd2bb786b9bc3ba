// DLDataType: its names, comparison and conversion.
#ifndef TVM_FFI_BASE_DTYPE_H_
#define TVM_FFI_BASE_DTYPE_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/dtype_trait.h>

namespace tvm::ffi {

// Codes from here on are named by the globals `dtype.get_custom_type_name` and `..._code`.
enum DLExtDataTypeCode { kDLExtCustomBegin = 129 };

inline DLDataType StringToDLDataType(const String& name) {
  TVMFFIByteArray span = impl::Span(name.view());
  DLDataType dtype;
  impl::CheckStatus(TVMFFIDataTypeFromString(&span, &dtype));
  return dtype;
}

inline String DLDataTypeToString(DLDataType dtype) {
  TVMFFIAny name{};
  impl::CheckStatus(TVMFFIDataTypeToString(&dtype, &name));
  return TypeTraits<String>::MoveFromAnyAfterCheck(&name);
}

inline bool DTypeIsInt(DLDataType dtype) { return dtype.code == kDLInt || dtype.code == kDLUInt; }

inline bool DTypeIsBool(DLDataType dtype) { return dtype.code == kDLBool; }

inline bool DTypeIsFloat(DLDataType dtype) {
  return dtype.code == kDLFloat || dtype.code == kDLBfloat ||
         (dtype.code >= kDLFloat8_e3m4 && dtype.code <= kDLFloat4_e2m1fn);
}

// The short spelling, such as `f32` or `u8x4`.
inline std::string DTypeAbbrev(DLDataType dtype) {
  String name = DLDataTypeToString(dtype);
  if (name.empty()) return "void";
  if (!DTypeIsInt(dtype) && !DTypeIsFloat(dtype)) return name;
  const char* width = name.c_str() + std::strcspn(name.c_str(), "0123456789");
  return impl::Join({{name.data(), dtype.code == kDLBfloat ? 2u : 1u}, width});
}

namespace detail {

// The name of a type code, without a width unless the code has only one.
TVM_FFI_LOCAL inline const char* DLDataTypeCodeAsCStr(DLDataTypeCode type_code) {
  static const char* const kNames[] = {"int",
                                       "uint",
                                       "float",
                                       "handle",
                                       "bfloat",
                                       nullptr,
                                       "bool",
                                       "float8_e3m4",
                                       "float8_e4m3",
                                       "float8_e4m3b11fnuz",
                                       "float8_e4m3fn",
                                       "float8_e4m3fnuz",
                                       "float8_e5m2",
                                       "float8_e5m2fnuz",
                                       "float8_e8m0fnu",
                                       "float6_e2m3fn",
                                       "float6_e3m2fn",
                                       "float4_e2m1fn",
                                       "bcomplex"};
  int code = type_code;
  if (code >= kDLExtCustomBegin) return "custom";
  if (code >= 0 && code <= kDLBcomplex && kNames[code] != nullptr) return kNames[code];
  impl::Throw("ValueError", {"DLDataType contains unknown type_code=", impl::Decimal(code),
                             ": no dtype has that code"});
}

}  // namespace detail

namespace impl {

template <typename T, typename = void>
inline constexpr bool kHasDType = false;
template <typename T>
inline constexpr bool kHasDType<T, decltype(void(dtype_trait<T>::value))> = true;

template <typename T>
constexpr DLDataType DTypeOf() {
  static_assert(kHasDType<T>,
                "this type has no dtype: include tvm/ffi/extra/dtype.h for the element types of "
                "CUDA and HIP, or specialise tvm::ffi::dtype_trait");
  if constexpr (kHasDType<T>) return dtype_trait<T>::value;
  return {};
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowWrongDType(DLDataType given,
                                                  std::initializer_list<DLDataType> wanted) {
  std::string names;
  for (DLDataType dtype : wanted) {
    Append(names, {names.empty() ? "" : " or ", DLDataTypeToString(dtype).view()});
  }
  Throw("TypeError", {"The dtype is ", DLDataTypeToString(given).view(), ", but must be ", names});
}

template <typename DataType>
struct DataTypeTraits : InlineTraits<DataTypeTraits<DataType>, DataType, kTVMFFIDataType> {
  static void CopyToAnyView(DataType dtype, TVMFFIAny* out) {
    *out = MakeValue(kTVMFFIDataType);
    std::memcpy(out->v_bytes, &dtype, sizeof dtype);
  }
  static DataType CopyFromAnyViewAfterCheck(const TVMFFIAny* value) { return value->v_dtype; }
  static std::optional<DataType> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIDataType) return value->v_dtype;
    std::string_view name = TextOf(value);
    if (name.data() == nullptr) return std::nullopt;
    return StringToDLDataType(String(name));
  }
};

}  // namespace impl

template <>
struct TypeTraits<DLDataType> : impl::DataTypeTraits<DLDataType> {};

}  // namespace tvm::ffi

inline bool operator==(const DLDataType& a, const DLDataType& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

inline bool operator!=(const DLDataType& a, const DLDataType& b) { return !(a == b); }

inline std::ostream& operator<<(std::ostream& out, DLDataType dtype) {
  return out << tvm::ffi::DLDataTypeToString(dtype);
}

#endif  // TVM_FFI_BASE_DTYPE_H_
