#include "converter.h"

#include <tvm/ffi/big_int.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/device.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>

#include "children.h"
#include "core/keep_gil.h"
#include "type_lookup.h"

namespace tvm::ffi::dataclass {
namespace {

struct Origin {
  std::string_view name;
  int32_t type;
};

constexpr Origin kPlain[] = {
    {"None", kTVMFFINone},        {"int", kTVMFFIInt},       {"bool", kTVMFFIBool},
    {"float", kTVMFFIFloat},      {"str", kTVMFFIStr},       {"bytes", kTVMFFIBytes},
    {"dtype", kTVMFFIDataType},   {"Device", kTVMFFIDevice}, {"ctypes.c_void_p", kTVMFFIOpaquePtr},
    {"ffi.BigInt", kTVMFFIBigInt}};
constexpr Origin kObjects[] = {
    {"Object", kTVMFFIObject}, {"Callable", kTVMFFIFunction}, {"Tensor", kTVMFFITensor}};
constexpr Origin kContainers[] = {
    {"Array", kTVMFFIArray}, {"tuple", kTVMFFIArray}, {"List", kTVMFFIList}, {"list", kTVMFFIList},
    {"Map", kTVMFFIMap},     {"Dict", kTVMFFIDict},   {"dict", kTVMFFIDict}};

template <size_t kCount>
std::optional<int32_t> FindOrigin(const Origin (&origins)[kCount], std::string_view name) {
  for (const Origin& origin : origins) {
    if (origin.name == name) return origin.type;
  }
  return std::nullopt;
}

// The type of a value, as a Python programmer knows it.
std::string_view TypeName(const TVMFFIAny& value) {
  if (impl::IsString(value)) return "str";
  if (impl::IsBytes(value)) return "bytes";
  if (value.type_index == kTVMFFIBigInt) return "int";
  if (value.type_index == kTVMFFIOpaquePyObject) return "object";
  for (const Origin& origin : kPlain) {
    if (origin.type == value.type_index) return origin.name;
  }
  return impl::TypeKey(value.type_index);
}

template <typename T>
bool CastInPlace(Any& value) {
  std::optional<T> cast = value.try_cast<T>();
  if (cast) value = *std::move(cast);
  return cast.has_value();
}

bool IsTypeOrValueError(const Error& error) {
  return error.kind() == "TypeError" || error.kind() == "ValueError";
}

}  // namespace

Converter::Converter(const Any& schema) {
  impl::CheckStack("while reading a type schema");
  auto entries = schema.cast<Map<String, Any>>();
  origin_ = entries.at("type").cast<String>();
  auto args = entries.Get("args");
  if (args) {
    for (const Any& arg : args->cast<Array<Any>>()) args_.emplace_back(arg);
  }
  ReadOrigin(origin_, args.has_value());
}

void Converter::ReadOrigin(std::string_view origin, bool has_args) {
  size_t arity = 0;
  if (origin == "Any") {
    form_ = Form::kAny;
  } else if (origin == "Optional" || origin == "Union") {
    form_ = origin == "Union" ? Form::kUnion : Form::kOptional;
    arity = 1;
  } else if (auto plain = FindOrigin(kPlain, origin)) {
    form_ = Form::kPlain;
    type_ = *plain;
  } else if (auto container = FindOrigin(kContainers, origin)) {
    type_ = *container;
    form_ = IsMapping(type_)                ? Form::kMapping
            : origin == "tuple" && has_args ? Form::kTuple
                                            : Form::kSequence;
    arity = form_ == Form::kMapping ? 2 : form_ == Form::kSequence;
    if (args_.empty()) args_.resize(arity, Converter(Map<String, Any>{{"type", "Any"}}));
  } else {
    form_ = Form::kObject;
    type_ = FindOrigin(kObjects, origin).value_or(FindType(origin));
    if (type_ < kTVMFFIObject)
      impl::Throw("TypeError", {"unknown TypeSchema origin: '", origin, "'"});
  }
  if (args_.size() < arity) impl::Throw("TypeError", {origin, " lacks a type argument"});
}

int32_t Converter::static_type_index() const {
  if (type_ == kTVMFFIStr || type_ == kTVMFFIBytes || type_ == kTVMFFIBigInt) return kTVMFFIAny;
  return type_ == kTVMFFINone || type_ > kTVMFFIObject ? kTVMFFIObject : type_;
}

std::string Converter::Name() const {
  if (form_ == Form::kOptional) return args_[0].Name() + " | None";
  if (form_ != Form::kUnion) return origin_;
  std::string names;
  for (const Converter& member : args_)
    impl::Append(names, {names.empty() ? "" : " | ", member.Name()});
  return names;
}

Any Converter::operator()(AnyView value) const {
  Any result = value;
  std::string why;
  if (!Convert(result, why)) impl::Throw("TypeError", {why});
  return result;
}

const Converter& Converter::ForElement(size_t position) const {
  return args_[form_ == Form::kTuple ? position : form_ == Form::kMapping ? position % 2 : 0];
}

bool Converter::Matches(const TVMFFIAny& value) const {
  int32_t type = value.type_index;
  switch (form_) {
    case Form::kAny:
      return true;
    case Form::kPlain:
      return type == type_ || (type_ == kTVMFFIStr && type == kTVMFFISmallStr) ||
             (type_ == kTVMFFIBytes && type == kTVMFFISmallBytes) ||
             (type_ == kTVMFFIBigInt && type == kTVMFFIInt);
    case Form::kObject:
      return impl::Derives(type, type_);
    case Form::kOptional:
      return type == kTVMFFINone || args_[0].Matches(value);
    case Form::kUnion:
      return std::any_of(args_.begin(), args_.end(), [&](auto& arg) { return arg.Matches(value); });
    default:
      break;
  }
  if (type != type_) return false;
  if (form_ == Form::kTuple &&
      CellOf<TVMFFISeqCell>(value).size != static_cast<int64_t>(args_.size())) {
    return false;
  }
  if (std::all_of(args_.begin(), args_.end(), [](auto& arg) { return arg.form_ == Form::kAny; })) {
    return true;
  }
  impl::CheckStack("while checking a value");
  Children children(AnyView::CopyFromTVMFFIAny(value));
  for (Any child; children.Next(&child);) {
    if (!ForElement(children.count() - 1).Matches(child.raw())) return false;
  }
  return true;
}

bool Converter::Convert(Any& value, std::string& why) const {
  if (Matches(value.raw())) return true;
  impl::CheckStack("while converting a value");
  switch (form_) {
    case Form::kPlain:
      return ConvertPlain(value, why);
    case Form::kObject:
      return ConvertObject(value, why);
    case Form::kMapping:
      return ConvertMapping(value, why);
    case Form::kOptional:
      return args_[0].Convert(value, why);
    case Form::kUnion:
      for (const Converter& member : args_) {
        if (member.Convert(value, why)) return true;
      }
      return Refuse(value, why);
    default:
      return ConvertSequence(value, why);
  }
}

bool Converter::Refuse(const Any& value, std::string& why) const {
  why = impl::Join({"expected ", Name(), ", got ", TypeName(value.raw())});
  return false;
}

bool Converter::ConvertPlain(Any& value, std::string& why) const {
  bool big = value.type_index() == kTVMFFIBigInt;
  if (big && type_ == kTVMFFIInt) {
    BigInt number = value.cast<BigInt>();
    impl::big::View words = impl::BigIntAccess::Words(number);
    why = impl::Join({"integer ", words.size <= 8 ? impl::big::ToDecimal(words) + " " : "",
                      "out of int64 range [-9223372036854775808, 9223372036854775807]"});
    return false;
  }
  try {
    switch (type_) {
      case kTVMFFIInt:
      case kTVMFFIBigInt:
        return CastInPlace<int64_t>(value) || Refuse(value, why);
      case kTVMFFIBool:
        if (big) value = true;
        return CastInPlace<bool>(value) || Refuse(value, why);
      case kTVMFFIFloat:
        if (big) value = static_cast<double>(value.cast<BigInt>());
        return CastInPlace<double>(value) || Refuse(value, why);
      case kTVMFFIStr:
        // In Python a dtype is a str.
        if (auto dtype = value.as<DLDataType>()) value = DLDataTypeToString(*dtype);
        return impl::IsString(value.raw()) || Refuse(value, why);
      case kTVMFFIDataType:
        return CastInPlace<DLDataType>(value) || Refuse(value, why);
      case kTVMFFIDevice:
        return CastInPlace<DLDevice>(value) || Refuse(value, why);
      case kTVMFFIOpaquePtr:
        return CastInPlace<void*>(value) || Refuse(value, why);
      default:
        return Refuse(value, why);
    }
  } catch (const Error& error) {
    if (!IsTypeOrValueError(error)) throw;
    Refuse(value, why);
    impl::Append(why, {": ", error.message()});
    return false;
  }
}

bool Converter::ConvertObject(Any& value, std::string& why) const {
  static const Column hooks("__ffi_convert__");
  if (type_ == kTVMFFIShape) return CastInPlace<Shape>(value) || Refuse(value, why);
  if (Enum member = impl::FindEnumMemberByValue(type_, value); member.defined()) {
    value = std::move(member);
    return true;
  }
  if (type_ < kTVMFFIDynObjectBegin || hooks[type_] == nullptr) return Refuse(value, why);
  try {
    Any converted = hooks[type_].cast<Function>()(value);
    if (!Matches(converted.raw())) return Refuse(value, why);
    value = std::move(converted);
    return true;
  } catch (const Error& error) {
    if (!IsTypeOrValueError(error)) throw;
    Refuse(value, why);
    impl::Append(why, {": ", error.message()});
    return false;
  }
}

bool Converter::ConvertSequence(Any& value, std::string& why) const {
  std::vector<Any> elements;
  if (auto shape = value.as<Shape>()) {
    elements.assign(shape->begin(), shape->end());
  } else if (IsSequence(value.type_index())) {
    const auto& cell = CellOf<TVMFFISeqCell>(value.raw());
    elements.assign(static_cast<const Any*>(cell.data),
                    static_cast<const Any*>(cell.data) + cell.size);
  } else {
    return Refuse(value, why);
  }
  if (form_ == Form::kTuple && elements.size() != args_.size()) {
    why = impl::Join({"expected tuple of length ", impl::Decimal(args_.size()), ", got ",
                      impl::TypeKey(value.type_index()).substr(4), " of length ",
                      impl::Decimal(elements.size())});
    return false;
  }
  Any result = NewContainer(type_, elements.size());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!ForElement(i).Convert(elements[i], why)) {
      why = impl::Join({"element [", impl::Decimal(i), "]: ", why});
      return false;
    }
    Append(result, std::move(elements[i]));
  }
  value = std::move(result);
  return true;
}

bool Converter::ConvertMapping(Any& value, std::string& why) const {
  if (!IsMapping(value.type_index())) return Refuse(value, why);
  std::vector<Any> items = ItemsOf(value.raw());
  Any result = NewContainer(type_, items.size() / 2);
  for (size_t i = 0; i < items.size(); i += 2) {
    bool has_key = args_[0].Convert(items[i], why);
    if (!has_key || !args_[1].Convert(items[i + 1], why)) {
      why =
          impl::Join({has_key ? "value for key " : "key ", ReprPrint(items[i]).view(), ": ", why});
      return false;
    }
    Insert(result, std::move(items[i]), std::move(items[i + 1]));
  }
  value = std::move(result);
  return true;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::GlobalDef().def(
      "ffi._MakeConverter",
      [](const Any& schema) -> TypedFunction<Any(AnyView)> {
        return runtime::KeepingGil(Function::FromTyped(Converter(schema)));
      },
      "Return a function that converts a value to the type of a parsed schema.",
      reflection::arg("schema"), reflection::keep_gil());
}

}  // namespace tvm::ffi::dataclass
