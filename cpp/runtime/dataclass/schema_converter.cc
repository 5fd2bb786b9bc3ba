#include "dataclass/schema_converter.h"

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

#include "core/keep_gil.h"
#include "members/children.h"
#include "members/hooks.h"

namespace tvm::ffi::runtime {
namespace {

using Form = Schema::Form;

// The type of a value, as a Python programmer knows it.
std::string_view TypeName(const TVMFFIAny& value) {
  if (impl::IsString(value)) return "str";
  if (impl::IsBytes(value)) return "bytes";
  if (value.type_index == kTVMFFIBigInt) return "int";
  if (value.type_index == kTVMFFIOpaquePyObject) return "object";
  if (value.type_index == kTVMFFIDataType) return "dtype";
  if (value.type_index == kTVMFFIOpaquePtr) return "ctypes.c_void_p";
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

void RequireRegistered(const Schema& schema) {
  if (schema.form == Form::kObject && schema.type < kTVMFFIObject) {
    impl::Throw("TypeError", {"unknown TypeSchema origin: '", schema.name, "'"});
  }
  for (const Schema& arg : schema.args) RequireRegistered(arg);
}

std::string Name(const Schema& schema) {
  if (schema.form == Form::kOptional) return Name(schema.args[0]) + " | None";
  if (schema.form != Form::kUnion) return schema.name;
  std::string names;
  for (const Schema& member : schema.args)
    impl::Append(names, {names.empty() ? "" : " | ", Name(member)});
  return names;
}

const Schema& ForElement(const Schema& schema, size_t position) {
  return schema.args[schema.form == Form::kTuple     ? position
                     : schema.form == Form::kMapping ? position % 2
                                                     : 0];
}

// Whether the value has the type as it stands.
bool Matches(const Schema& schema, const TVMFFIAny& value) {
  int32_t type = value.type_index;
  switch (schema.form) {
    case Form::kAny:
      return true;
    case Form::kPlain:
      return type == schema.type || (schema.type == kTVMFFIStr && type == kTVMFFISmallStr) ||
             (schema.type == kTVMFFIBytes && type == kTVMFFISmallBytes) ||
             (schema.type == kTVMFFIBigInt && type == kTVMFFIInt);
    case Form::kObject:
      return impl::Derives(type, schema.type);
    case Form::kOptional:
      return type == kTVMFFINone || Matches(schema.args[0], value);
    case Form::kUnion:
      return std::any_of(schema.args.begin(), schema.args.end(),
                         [&](auto& arg) { return Matches(arg, value); });
    default:
      break;
  }
  if (type != schema.type) return false;
  if (schema.form == Form::kTuple && SizeOf(value) != schema.args.size()) {
    return false;
  }
  if (std::all_of(schema.args.begin(), schema.args.end(),
                  [](auto& arg) { return arg.form == Form::kAny; })) {
    return true;
  }
  impl::CheckStack("while checking a value");
  Children children(ViewOf(value));
  for (Any child; children.Next(&child);) {
    if (!Matches(ForElement(schema, children.count() - 1), child.raw())) return false;
  }
  return true;
}

bool Refuse(const Schema& schema, const Any& value, std::string& why) {
  why = impl::Join({"expected ", Name(schema), ", got ", TypeName(value.raw())});
  return false;
}

// Each of these converts in place, or says why it cannot and leaves the value alone.
bool Convert(const Schema& schema, Any& value, std::string& why);

bool ConvertPlain(const Schema& schema, Any& value, std::string& why) {
  bool big = value.type_index() == kTVMFFIBigInt;
  if (big && schema.type == kTVMFFIInt) {
    BigInt number = value.cast<BigInt>();
    impl::big::View words = impl::BigIntAccess::Words(number);
    why = impl::Join({"integer ", words.size <= 8 ? impl::big::ToDecimal(words) + " " : "",
                      "out of int64 range [-9223372036854775808, 9223372036854775807]"});
    return false;
  }
  try {
    switch (schema.type) {
      case kTVMFFIInt:
      case kTVMFFIBigInt:
        return CastInPlace<int64_t>(value) || Refuse(schema, value, why);
      case kTVMFFIBool:
        if (big) value = true;
        return CastInPlace<bool>(value) || Refuse(schema, value, why);
      case kTVMFFIFloat:
        if (big) value = static_cast<double>(value.cast<BigInt>());
        return CastInPlace<double>(value) || Refuse(schema, value, why);
      case kTVMFFIStr:
        // In Python a dtype is a str.
        if (auto dtype = value.as<DLDataType>()) value = DLDataTypeToString(*dtype);
        return impl::IsString(value.raw()) || Refuse(schema, value, why);
      case kTVMFFIDataType:
        return CastInPlace<DLDataType>(value) || Refuse(schema, value, why);
      case kTVMFFIDevice:
        return CastInPlace<DLDevice>(value) || Refuse(schema, value, why);
      case kTVMFFIOpaquePtr:
        return CastInPlace<void*>(value) || Refuse(schema, value, why);
      default:
        return Refuse(schema, value, why);
    }
  } catch (const Error& error) {
    if (!IsTypeOrValueError(error)) throw;
    Refuse(schema, value, why);
    impl::Append(why, {": ", error.message()});
    return false;
  }
}

bool ConvertObject(const Schema& schema, Any& value, std::string& why) {
  static const Column hooks("__ffi_convert__");
  if (schema.type == kTVMFFIShape) return CastInPlace<Shape>(value) || Refuse(schema, value, why);
  if (Enum member = impl::FindEnumMemberByValue(schema.type, value); member.defined()) {
    value = std::move(member);
    return true;
  }
  if (schema.type < kTVMFFIDynObjectBegin || hooks[schema.type] == nullptr)
    return Refuse(schema, value, why);
  try {
    Any converted = hooks[schema.type].cast<Function>()(value);
    if (!Matches(schema, converted.raw())) return Refuse(schema, value, why);
    value = std::move(converted);
    return true;
  } catch (const Error& error) {
    if (!IsTypeOrValueError(error)) throw;
    Refuse(schema, value, why);
    impl::Append(why, {": ", error.message()});
    return false;
  }
}

bool ConvertSequence(const Schema& schema, Any& value, std::string& why) {
  std::vector<Any> elements;
  if (auto shape = value.as<Shape>()) {
    elements.assign(shape->begin(), shape->end());
  } else if (IsSequenceType(value.type_index())) {
    const auto& cell = CellOf<TVMFFISeqCell>(value.raw());
    elements.assign(static_cast<const Any*>(cell.data),
                    static_cast<const Any*>(cell.data) + cell.size);
  } else {
    return Refuse(schema, value, why);
  }
  if (schema.form == Form::kTuple && elements.size() != schema.args.size()) {
    why = impl::Join({"expected tuple of length ", impl::Decimal(schema.args.size()), ", got ",
                      impl::TypeKey(value.type_index()).substr(4), " of length ",
                      impl::Decimal(elements.size())});
    return false;
  }
  Any result = NewContainer(schema.type, elements.size());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!Convert(ForElement(schema, i), elements[i], why)) {
      why = impl::Join({"element [", impl::Decimal(i), "]: ", why});
      return false;
    }
    AddElement(result, std::move(elements[i]));
  }
  value = std::move(result);
  return true;
}

bool ConvertMapping(const Schema& schema, Any& value, std::string& why) {
  if (!IsMappingType(value.type_index())) return Refuse(schema, value, why);
  Entries entries = CopyEntries(value.raw().v_obj);
  Any result = NewContainer(schema.type, entries.size());
  for (auto& [key, mapped] : entries) {
    bool has_key = Convert(schema.args[0], key, why);
    if (!has_key || !Convert(schema.args[1], mapped, why)) {
      why = impl::Join({has_key ? "value for key " : "key ", ReprPrint(key).view(), ": ", why});
      return false;
    }
    AddEntry(result, std::move(key), std::move(mapped));
  }
  value = std::move(result);
  return true;
}

bool Convert(const Schema& schema, Any& value, std::string& why) {
  if (Matches(schema, value.raw())) return true;
  impl::CheckStack("while converting a value");
  switch (schema.form) {
    case Form::kPlain:
      return ConvertPlain(schema, value, why);
    case Form::kObject:
      return ConvertObject(schema, value, why);
    case Form::kMapping:
      return ConvertMapping(schema, value, why);
    case Form::kOptional:
      return Convert(schema.args[0], value, why);
    case Form::kUnion:
      for (const Schema& member : schema.args) {
        if (Convert(member, value, why)) return true;
      }
      return Refuse(schema, value, why);
    default:
      return ConvertSequence(schema, value, why);
  }
}

}  // namespace

