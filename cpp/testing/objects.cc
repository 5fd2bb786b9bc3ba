// Classes for testing fields, methods, copying, comparison, hashing and enums.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/enum_def.h>

namespace tvm::ffi::testing {
namespace {

namespace refl = reflection;
using refl::arg;
using refl::default_value;

// Python may pass any integers, and a signed overflow would be undefined.
int64_t Add(uint64_t a, uint64_t b) { return static_cast<int64_t>(a + b); }

struct IntPair : Object {
  IntPair(int64_t a, int64_t b) : a(a), b(b) {}
  int64_t Sum() const { return Add(a, b); }
  int64_t a, b;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestIntPair", IntPair, Object);
};

struct Base : Object {
  int64_t v_i64 = 0;
  double v_f64 = 0;
  String v_str;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestObjectBase", Base, Object);
};

struct Derived : Base {
  Map<Any, Any> v_map;
  Array<Any> v_array;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestObjectDerived", Derived, Base);
};

struct PtrHolder : Object {
  Arc<Base> value{UnsafeInit{}};
  ObjectPtr<Base> optional_value;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestObjectPtrHolder", PtrHolder, Object);
};

struct CopyEdges : Object {
  Any v_any;
  ObjectRef v_obj;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestDeepCopyEdges", CopyEdges, Object);
};

struct NonCopyable : Object {
  explicit NonCopyable(int64_t value) : value(value) {}
  NonCopyable(const NonCopyable&) = delete;
  int64_t value;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestNonCopyable", NonCopyable, Object);
};

struct Frozen : Object {
  int64_t value = 0;
  String tag;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestFrozenCxx", Frozen, Object);
};

// No Python class is bound to these two.
struct UnboundBase : Object {
  explicit UnboundBase(int64_t v1) : v1(v1) {}
  int64_t v1;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestUnregisteredBaseObject", UnboundBase, Object);
};

struct Unbound : UnboundBase {
  Unbound(int64_t v1, int64_t v2) : UnboundBase(v1), v2(v2) {}
  int64_t v2;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestUnregisteredObject", Unbound, UnboundBase);
};

struct Keyed {
  int64_t key;
  String text;
  int64_t extra;
};

#define KEYED_CLASS(Name)                                                                     \
  struct Name : Object, Keyed {                                                               \
    Name(int64_t key, String text, int64_t extra = 0) : Keyed{key, std::move(text), extra} {} \
    TVM_FFI_DECLARE_OBJECT_INFO("testing." #Name, Name, Object);                              \
  }
KEYED_CLASS(TestCompare);
KEYED_CLASS(TestHash);
KEYED_CLASS(TestCustomHash);
KEYED_CLASS(TestCustomCompare);
KEYED_CLASS(TestEqWithoutHash);

template <typename Class>
void DefineWithIgnoredField(const char* ignored, const refl::AttachFieldFlag& flag) {
  refl::ObjectDef<Class>()
      .def_ro("key", &Class::key)
      .def_ro("name", &Class::text)
      .def_ro(ignored, &Class::extra, flag)
      .def(refl::init<int64_t, String, int64_t>(), arg("key"), arg("name"), arg(ignored));
}

// Each hook looks at the key alone.
template <typename Class>
void DefineWithHooks(std::initializer_list<const char*> hooks) {
  refl::ObjectDef<Class> definition;
  definition.def_ro("key", &Class::key)
      .def_ro("label", &Class::text)
      .def(refl::init<int64_t, String>(), arg("key"), arg("label"));
  for (const char* name : hooks) {
    definition.def_type_attr(name, Function::FromPacked([](PackedArgs args, Any* result) {
                               auto key = [&](int i) { return args[i].cast<const Class*>()->key; };
                               *result = args.size() == 2
                                             ? args[1].cast<Function>()(key(0))
                                             : args[2].cast<Function>()(key(0), key(1));
                             }));
  }
}

struct Letter : EnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestEnumVariant", Letter, EnumObj);
};

struct Priority : IntEnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestCxxIntEnum", Priority, IntEnumObj);
};

struct Opcode : StrEnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestCxxStrEnum", Opcode, StrEnumObj);
};

