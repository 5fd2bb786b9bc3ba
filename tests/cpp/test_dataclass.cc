// Enums, native hooks, creation by reflection and the dataclass operations, from C++.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/creator.h>
#include <tvm/ffi/reflection/enum_def.h>
#include <tvm/ffi/reflection/native_function.h>

#include <sstream>

#include "check.h"

using namespace tvm::ffi;
namespace refl = reflection;

struct BoxObj : Object {
  int64_t width = 0;
  List<int64_t> items;
  TVM_FFI_DECLARE_OBJECT_INFO("unit.Box", BoxObj, Object);
};

struct ShadeObj : IntEnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO("unit.Shade", ShadeObj, IntEnumObj);
};

using Hook = refl::NativeFunctionView<int64_t(int64_t)>;
constexpr refl::AttrKey<Hook> kHook{"unit.hook"};

static int64_t Half(int64_t number) {
  if (number % 2 != 0) TVM_FFI_THROW(ValueError) << number << " is odd";
  return number / 2;
}

static Expected<int64_t> Twice(int64_t number) noexcept { return 2 * number; }

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<BoxObj>()
      .def_ro("width", &BoxObj::width)
      .def_ro("items", &BoxObj::items,
              refl::default_factory(Function::FromTyped([] { return List<int64_t>(); })));
  refl::TypeAttrDef<BoxObj>().native_fn_attr<&Half>(kHook);
  refl::EnumDef<ShadeObj>("light").set_native_fn_attr<&Twice>(kHook);
  refl::EnumDef<ShadeObj>("dark", 10).set_attr("weight", 2.5);
}

static Any NewBox(int64_t width) { return refl::ObjectCreator("unit.Box")({{"width", width}}); }

TEST(ObjectsAreMadeFromTheirFields) {
  CHECK(NewBox(3).as<BoxObj>()->width == 3);
  CHECK(!NewBox(3).as<BoxObj>()->items.same_as(NewBox(3).as<BoxObj>()->items));
  CHECK(!HasCreator(TVMFFIGetTypeInfo(kTVMFFIFunction)));
  CHECK_THROWS(refl::ObjectCreator("unit.Box")({}), "TypeError", "Required field `width`");
}

TEST(ValuesArePrintedComparedAndCopied) {
  Any box = NewBox(1), copy = DeepCopy(box);
  std::ostringstream text;
  text << box << ' ' << Optional<int>() << ' ' << Array<int>{1, 2};
  CHECK(text.str() == "unit.Box(width=1, items=[]) None (1, 2)");
  CHECK(!copy.same_as(box) && RecursiveEq(copy, box) && RecursiveHash(copy) == RecursiveHash(box));
  CHECK(RecursiveLt(box, NewBox(2)) && RecursiveLe(box, copy) && RecursiveGe(box, copy));
  CHECK(!RecursiveGt(box, copy));
}

TEST(EnumMembersAreSingletons) {
  Enum dark = EnumObj::_GetByStrIndex<ShadeObj>("dark");
  CHECK(dark.same_as(EnumObj::_GetByIntIndex<ShadeObj>(10)) && DeepCopy(dark).same_as(dark));
  CHECK(ReprPrint(EnumObj::_GetByIntIndex<ShadeObj>(0)) == "unit.Shade.light");
  CHECK(refl::EnumDef<ShadeObj>::IsDefined("dark") && !refl::EnumDef<ShadeObj>::IsDefined("dim"));
  auto state = refl::TypeAttrColumn(type_attr::kEnumState)[dark.type_index()].cast<EnumState>();
  CHECK(state->attrs.at("weight").at(dark).cast<double>() == 2.5);
  CHECK(state->attrs.at(kHook.name).at(state->entries[0]).cast<Hook>()(4) == 8);
  CHECK_THROWS(EnumObj::_GetByIntIndex<ShadeObj>(3), "ValueError", "no instance with index 3");
  CHECK_THROWS(refl::EnumDef<ShadeObj>("dim", 10), "ValueError", "Duplicate enum index");
}

TEST(ANativeHookReportsErrorsAsValues) {
  Hook hook = *kHook.ValueFrom(refl::TypeAttrColumn(kHook)[BoxObj::RuntimeTypeIndex()]);
  CHECK(hook(8) == 4 && hook.CallExpected(3).error().message() == "3 is odd");
  CHECK_THROWS(hook(3), "ValueError", "3 is odd");
}

TEST(AnOwnedHookKeepsItsFunction) {
  refl::NativeFunction<int64_t(int64_t)> hook = TypedFunction<int64_t(int64_t)>(Half);
  CHECK(hook(8) == 4 && hook.CallExpected(3).is_err());
  CHECK(Any(hook).cast<Function>()(6).cast<int>() == 3);
  CHECK(!Any(1).try_cast<Hook>().has_value());
}

TEST(BigIntMixesWithPlainIntegers) {
  BigInt value = UINT64_MAX;
  CHECK(value++ == UINT64_MAX && value == BigInt(1) << 64 && --value == UINT64_MAX);
  CHECK(std::hash<BigInt>()(value) == std::hash<BigInt>()(value + 0));
  CHECK(Any(value - value).type_index() == kTVMFFIInt && BigInt(-2.9) == -2);
  CHECK_THROWS(static_cast<int64_t>(value), "OverflowError", "does not fit int64_t");
  std::istringstream text("x");
  CHECK(!(text >> value) && value == UINT64_MAX);
}
