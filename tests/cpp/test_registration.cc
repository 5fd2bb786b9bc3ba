// Functions and classes, their parameter names and defaults.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/reflection/registry.h>

#include "check.h"

using namespace tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace {

double Scale(double x, double by) { return x * by; }

struct CounterObj : Object {
  CounterObj() = default;
  explicit CounterObj(int start) : count(start) {}
  int Add(int step) { return count += step; }

  int count = 0;
  String label;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("registration.Counter", CounterObj, Object);
};

using JsonObject = Map<String, Any>;

JsonObject Parsed(const String& text) { return json::Parse(text).cast<JsonObject>(); }

JsonObject MetadataOf(const char* name) {
  return Parsed(Function::GetGlobalRequired("ffi.GetGlobalFuncMetadata")(name).cast<String>());
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, Scale, "Multiplies.", refl::arg("x"), refl::arg("by") = 2.0);

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::GlobalDef().def("registration.scale", Scale, "Multiplies.", refl::arg("x"),
                        refl::arg("by") = 0.1, refl::keep_gil(), refl::Metadata{{"rank", 3}});
  refl::ObjectDef<CounterObj>()
      .def(refl::init<int>(), refl::arg("start") = 10)
      .def_rw("count", &CounterObj::count, "So far.")
      .def_ro("label", &CounterObj::label, refl::default_value("none"), refl::kw_only(true))
      .def("add", &CounterObj::Add, refl::arg("step") = 1);
}

TEST(TrailingDefaultsAreFilledIn) {
  Function scale = Function::GetGlobalRequired("registration.scale");
  CHECK(scale(10).cast<double>() == 1.0 && scale(10, 3).cast<double>() == 30.0);
  CHECK(Function::InvokeExternC(nullptr, __tvm_ffi_scale, 4).cast<double>() == 8.0);
}

TEST(AMismatchShowsNamesAndWhatArrived) {
  Function scale = Function::GetGlobalRequired("registration.scale");
  CHECK_THROWS(scale(), "TypeError",
               "`registration.scale(x: float, by: float) -> float`. Expected 1 to 2 but got 0");
  CHECK_THROWS(scale("a", "b"), "TypeError", "argument #0");
  CHECK_THROWS(scale(1, "b"), "TypeError", "The arguments were (int, str)");
  CHECK_THROWS(Function()(), "TypeError", "None");
}

TEST(TheMetadataHoldsNamesAndDefaults) {
  JsonObject metadata = MetadataOf("registration.scale");
  CHECK(metadata["arg_names"].cast<String>() == R"(["x","by"])" &&
        metadata["keep_gil"].cast<bool>());
  CHECK(Parsed(metadata["arg_defaults"].cast<String>())["by"].cast<double>() == 0.1 &&
        metadata["rank"].cast<int>() == 3);
  auto exported = Function::InvokeExternC(nullptr, __tvm_ffi__metadata_scale).cast<String>();
  CHECK(Parsed(exported)["doc"].cast<String>() == "Multiplies.");

  refl::GlobalDef().def(
      "registration.kinds",
      [](Optional<int>, String, DLDataType, DLDevice, Array<int>, uint64_t) {},
      refl::arg("a") = std::nullopt, refl::arg("b") = "\"\n",
      refl::arg("c") = DLDataType{kDLInt, 8, 1}, refl::arg("d") = DLDevice{kDLCUDA, 1},
      refl::arg("e") = Array{1, 2}, refl::arg("f") = UINT64_MAX);
  CHECK(MetadataOf("registration.kinds")["arg_defaults"].cast<String>() ==
        R"({"a":null,"b":"\"\n","c":"int8","d":"cuda:1","e":[1,2],"f":18446744073709551615})");
}

TEST(BadNamesAreRefused) {
  auto define = [](auto... extras) { refl::GlobalDef().def("registration.bad", Scale, extras...); };
  refl::arg x("x"), y("y");
  CHECK_THROWS(define(x), "ValueError", "has 2 parameters, but 1 are named");
  CHECK_THROWS(define(x, y, refl::arg("z")), "ValueError", "too many");
  CHECK_THROWS(define(x, x), "ValueError", "twice");
  CHECK_THROWS(define(refl::arg("x") = 1, y), "ValueError", "needs a default");
  CHECK_THROWS(define(x, refl::arg("y") = Bytes()), "TypeError", "cannot be a default");
  CHECK(!Function::GetGlobal("registration.bad"));
}

TEST(NamesAreNeverFormats) {
  refl::GlobalDef().def("registration.%s%n", Scale, refl::arg("%d"), refl::arg("%s") = 1,
                        refl::Metadata({{"%s", "%n"}}));
  CHECK_THROWS(Function::GetGlobalRequired("registration.%s%n")(), "TypeError",
               "`registration.%s%n(%d: float, %s: float) -> float`");
  JsonObject metadata = MetadataOf("registration.%s%n");
  CHECK(metadata["arg_names"].cast<String>() == R"(["%d","%s"])" &&
        metadata["%s"].cast<String>() == "%n");
}

TEST(InheritedMembersCanBeRegistered) {
  refl::GlobalDef()
      .def_method("registration.product", &Shape::Product)
      .def_method("registration.rank", &Tensor::ndim)
      .def_method("registration.view_rank", &TensorView::ndim);
  CHECK(Function::GetGlobalRequired("registration.product")(Shape{2, 3}).cast<int>() == 6);
  DLTensor matrix{};
  matrix.ndim = 2;
  CHECK(Function::GetGlobalRequired("registration.view_rank")(&matrix).cast<int>() == 2);
  CHECK_THROWS(Function::GetGlobalRequired("registration.rank")(nullptr), "TypeError", "None");
}

TEST(AClassIsReflected) {
  const char* key = CounterObj::_type_key;
  auto counter = refl::GetMethod(key, "__ffi_init__")().cast<ObjectRef>();
  CHECK(refl::GetMethod(key, "add")(counter).cast<int>() == 11);
  CHECK_THROWS(refl::GetMethod(key, "add")(nullptr), "TypeError",
               "(self: registration.Counter, step: int)");

  Any copy =
      refl::TypeAttrColumn(type_attr::kShallowCopy)[counter.type_index()].cast<Function>()(counter);
  refl::FieldSetter(key, "count")(counter, 5);
  CHECK(refl::FieldGetter(key, "count")(counter).cast<int>() == 5 &&
        copy.as<CounterObj>()->count == 11);
  CHECK(copy.as<CounterObj>()->unique());
  CHECK_THROWS(refl::FieldSetter(key, "count")(counter, int64_t{1} << 40), "OverflowError",
               "int32");
  CHECK(refl::GetFieldInfo(key, "label")->flags ==
        (kTVMFFIFieldFlagBitMaskHasDefault | kTVMFFIFieldFlagBitMaskKwOnly));
}

TEST(TypedFunctions) {
  TypedFunction<int(int)> twice = [](auto x) { return 2 * x; };
  auto apply = Function::FromTyped(
      [](TypedFunction<int(int)> f, const std::string& text) { return f(text.size()); });
  CHECK(apply(twice, "abc").cast<int>() == 6);
  auto names = Function::ListGlobalNames();
  CHECK(std::count(names.begin(), names.end(), "registration.scale") == 1);
}