struct EnumHolder : Object {
  Arc<Priority> priority{UnsafeInit{}};
  Arc<Opcode> opcode{UnsafeInit{}};
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("testing.TestCxxEnumHolder", EnumHolder, Object);
};

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<IntPair>("Two integers.")
      .def_ro("a", &IntPair::a)
      .def_ro("b", &IntPair::b)
      .def(refl::init<int64_t, int64_t>(), arg("a"), arg("b"))
      .def("sum", &IntPair::Sum, "Return `a + b`.")
      .def_convert<Arc<IntPair>>();
  refl::ObjectDef<Base>()
      .def_rw("v_i64", &Base::v_i64, default_value(10), "i64 field")
      .def_ro("v_f64", &Base::v_f64, default_value(10.0))
      .def_rw("v_str", &Base::v_str, default_value("hello"))
      .def(
          "add_i64", [](const Base* self, int64_t other) { return Add(self->v_i64, other); },
          arg("other"));
  refl::ObjectDef<Derived>().def_rw("v_map", &Derived::v_map).def_rw("v_array", &Derived::v_array);
  refl::ObjectDef<PtrHolder>()
      .def_rw("value", &PtrHolder::value)
      .def_rw("optional_value", &PtrHolder::optional_value, default_value(nullptr));
  refl::ObjectDef<CopyEdges>()
      .def_rw("v_any", &CopyEdges::v_any)
      .def_rw("v_obj", &CopyEdges::v_obj);
  refl::ObjectDef<NonCopyable>()
      .def_ro("value", &NonCopyable::value)
      .def(refl::init<int64_t>(), arg("value"));
  refl::ObjectDef<Frozen>().def_rw("value", &Frozen::value).def_rw("tag", &Frozen::tag);
  refl::ObjectDef<UnboundBase>()
      .def_ro("v1", &UnboundBase::v1)
      .def(refl::init<int64_t>(), arg("v1"))
      .def("get_v1_plus_one", [](const UnboundBase* self) { return Add(self->v1, 1); });
  refl::ObjectDef<Unbound>()
      .def_ro("v2", &Unbound::v2)
      .def(refl::init<int64_t, int64_t>(), arg("v1"), arg("v2"))
      .def("get_v2_plus_two", [](const Unbound* self) { return Add(self->v2, 2); });

  DefineWithIgnoredField<TestCompare>("ignored_field", refl::compare(false));
  DefineWithIgnoredField<TestHash>("hash_ignored", refl::hash(false));
  DefineWithHooks<TestCustomHash>({"__ffi_hash__"});
  DefineWithHooks<TestCustomCompare>({"__ffi_hash__", "__ffi_eq__", "__ffi_compare__"});
  DefineWithHooks<TestEqWithoutHash>({"__ffi_eq__"});

  refl::ObjectDef<Letter>(refl::init(false)).def_convert<Arc<Letter>>();
  refl::EnumDef<Letter>("Alpha").set_attr("code", 10);
  refl::EnumDef<Letter>("Beta").set_attr("code", 20);
  refl::ObjectDef<Priority>(refl::init(false)).def_convert<Arc<Priority>>();
  refl::EnumDef<Priority>("low", 10);
  refl::EnumDef<Priority>("high", 20);
  refl::ObjectDef<Opcode>(refl::init(false)).def_convert<Arc<Opcode>>();
  refl::EnumDef<Opcode>("+");
  refl::EnumDef<Opcode>("*");
  refl::ObjectDef<EnumHolder>()
      .def_rw("priority", &EnumHolder::priority)
      .def_rw("opcode", &EnumHolder::opcode);

  refl::GlobalDef()
      .def(
          "testing.TestIntPairSum", [](const IntPair* pair) { return pair->Sum(); }, arg("pair"))
      .def("testing.make_unregistered_object",
           [] { return ObjectRef(make_object<Unbound>(41, 42)); })
      .def(
          "testing.enum_variant_get",
          [](const String& name) { return EnumObj::_GetByStrIndex<Letter>(name); }, arg("name"));
}

}  // namespace tvm::ffi::testing
