#include "members/schema.h"

#include <tvm/ffi/container/array.h>
#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/optional.h>

#include <algorithm>
#include <array>

#include "core/metadata.h"
#include "core/type_table.h"
#include "members/contents.h"

namespace tvm::ffi::runtime {
namespace {

using Form = Schema::Form;
using Spellings = std::array<std::string_view, 2>;

struct KnownOrigin {
  std::string_view name;  // in Python
  Form form;
  int32_t type;
  Spellings others = {};
  Spellings foreign = {};
};

// Any other origin is the key of an object type.
constexpr KnownOrigin kOrigins[] = {
    {"Any", Form::kAny, kTVMFFIAny},
    {"None", Form::kPlain, kTVMFFINone},
    {"int", Form::kPlain, kTVMFFIInt},
    {"bool", Form::kPlain, kTVMFFIBool},
    {"float", Form::kPlain, kTVMFFIFloat},
    {"ffi.BigInt", Form::kPlain, kTVMFFIBigInt},
    {"dtype", Form::kPlain, kTVMFFIDataType, {"DataType"}},
    {"Device", Form::kPlain, kTVMFFIDevice},
    {"ctypes.c_void_p", Form::kPlain, kTVMFFIOpaquePtr, {"void*"}},
    {"str",
     Form::kPlain,
     kTVMFFIStr,
     {"ffi.String", "ffi.SmallStr"},
     {"std::string", "const char*"}},
    {"bytes", Form::kPlain, kTVMFFIBytes, {"ffi.Bytes", "ffi.SmallBytes"}, {"TVMFFIByteArray*"}},
    {"Object", Form::kObject, kTVMFFIObject, {"ffi.Object", "ObjectRValueRef"}},
    {"Callable", Form::kObject, kTVMFFIFunction, {"ffi.Function"}, {"std::function"}},
    {"Tensor", Form::kObject, kTVMFFITensor, {"ffi.Tensor"}, {"DLTensor*"}},
    {"Array", Form::kSequence, kTVMFFIArray, {"ffi.Array"}, {"std::vector", "std::array"}},
    {"List", Form::kSequence, kTVMFFIList, {"ffi.List", "list"}},
    {"tuple", Form::kTuple, kTVMFFIArray, {"Tuple"}, {"std::tuple"}},
    {"Map", Form::kMapping, kTVMFFIMap, {"ffi.Map"}, {"std::map", "std::unordered_map"}},
    {"Dict", Form::kMapping, kTVMFFIDict, {"ffi.Dict", "dict"}},
    {"Optional", Form::kOptional, kTVMFFIAny, {}, {"std::optional"}},
    {"Union", Form::kUnion, kTVMFFIAny, {"Variant"}, {"std::variant"}}};

// These stand for their first argument.
constexpr Spellings kWrappers = {"Expected", "UnchangedOr"};

bool Has(const Spellings& spellings, std::string_view origin) {
  return !origin.empty() && std::count(spellings.begin(), spellings.end(), origin) != 0;
}

Schema ReadOrigin(std::string_view origin) {
  for (const KnownOrigin& known : kOrigins) {
    bool is_foreign = Has(known.foreign, origin);
    if (is_foreign || origin == known.name || Has(known.others, origin)) {
      return {known.form, known.type, std::string(known.name), {}, is_foreign};
    }
  }
  return {Form::kObject, FindTypeIndex(origin), std::string(origin), {}};
}

}  // namespace

Schema Schema::Parse(const Any& json) {
  impl::CheckStack("while reading a type schema");
  auto entry = [&](const char* key) {
    return impl::IsMapping(json.raw()) ? FindMapped(json.raw().v_obj, key).value_or(Any()) : Any();
  };
  std::optional<String> origin = entry("type").as<String>();
  if (!origin) impl::Throw("TypeError", {"A type schema is a mapping with the key `type`"});
  Schema schema = ReadOrigin(origin->view());
  Any args = entry("args");
  if (schema.form == Form::kTuple && args == nullptr) schema.form = Form::kSequence;

  // Further arguments, such as a function's or the length of a std::array, constrain no value.
  size_t wanted = 0;
  bool is_wrapper = Has(kWrappers, origin->view());
  if (is_wrapper || schema.form == Form::kOptional || schema.form == Form::kSequence) wanted = 1;
  if (schema.form == Form::kMapping) wanted = 2;
  bool takes_all = schema.form == Form::kTuple || schema.form == Form::kUnion;
  for (const Any& arg : args.cast<Optional<Array<Any>>>().value_or(Array<Any>())) {
    if (takes_all || schema.args.size() < wanted) schema.args.push_back(Parse(arg));
  }
  if (schema.args.empty() && (schema.form == Form::kOptional || schema.form == Form::kUnion)) {
    impl::Throw("TypeError", {schema.name, " lacks a type argument"});
  }
  if (!takes_all) schema.args.resize(wanted);
  for (const Schema& arg : schema.args) schema.is_foreign |= arg.is_foreign;
  return is_wrapper ? schema.args[0] : schema;
}

// C++ writes the schema as JSON within a string, and Python as an object.
Schema Schema::OfField(const TVMFFIFieldInfo& field) try {
  Any json = MetadataEntry(String(field.metadata), "type_schema");
  if (std::optional<String> text = json.as<String>()) json = JsonDocument(*text).root().ToValue();
  return json != nullptr ? Parse(json) : Schema();
} catch (const Error&) {
  return {};
}

}  // namespace tvm::ffi::runtime
