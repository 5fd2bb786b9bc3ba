// Reads and writes the fields and attributes of an object whose type is known only at run time.
#ifndef TVM_FFI_RUNTIME_REFLECTION_MEMBERS_H_
#define TVM_FFI_RUNTIME_REFLECTION_MEMBERS_H_

#include <tvm/ffi/impl/registration.h>

#include <vector>

namespace tvm::ffi::dataclass {

// Goes through all fields of a type: those of its ancestors, then its own.
class FieldCursor {
 public:
  explicit FieldCursor(const TVMFFITypeInfo* type = nullptr) : type_(type) {}

  // The next field that has none of the flags in `skipped`, or null.
  const TVMFFIFieldInfo* Next(int64_t skipped = 0) {
    for (; depth_ <= type_->type_depth; ++depth_, at_ = 0) {
      const TVMFFITypeInfo* owner =
          depth_ < type_->type_depth ? type_->type_ancestors[depth_] : type_;
      while (at_ < owner->num_fields) {
        const TVMFFIFieldInfo* field = &owner->fields[at_++];
        if ((field->flags & skipped) == 0) return field;
      }
    }
    return nullptr;
  }

 private:
  const TVMFFITypeInfo* type_;
  int32_t depth_ = 1;
  int32_t at_ = 0;
};

inline std::vector<TVMFFIFieldInfo> AllFields(const TVMFFITypeInfo* type) {
  std::vector<TVMFFIFieldInfo> fields;
  FieldCursor cursor(type);
  while (const TVMFFIFieldInfo* field = cursor.Next()) fields.push_back(*field);
  return fields;
}

inline Any GetField(TVMFFIObject* object, const TVMFFIFieldInfo& field) {
  return reflection::FieldGetter(&field)(impl::FromHeader(object));
}

// Returns the setter's status.
inline int SetField(TVMFFIObject* object, const TVMFFIFieldInfo& field, const TVMFFIAny& value) {
  void* address = impl::FieldAddress(impl::FromHeader(object), &field);
  return reflection::CallFieldSetter(&field, address, &value);
}

inline void SetTypeAttr(int32_t type_index, std::string_view name, AnyView value) {
  impl::RegisterAttr(type_index, name, value.raw());
}

using Column = reflection::TypeAttrColumn;

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_MEMBERS_H_
