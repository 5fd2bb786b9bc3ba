// Registers the metadata, fields and methods of a type.
#include <cstdio>

#include "core/load_scope.h"
#include "core/type_table.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

bool HasField(const TVMFFITypeInfo& type, std::string_view name) {
  return std::any_of(type.fields, type.fields + type.num_fields,
                     [&](const TVMFFIFieldInfo& field) { return impl::View(field.name) == name; });
}

template <typename Member>
void Append(TypeEntry& type, Member member, PublishedArray<Member>& storage, const Member*& members,
            int32_t& count) {
  member.name = type.Keep(member.name);
  member.doc = type.Keep(member.doc);
  member.metadata = type.Keep(member.metadata);
  Member* grown = storage.Reserve(count + 1);
  grown[count] = member;
  Publish(members, count, grown, count + 1);
}

void RegisterField(TypeEntry& type, TVMFFIFieldInfo field) {
  std::string_view name = impl::View(field.name), key = impl::View(type.type_key);
  Any fallback;
  if (field.flags & kTVMFFIFieldFlagBitMaskHasDefault) {
    fallback = impl::Read<Any>(field.default_value_or_factory);
  }
  auto lock = Acquire(Mutex::kTypes);
  if (HasField(type, name)) {
    lock.unlock();
    return Refuse({"Duplicate field name `", name, "` in type `", key, "`"});
  }
  for (const TVMFFITypeInfo* ancestor : type.ancestors) {
    if (!HasField(*ancestor, name)) continue;
    std::fputs(impl::Join({"tvm_ffi: warning: field `", name, "` of `", key, "` hides that of `",
                           impl::View(ancestor->type_key), "`\n"})
                   .c_str(),
               stderr);
  }
  if (field.flags & kTVMFFIFieldFlagBitSetterIsFunctionObj) TVMFFIObjectIncRef(field.setter);
  field.default_value_or_factory = fallback.Detach();
  Append(type, field, type.field_storage, type.fields, type.num_fields);
}

void RegisterMetadata(TypeEntry& type, const TVMFFITypeMetadata& metadata) {
  auto lock = Acquire(Mutex::kTypes);
  if (type.metadata != nullptr) {
    lock.unlock();
    if (LoadScope* load = LoadScope::Current()) load->taken_types.insert(type.type_index);
    return Refuse({"Type `", impl::View(type.type_key), "` is already registered"});
  }
  type.metadata_storage = metadata;
  type.metadata_storage.doc = type.Keep(metadata.doc);
  __atomic_store_n(&type.metadata, &type.metadata_storage, __ATOMIC_RELEASE);
}

}  // namespace

TVM_FFI_C_EXPORT int TVMFFITypeRegisterField(int32_t owner, const TVMFFIFieldInfo* field) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (!LoadScope::IsTaken(owner)) RegisterField(RequireType(owner), *field);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITypeRegisterMethod(int32_t owner, const TVMFFIMethodInfo* method) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (LoadScope::IsTaken(owner)) return 0;
  TypeEntry& type = RequireType(owner);
  TVMFFIMethodInfo kept = *method;
  kept.method = impl::Read<Any>(method->method).Detach();
  auto lock = Acquire(Mutex::kTypes);
  Append(type, kept, type.method_storage, type.methods, type.num_methods);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITypeRegisterMetadata(int32_t owner, const TVMFFITypeMetadata* metadata) {
  TVM_FFI_SAFE_CALL_BEGIN();
  RegisterMetadata(RequireType(owner), *metadata);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
