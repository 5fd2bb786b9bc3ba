// Classes for testing generated constructors and field layouts.
#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi::testing {
namespace {

namespace refl = reflection;
using refl::default_value;

#define MUTABLE_CLASS(Name, Parent, ...)                                \
  struct Name : Parent {                                                \
    __VA_ARGS__;                                                        \
    [[maybe_unused]] static constexpr bool _type_mutable = true;        \
    TVM_FFI_DECLARE_OBJECT_INFO("testing.TestCxx" #Name, Name, Parent); \
  }

MUTABLE_CLASS(ClassBase, Object, int64_t v_i64 = 0; int32_t v_i32 = 0);
MUTABLE_CLASS(ClassDerived, ClassBase, double v_f64 = 0; float v_f32 = 0);
MUTABLE_CLASS(ClassDerivedDerived, ClassDerived, String v_str; bool v_bool = false);
MUTABLE_CLASS(ClassHiddenField, Object, int64_t v_i64 = 0, hidden = 0; int32_t v_i32 = 0);
MUTABLE_CLASS(ClassPolymorphic, Object, int64_t v_i64 = 0; virtual ~ClassPolymorphic() = default);
MUTABLE_CLASS(InitSubset, Object, int64_t required_field = 0, optional_field = 0; String note);
MUTABLE_CLASS(KwOnly, Object, int64_t x = 0, y = 0, z = 0, w = 0);
MUTABLE_CLASS(AutoInit, Object, int64_t a = 0, b = 0, c = 0, d = 0);
MUTABLE_CLASS(AutoInitSimple, Object, int64_t x = 0, y = 0);
MUTABLE_CLASS(AutoInitAllInitOff, Object, int64_t x = 0, y = 0, z = 1234);
MUTABLE_CLASS(AutoInitKwOnlyDefaults, Object, int64_t p_required = 0, p_default = 0, k_required = 0,
              k_default = 0, hidden = 0);
MUTABLE_CLASS(AutoInitParent, Object, int64_t parent_required = 0, parent_default = 0);
MUTABLE_CLASS(AutoInitChild, AutoInitParent, int64_t child_required = 0, child_kw_only = 0);
MUTABLE_CLASS(NoAutoInit, Object, int64_t x = 0, y = 0);

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  const refl::init no_init(false);
  const refl::kw_only keyword(true);
  refl::ObjectDef<ClassBase>()
      .def_rw("v_i64", &ClassBase::v_i64, refl::repr(false))
      .def_rw("v_i32", &ClassBase::v_i32, refl::repr(false));
  refl::ObjectDef<ClassDerived>()
      .def_rw("v_f64", &ClassDerived::v_f64)
      .def_rw("v_f32", &ClassDerived::v_f32, default_value(8.0));
  refl::ObjectDef<ClassDerivedDerived>()
      .def_rw("v_str", &ClassDerivedDerived::v_str, default_value("default"))
      .def_rw("v_bool", &ClassDerivedDerived::v_bool);
  refl::ObjectDef<ClassHiddenField>()
      .def_rw("v_i64", &ClassHiddenField::v_i64)
      .def_rw("v_i32", &ClassHiddenField::v_i32);
  refl::ObjectDef<ClassPolymorphic>().def_rw("v_i64", &ClassPolymorphic::v_i64);
  refl::ObjectDef<InitSubset>()
      .def_rw("required_field", &InitSubset::required_field)
      .def_rw("optional_field", &InitSubset::optional_field, no_init, default_value(-1))
      .def_rw("note", &InitSubset::note, no_init, default_value("default"));
  refl::ObjectDef<KwOnly>()
      .def_rw("x", &KwOnly::x, keyword)
      .def_rw("y", &KwOnly::y, keyword)
      .def_rw("z", &KwOnly::z, keyword)
      .def_rw("w", &KwOnly::w, keyword, default_value(100));
  refl::ObjectDef<AutoInit>()
      .def_rw("a", &AutoInit::a)
      .def_rw("b", &AutoInit::b, no_init, default_value(42))
      .def_rw("c", &AutoInit::c, keyword)
      .def_rw("d", &AutoInit::d, default_value(99));
  refl::ObjectDef<AutoInitSimple>().def_rw("x", &AutoInitSimple::x).def_rw("y", &AutoInitSimple::y);
  refl::ObjectDef<AutoInitAllInitOff>()
      .def_rw("x", &AutoInitAllInitOff::x, no_init, default_value(7))
      .def_rw("y", &AutoInitAllInitOff::y, no_init, default_value(9))
      .def_rw("z", &AutoInitAllInitOff::z, no_init);
  refl::ObjectDef<AutoInitKwOnlyDefaults>()
      .def_rw("p_required", &AutoInitKwOnlyDefaults::p_required)
      .def_rw("p_default", &AutoInitKwOnlyDefaults::p_default, default_value(11))
      .def_rw("k_required", &AutoInitKwOnlyDefaults::k_required, keyword)
      .def_rw("k_default", &AutoInitKwOnlyDefaults::k_default, keyword, default_value(22))
      .def_rw("hidden", &AutoInitKwOnlyDefaults::hidden, no_init, default_value(33));
  refl::ObjectDef<AutoInitParent>()
      .def_rw("parent_required", &AutoInitParent::parent_required)
      .def_rw("parent_default", &AutoInitParent::parent_default, default_value(5));
  refl::ObjectDef<AutoInitChild>()
      .def_rw("child_required", &AutoInitChild::child_required)
      .def_rw("child_kw_only", &AutoInitChild::child_kw_only, keyword);
  refl::ObjectDef<NoAutoInit>{no_init}.def_rw("x", &NoAutoInit::x).def_rw("y", &NoAutoInit::y);
}

}  // namespace tvm::ffi::testing
