// The attribute columns: one value per type under a name.
#include <tvm/ffi/reflection/impl/value_fields.h>

#include <map>

#include "core/key_hooks.h"
#include "core/load_scope.h"
#include "core/type_table.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

// Clients look a column up once and remember the answer, so these exist from the start.
constexpr const char* kStandardColumns[] = {"__any_equal__",        "__any_hash__",
                                            "__data_from_json__",   "__data_to_json__",
                                            "__ffi_compare__",      "__ffi_convert__",
                                            "__ffi_disposable__",   "__ffi_enrich_visit_error__",
                                            "__ffi_enum__",         "__ffi_eq__",
                                            "__ffi_hash__",         "__ffi_init__",
                                            "__ffi_member_bytes__", "__ffi_new__",
                                            "__ffi_repr__",         "__ffi_shallow_copy__",
                                            "__ffi_type_final__",   "__ffi_type_mutable__",
                                            "__ffi_value_fields__", "__s_equal__",
                                            "__s_hash__",           "__s_maybe_inplace_mutate__",
                                            "__s_mutate__",         "__s_visit__"};

struct Column : TVMFFITypeAttrColumn {
  // Returns false, and leaves `value` alone, if the entry is filled.
  bool Fill(int32_t type_index, Any& value) {
    TVMFFIAny* entries = storage.Reserve(type_index + 1);
    TVMFFIAny& entry = entries[type_index];
    if (entry.type_index != kTVMFFINone) return false;
    TVMFFIAny owned = value.Detach();
    entry.zero_padding = owned.zero_padding;
    entry.v_int64 = owned.v_int64;
    __atomic_store_n(&entry.type_index, owned.type_index, __ATOMIC_RELEASE);
    Publish(data, size, entries, std::max(size, type_index + 1));
    return true;
  }

  PublishedArray<TVMFFIAny> storage;
};

struct Columns : std::map<std::string, Column, std::less<>> {
  Columns() {
    for (const char* name : kStandardColumns) try_emplace(name);
  }
};

uint64_t ValueWords(const TVMFFITypeAttrColumn* column, int32_t type_index) {
  uint64_t words = 0;
  for (int word = 0; word < 64; ++word) {
    TVMFFIFieldInfo field{};
    field.offset = word * sizeof(void*);
    words |= uint64_t{impl::IsValueField(column, type_index, field)} << word;
  }
  return words;
}

}  // namespace

std::vector<std::string> AllColumns() {
  auto lock = Acquire(Mutex::kTypes);
  std::vector<std::string> names;
  for (const auto& column : Immortal<Columns>()) names.push_back(column.first);
  return names;
}

TVM_FFI_C_EXPORT const TVMFFITypeAttrColumn* TVMFFIGetTypeAttrColumn(const TVMFFIByteArray* name) {
  auto lock = Acquire(Mutex::kTypes);
  auto found = Immortal<Columns>().find(impl::View(*name));
  return found == Immortal<Columns>().end() ? nullptr : &found->second;
}

TVM_FFI_C_EXPORT int TVMFFITypeRegisterAttr(int32_t owner, const TVMFFIByteArray* name,
                                            const TVMFFIAny* value) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (LoadScope::IsTaken(owner)) return 0;
  TypeEntry& type = RequireType(owner);
  std::string column_name(impl::View(*name));
  Any entry =
      owner == kTVMFFINone ? Any() : AdaptKeyHook(owner, column_name, impl::Read<Any>(*value));
  auto lock = Acquire(Mutex::kTypes);
  Column& column = Immortal<Columns>()[column_name];
  if (owner == kTVMFFINone) return 0;
  if (column.Fill(owner, entry)) {
    if (column_name == impl::kValueFieldsColumn) type.value_words = ValueWords(&column, owner);
    return 0;
  }
  lock.unlock();
  // Clients from before the runtime printed access paths bring a way of their own.
  std::string_view key = impl::View(type.type_key);
  if (column_name == "__ffi_repr__" &&
      (key == "ffi.reflection.AccessStep" || key == "ffi.reflection.AccessPath")) {
    return 0;
  }
  Refuse({"Type attribute `", column_name, "` is already registered for type `", key, "`"});
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
