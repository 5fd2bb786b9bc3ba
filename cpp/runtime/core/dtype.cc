// The names of data types: a base, a bit width and a lane suffix.
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/function.h>

#include <charconv>

#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

struct Base {
  std::string_view name;
  uint8_t code;
  uint8_t bits;  // when the name gives none
};

// Short forms come last: the printer takes the first match, and they count only before a digit.
constexpr Base kBases[] = {{"int", kDLInt, 32},
                           {"uint", kDLUInt, 32},
                           {"float", kDLFloat, 32},
                           {"bfloat", kDLBfloat, 16},
                           {"bool", kDLBool, 8},
                           {"bcomplex", kDLBcomplex, 32},
                           {"handle", kDLOpaqueHandle, 64},
                           {"i", kDLInt, 0},
                           {"u", kDLUInt, 0},
                           {"f", kDLFloat, 0},
                           {"bf", kDLBfloat, 0}};

// Types of fixed width, named `float<bits>_<name>`.
constexpr Base kNarrowFloats[] = {{"e3m4", kDLFloat8_e3m4, 8},
                                  {"e4m3", kDLFloat8_e4m3, 8},
                                  {"e4m3b11fnuz", kDLFloat8_e4m3b11fnuz, 8},
                                  {"e4m3fn", kDLFloat8_e4m3fn, 8},
                                  {"e4m3fnuz", kDLFloat8_e4m3fnuz, 8},
                                  {"e5m2", kDLFloat8_e5m2, 8},
                                  {"e5m2fnuz", kDLFloat8_e5m2fnuz, 8},
                                  {"e8m0fnu", kDLFloat8_e8m0fnu, 8},
                                  {"e2m3fn", kDLFloat6_e2m3fn, 6},
                                  {"e3m2fn", kDLFloat6_e3m2fn, 6},
                                  {"e2m1fn", kDLFloat4_e2m1fn, 4}};

class Parser {
 public:
  explicit Parser(std::string_view name) : name_(name), rest_(name) {}

  DLDataType Parse() {
    if (name_.empty() || name_ == "void") return {kDLOpaqueHandle, 0, 0};
    DLDataType dtype{};
    if (!TakeNarrowFloat(dtype)) TakeBaseAndWidth(dtype);
    dtype.lanes = TakeLanes();
    if (!rest_.empty()) Fail();
    return dtype;
  }

 private:
  [[noreturn]] void Fail(std::string_view reason = "") const {
    impl::Throw("ValueError", {"unknown dtype `", name_, "`", reason.empty() ? "" : ": ", reason});
  }

  bool Take(std::string_view start) {
    if (rest_.substr(0, start.size()) != start) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  // 0 if there are no digits.
  uint32_t TakeNumber(uint32_t most, std::string_view what) {
    uint32_t number = 0;
    auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error == std::errc::result_out_of_range || number > most) {
      Fail(impl::Join({what, " must be at most ", impl::Decimal(most)}));
    }
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  bool TakeNarrowFloat(DLDataType& dtype) {
    if (!(Take("float") || Take("fp") || Take("f")) || rest_.size() < 2 || rest_[1] != '_') {
      rest_ = name_;
      return false;
    }
    std::string_view format = rest_.substr(2, rest_.find_first_of("_x", 2) - 2);
    for (const Base& known : kNarrowFloats) {
      if (known.name != format || rest_[0] != '0' + known.bits) continue;
      dtype = {known.code, known.bits, 1};
      rest_.remove_prefix(2 + format.size());
      if (known.bits == 4 && rest_.substr(0, 2) == "_x") Take("_");
      return true;
    }
    Fail();
  }

  void TakeBaseAndWidth(DLDataType& dtype) {
    Base base = Take("custom[") ? TakeCustom() : TakeBase();
    uint32_t bits = TakeNumber(UINT8_MAX, "the width");
    if (bits == 0 && base.bits == 0) Fail();
    dtype = {base.code, bits != 0 ? static_cast<uint8_t>(bits) : base.bits, 1};
  }

  Base TakeBase() {
    for (const Base& known : kBases) {
      if (Take(known.name)) return known;
    }
    Fail();
  }

  Base TakeCustom() {
    size_t end = rest_.find(']');
    if (end == rest_.npos) Fail("the bracket is not closed");
    String custom(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return {
        {}, Function::GetGlobalRequired("dtype.get_custom_type_code")(custom).cast<uint8_t>(), 32};
  }

  // A scalable count is stored negated, so a fixed one must stay below the sign bit.
  uint16_t TakeLanes() {
    bool scalable = Take("xvscalex");
    if (!scalable && !Take("x")) return 1;
    uint32_t lanes = TakeNumber(INT16_MAX, "the number of lanes");
    if (lanes == 0) Fail("the number of lanes must be positive");
    return static_cast<uint16_t>(scalable ? -lanes : lanes);
  }

  std::string_view name_, rest_;
};

std::string BaseAndWidth(DLDataType dtype) {
  std::string bits = std::to_string(dtype.bits);
  for (const Base& known : kNarrowFloats) {
    if (known.code == dtype.code)
      return impl::Join({"float", impl::Decimal(known.bits), "_", known.name});
  }
  for (const Base& known : kBases) {
    if (known.code == dtype.code)
      return impl::Join({known.name, dtype.code == kDLBool && dtype.bits == 8 ? "" : bits});
  }
  if (dtype.code < kDLExtCustomBegin) {
    impl::Throw("ValueError", {"DLDataType contains unknown type_code=", impl::Decimal(dtype.code),
                               ", which is neither built in nor custom"});
  }
  auto custom =
      Function::GetGlobalRequired("dtype.get_custom_type_name")(dtype.code).cast<String>();
  return impl::Join({"custom[", custom.view(), "]", bits});
}

std::string Print(DLDataType dtype) {
  if (dtype.code == kDLOpaqueHandle) return dtype.bits == 0 && dtype.lanes == 0 ? "" : "handle";
  auto lanes = static_cast<int16_t>(dtype.lanes);
  if (lanes > 1) return BaseAndWidth(dtype) + "x" + std::to_string(lanes);
  if (lanes < 0) return BaseAndWidth(dtype) + "xvscalex" + std::to_string(-lanes);
  return BaseAndWidth(dtype);
}

}  // namespace

TVM_FFI_C_EXPORT int TVMFFIDataTypeFromString(const TVMFFIByteArray* name, DLDataType* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  *out = Parser(impl::View(*name)).Parse();
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFIDataTypeToString(const DLDataType* dtype, TVMFFIAny* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  *out = Any(Print(*dtype)).Detach();
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
