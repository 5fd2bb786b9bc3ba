// Checks and converts values against a type that is known only at run time.
#ifndef TVM_FFI_RUNTIME_DATACLASS_SCHEMA_CONVERTER_H_
#define TVM_FFI_RUNTIME_DATACLASS_SCHEMA_CONVERTER_H_

#include "members/schema.h"

namespace tvm::ffi::runtime {

class SchemaConverter {
 public:
  // Throws a TypeError if the schema names a type that is not registered.
  explicit SchemaConverter(Schema schema);

  // Returns the value itself if it has the type, else a converted one; or throws a TypeError.
  Any operator()(AnyView value) const;

  // The hint for a field of this type: a type index, or -1 if the field holds a whole value.
  int32_t static_type_index() const;
  // Whether a value of the type can hold other objects.
  bool can_lead_on() const;

 private:
  Schema schema_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_SCHEMA_CONVERTER_H_