SchemaConverter::SchemaConverter(Schema schema) : schema_(std::move(schema)) {
  RequireRegistered(schema_);
}

int32_t SchemaConverter::static_type_index() const {
  int32_t type = schema_.type;
  if (type == kTVMFFIStr || type == kTVMFFIBytes || type == kTVMFFIBigInt) return kTVMFFIAny;
  return type == kTVMFFINone || type > kTVMFFIObject ? kTVMFFIObject : type;
}

bool SchemaConverter::can_lead_on() const {
  int32_t type = schema_.type, hint = static_type_index();
  bool is_leaf = type == kTVMFFIStr || type == kTVMFFIBytes || type == kTVMFFIBigInt ||
                 type == kTVMFFITensor || type == kTVMFFIShape;
  return !is_leaf && (hint == kTVMFFIAny || hint == kTVMFFIObject);
}

Any SchemaConverter::operator()(AnyView value) const {
  Any result = value;
  std::string why;
  if (!Convert(schema_, result, why)) impl::Throw("TypeError", {why});
  return result;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::GlobalDef().def(
      "ffi._MakeConverter",
      [](const Any& schema) -> TypedFunction<Any(AnyView)> {
        return KeepingGil(Function::FromTyped(SchemaConverter(Schema::Parse(schema))));
      },
      "Return a function that converts a value to the type of a parsed schema.",
      reflection::arg("schema"), reflection::keep_gil());
}

}  // namespace tvm::ffi::runtime
