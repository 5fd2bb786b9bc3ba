// Everything about a typed function but its code, and the metadata and errors made from that.
#ifndef TVM_FFI_IMPL_FUNCTION_FACTS_H_
#define TVM_FFI_IMPL_FUNCTION_FACTS_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi::impl {

struct TypeText {
  TextSource name, schema;
};

struct Signature {
  const TypeText* types;  // the result, then the parameters; null for a packed function
  int32_t count;          // of parameters
};

// A class, because GCC shares a variable template between libraries whatever its visibility.
template <typename... Types>
struct TVM_FFI_LOCAL TypeTexts {
  static constexpr TypeText kAll[] = {{kTypeName<Types>, kTypeSchema<Types>}...};
};

template <typename R, typename... Args>
constexpr Signature SignatureOf() {
  return {TypeTexts<Bare<R>, Bare<Args>...>::kAll, sizeof...(Args)};
}

// A constant, for an export with no extras. FunctionInfo fills in the rest for the others.
struct FunctionFacts {
  const char* label;
  Signature signature;
  int32_t required = signature.count;
  const char* const* names = nullptr;   // of all parameters, or of none
  const TVMFFIAny* defaults = nullptr;  // by position
  const char* metadata = "";            // what follows the schema, as `,"key":value`
};

TVM_FFI_UNOPTIMIZED void AddFunctionSchema(Text& json, Signature signature) {
  if (signature.types == nullptr) return json.Format(R"({"type":"ffi.Function"})");
  json.Add(R"({"type":"ffi.Function","named_args":{"return":[)", signature.types[0].schema);
  json.Format(R"(],"params":[)");
  for (int32_t i = 1; i <= signature.count; ++i) {
    json.Add(i == 1 ? "" : ",", signature.types[i].schema);
  }
  json.Format("]}}");
}

// The metadata of a function or a field.
TVM_FFI_INLINE void AddMetadata(Text& json, Piece schema, const char* entries) {
  json.Format(R"({"type_schema":)");
  json.AddQuoted(schema);
  json.Format("%s}", entries);
}

TVM_FFI_UNOPTIMIZED void AddMetadata(Text& json, const FunctionFacts& function) {
  Text schema;
  AddFunctionSchema(schema, function.signature);
  AddMetadata(json, schema, function.metadata);
}

// Such as `scale(x: DLTensor*, by: float) -> void`. A parameter with no name shows its position.
TVM_FFI_UNOPTIMIZED void AddSignature(Text& text, const FunctionFacts& function) {
  text.Format("%s(", function.label);
  for (int32_t i = 0; i < function.signature.count; ++i) {
    const char* comma = i == 0 ? "" : ", ";
    if (function.names != nullptr) {
      text.Format("%s%s", comma, function.names[i]);
    } else {
      text.Format("%s%d", comma, i);
    }
    text.Add(": ", function.signature.types[i + 1].name);
  }
  text.Add(") -> ", function.signature.types[0].name);
}

// The types of a call's arguments, with commas between them.
TVM_FFI_UNOPTIMIZED void AddArgumentTypes(Text& text, const TVMFFIAny* args, int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    int32_t type = args[i].type_index;
    TVMFFIByteArray key = TVMFFIGetTypeInfo(type)->type_key;
    if (type == kTVMFFISmallStr || type == kTVMFFIStr || type == kTVMFFIRawStr) key = {"str", 3};
    if (type == kTVMFFISmallBytes || type == kTVMFFIBytes) key = {"bytes", 5};
    text.Format("%s%.*s", i == 0 ? "" : ", ", static_cast<int>(key.size), key.data);
  }
}

// The error for the argument at `index`, or with no `describe`, for the number of arguments.
TVM_FFI_UNOPTIMIZED Error MismatchError(const FunctionFacts& function, const TVMFFIAny* args,
                                        int32_t count, int32_t index, MismatchSource describe) {
  Text text;
  const char* kind = "TypeError";
  text.Format(describe ? "Mismatched type on argument #%d when calling: `"
                       : "Mismatched number of arguments when calling: `",
              index);
  AddSignature(text, function);
  if (describe != nullptr) {
    text.Add("`. Expected `", function.signature.types[index + 1].name);
    const std::string received = describe(args + index);
    kind = MismatchKind(received.data());
    text.Format("` but got `%s`. The arguments were (", received.data());
  } else {
    text.Format("`. Expected %d but got %d arguments. The arguments were (",
                function.signature.count, count);
  }
  AddArgumentTypes(text, args, count);
  text.Format(")");
  return MakeError(kind, {text});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_FUNCTION_FACTS_H_
