// The base types of enums, and the functions through which Python defines members.
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/enum_def.h>

#include "core/type_table.h"
#include "members/contents.h"

namespace tvm::ffi::runtime {
namespace {

// Libraries built with the 0.1.11 and 0.1.12 headers keep their members in columns of their own.
void AdoptOlderMembers(int32_t type_index) {
  auto entry = [&](const char* column) {
    return ViewOf(impl::ColumnEntry(impl::FindColumn(column), type_index));
  };
  auto members = entry("__ffi_enum_entries__").as<Dict<String, Enum>>();
  if (!members) return;
  for (const auto& [name, member] : *members) impl::AddEnumMember(member);
  // Each attribute is a list with a place for each member, by its integer.
  auto attrs = entry("__ffi_enum_attrs__").as<Dict<String, List<Any>>>();
  if (!attrs) return;
  for (const auto& [attr, values] : *attrs) {
    for (const auto& [name, member] : *members) {
      auto place = static_cast<size_t>(member->_int_index);
      if (place < values.size() && values[place] != nullptr)
        impl::SetEnumAttr(member, attr, values[place]);
    }
  }
}

EnumState StateOf(int32_t type_index) {
  if (!impl::IsInstance<EnumObj>(RequireObjectType(type_index)->type_index)) {
    impl::Throw("TypeError", {"`", impl::TypeKey(type_index), "` is not an enum"});
  }
  if (impl::FindEnumState(type_index) == nullptr) AdoptOlderMembers(type_index);
  return impl::Wrap<EnumState>(impl::Share(impl::Header(impl::EnsureEnumState(type_index))));
}

Any MemberByValue(int32_t type_index, Any value) {
  RequireObjectType(type_index);
  if (impl::Derives(value.type_index(), type_index)) return value;
  if (Enum member = impl::FindEnumMemberByValue(type_index, value); member.defined()) return member;
  impl::Throw("TypeError", {"expected ", impl::TypeKey(type_index),
                            " or the value of a member, got ", ReprPrint(value).view()});
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  refl::AttachFieldFlag not_structural = refl::AttachFieldFlag::SEqHashIgnore();
  refl::ObjectDef<EnumStateObj>()
      .def_ro("entries", &EnumStateObj::entries, refl::init(false), "The members, in order.")
      .def_ro("indexes", &EnumStateObj::indexes, refl::init(false),
              "The members by integer and by string.")
      .def_ro("attrs", &EnumStateObj::attrs, refl::init(false),
              "For each attribute, its value by member.")
      .def(refl::init<>());
  refl::ObjectDef<EnumObj>(refl::init(false))
      .def_ro("_int_index", &EnumObj::_int_index, not_structural)
      .def_ro("_str_index", &EnumObj::_str_index);
  refl::ObjectDef<IntEnumObj>(refl::init(false))
      .def_ro("value", &EnumObj::_int_index, not_structural, refl::init(false))
      .def_convert<IntEnum>();
  refl::ObjectDef<StrEnumObj>(refl::init(false))
      .def_ro("value", &EnumObj::_str_index, not_structural, refl::init(false))
      .def_convert<StrEnum>();

  refl::GlobalDef()
      .def("ffi._EnumState", StateOf, "Return the state of an enum, which is made on first use.",
           refl::arg("type_index"), refl::keep_gil())
      .def("ffi._AddEnumMember", impl::AddEnumMember, "Add an object to the enum of its type.",
           refl::arg("member"), refl::keep_gil())
      .def("ffi._SetEnumAttr", impl::SetEnumAttr, "Set an attribute of one member of an enum.",
           refl::arg("member"), refl::arg("name"), refl::arg("value"), refl::keep_gil())
      .def("ffi._EnumMemberByValue", MemberByValue,
           "Return the member of an IntEnum or StrEnum that is or has the given value.",
           refl::arg("type_index"), refl::arg("value"), refl::keep_gil());
}

}  // namespace tvm::ffi::runtime
