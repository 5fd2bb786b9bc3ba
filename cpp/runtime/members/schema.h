// A type schema, in the spelling of C++ or of Python.
#ifndef TVM_FFI_RUNTIME_MEMBERS_SCHEMA_H_
#define TVM_FFI_RUNTIME_MEMBERS_SCHEMA_H_

#include <tvm/ffi/any.h>

#include <string>
#include <vector>

namespace tvm::ffi::runtime {

struct Schema {
  enum class Form { kAny, kPlain, kObject, kSequence, kTuple, kMapping, kOptional, kUnion };

  // Reads parsed JSON. Throws a TypeError if that is no schema.
  static Schema Parse(const Any& json);

  // The schema in the metadata of a field. It is Any if none can be read.
  static Schema OfField(const TVMFFIFieldInfo& field);

  Form form = Form::kAny;
  // Of the values, if they have one type. It is negative for a key that is not registered.
  int32_t type = kTVMFFIAny;
  std::string name = "Any";  // as Python spells it
  std::vector<Schema> args;
  // Whether it names a C++ type that is not stored as an FFI value, such as std::string.
  bool is_foreign = false;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_SCHEMA_H_
