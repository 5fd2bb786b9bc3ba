// What the runtime assumes about fields that another language or library has described.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/extra/stl.h>
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/extra/structural_hash.h>
#include <tvm/ffi/reflection/registry.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

struct LazyObj : Object {
  ObjectRef items;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindTreeNode;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("members.Lazy", LazyObj, Object);
};

int GetOrDefault(void* address, TVMFFIAny* out) {
  const auto& stored = *static_cast<ObjectRef*>(address);
  *out = Any(stored.defined() ? stored : Array<int>{7}).Detach();
  return 0;
}

ObjectRef Lazy(ObjectRef items) {
  auto object = make_object<LazyObj>();
  object->items = items;
  return ObjectRef(object);
}

struct NotedObj : Object {
  int64_t count = 0;
  TVM_FFI_DECLARE_OBJECT_INFO("members.Noted", NotedObj, Object);
};

struct PackedObj : Object {
  std::array<int32_t, 2> pair{};
  TVM_FFI_DECLARE_OBJECT_INFO("members.Packed", PackedObj, Object);
};

template <typename T>
Function ConverterFor() {
  return Function::GetGlobalRequired("ffi._MakeConverter")(json::Parse(TypeTraits<T>::TypeSchema()))
      .template cast<Function>();
}

}  // namespace

TEST(AGetterThatFillsInADefaultIsAlwaysAsked) {
  reflection::ObjectDef<LazyObj>();
  TVMFFIFieldInfo field{};
  field.name = {"items", 5};
  field.offset = sizeof(TVMFFIObject);
  field.size = field.alignment = sizeof(void*);
  field.getter = &GetOrDefault;
  field.field_static_type_index = kTVMFFIObject;
  CHECK(TVMFFITypeRegisterField(LazyObj::RuntimeTypeIndex(), &field) == 0);

  ObjectRef given = Lazy(Array<int>{7}), defaulted = Lazy({});
  CHECK(StructuralEqual::Equal(given, given) && StructuralEqual::Equal(given, defaulted));
  CHECK(StructuralHash::Hash(given) == StructuralHash::Hash(defaulted));
  CHECK(StructuralEqual::Equal(ToJSONGraph(given), ToJSONGraph(defaulted)));
}

TEST(TheSchemasOfTheHeadersAreRead) {
  Function array = ConverterFor<std::array<double, 2>>();
  CHECK(array(List<int>{1, 2}).cast<Array<Any>>()[1].type_index() == kTVMFFIFloat);
  CHECK_THROWS(array(Array<String>{"a", "b"}), "TypeError", "expected float, got str");
  CHECK_THROWS(ConverterFor<Expected<int>>()("a"), "TypeError", "expected int, got str");
  Function nested = ConverterFor<std::map<std::string, std::optional<std::tuple<bool>>>>();
  CHECK(nested(Dict<String, Any>{{"a", nullptr}}).type_index() == kTVMFFIMap);
  CHECK_THROWS(nested(Map<String, Any>{{"a", Array<int>{}}}), "TypeError", "tuple of length 1");
}

TEST(OnlyTheSchemaSaysWhetherAFieldIsOfAStandardType) {
  reflection::ObjectDef<NotedObj>().def_ro("count", &NotedObj::count,
                                           reflection::Metadata{{"note", "was a std::size_t"}});
  reflection::ObjectDef<PackedObj>().def_ro("pair", &PackedObj::pair);
  Function declare = Function::GetGlobalRequired("ffi._DeclareClass");
  CHECK(declare("members.Child", NotedObj::RuntimeTypeIndex()).cast<int>() > 0);
  CHECK_THROWS(declare("members.Other", PackedObj::RuntimeTypeIndex()), "TypeError", "`pair`");
}
