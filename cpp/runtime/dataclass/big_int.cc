// The attributes of ffi.BigInt.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/reflection/registry.h>

#include "members/hooks.h"

namespace tvm::ffi::runtime {
namespace {

// Reading takes time in the square of the length.
constexpr size_t kMostDigits = 1000000;

BigInt FromText(const String& text) {
  std::string_view digits = text.view();
  bool negative = text.starts_with("-");
  if (negative || text.starts_with("+")) digits.remove_prefix(1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != digits.npos) {
    impl::Throw("ValueError", {"Invalid decimal string for ffi.BigInt: ",
                               impl::PythonLiteral(text.view().substr(0, 40))});
  }
  if (digits.size() > kMostDigits) {
    impl::Throw("ValueError", {"A stored integer may have at most a million digits, but this has ",
                               impl::Decimal(digits.size())});
  }
  return impl::BigIntAccess::Make(impl::big::FromDecimal(digits, negative));
}

String ToText(const BigInt& value) {
  impl::big::View words = impl::BigIntAccess::Words(value);
  // A word has more than 19 digits, so the first test spares writing out a huge number.
  if (words.size / 2 < kMostDigits / 19) {
    std::string text = impl::big::ToDecimal(words);
    if (text.size() - words.negative() <= kMostDigits) return text;
  }
  impl::Throw("ValueError", {"A stored integer may have at most a million digits"});
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  auto define = [](const char* name, auto hook) {
    SetTypeAttr(kTVMFFIBigInt, name, Function::FromTyped(hook));
  };
  TVMFFITypeMetadata metadata{{}, nullptr, 32, kTVMFFISEqHashKindUnsupported};
  impl::CheckStatus(TVMFFITypeRegisterMetadata(kTVMFFIBigInt, &metadata));
  SetTypeAttr(kTVMFFIBigInt, "__ffi_type_final__", true);
  SetTypeAttr(kTVMFFIBigInt, "__ffi_type_mutable__", false);
  define("__any_hash__", [](const BigInt& a) { return static_cast<int64_t>(a.hash()); });
  define("__any_equal__", [](const BigInt& a, const BigInt& b) { return a == b; });
  define("__ffi_hash__", [](const BigInt& a, AnyView) { return static_cast<int64_t>(a.hash()); });
  define("__ffi_eq__", [](const BigInt& a, const BigInt& b, AnyView) { return a == b; });
  define("__ffi_compare__", [](const BigInt& a, const BigInt& b, AnyView) {
    return impl::BigIntAccess::Compare(a, b);
  });
  define("__data_to_json__", ToText);
  define("__data_from_json__", FromText);
}

}  // namespace tvm::ffi::runtime
