// A library with a function for each schema origin, and each kind of class and export.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/expected.h>
#include <tvm/ffi/extra/module.h>
#include <tvm/ffi/extra/stl.h>
#include <tvm/ffi/reflection/enum_def.h>
#include <tvm/ffi/reflection/overload.h>
#include <tvm/ffi/rvalue_ref.h>
#include <tvm/ffi/tvm_ffi.h>

namespace {

using namespace tvm::ffi;
namespace refl = tvm::ffi::reflection;

struct FigureObj : Object {
  String name;
  DLDataType dtype{kDLFloat, 32, 1};
  int64_t layer = 0;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("shapes.Figure", FigureObj, Object);
};

struct Figure : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Figure, ObjectRef, FigureObj);
};

struct CircleObj : FigureObj {
  double radius = 0;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("shapes.round.Circle", CircleObj, FigureObj);
};

struct SealedObj : FigureObj {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("shapes.Sealed", SealedObj, FigureObj);
};

struct CounterObj : Object {
  CounterObj(int64_t start, int64_t step) : value(start + step) {}
  int64_t value;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("shapes.Counter", CounterObj, Object);
};

struct Counter : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Counter, ObjectRef, CounterObj);
};

struct AwkwardObj : Object {
  int64_t def = 0;
  int64_t dict = 0;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("awkward.Names", AwkwardObj, Object);
};

struct ColorObj : EnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("shapes.Color", ColorObj, EnumObj);
};

struct Color : Enum {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Color, Enum, ColorObj);
};

template <typename T>
void Identity(const char* name) {
  refl::GlobalDef().def(name, [](T value) { return value; });
}

template <typename T>
void Sink(const char* name) {
  refl::GlobalDef().def(name, [](T) {});
}

void DefineOrigins() {
  Identity<int64_t>("origin.int_");
  Identity<double>("origin.float_");
  Identity<bool>("origin.bool_");
  Identity<String>("origin.string");
  Identity<std::string>("origin.std_string");
  Identity<Bytes>("origin.bytes_");
  Sink<const char*>("origin.c_string");
  Sink<TVMFFIByteArray*>("origin.byte_array");
  Identity<BigInt>("origin.big_int");
  Identity<DLDataType>("origin.dtype");
  Identity<DLDevice>("origin.device");
  Identity<void*>("origin.pointer");
  Identity<Tensor>("origin.tensor");
  Sink<TensorView>("origin.view");
  Identity<Array<Tensor>>("origin.tensors");
  Identity<Shape>("origin.shape");
  Identity<Array<int64_t>>("origin.ints");
  Identity<Array<String>>("origin.strings");
  Identity<Array<Array<double>>>("origin.matrix");
  Identity<Array<Figure>>("origin.figures");
  Identity<List<int64_t>>("origin.list_");
  Identity<std::vector<int64_t>>("origin.vector");
  Identity<std::array<int64_t, 2>>("origin.std_array");
  Identity<Map<String, double>>("origin.map_");
  Identity<Map<String, String>>("origin.labels");
  Identity<Dict<Figure, int64_t>>("origin.dict_");
  Identity<std::map<int64_t, int64_t>>("origin.std_map");
  Identity<Tuple<int64_t, String>>("origin.tuple_");
  Identity<Tuple<Tensor, Tensor>>("origin.pair");
  Identity<Optional<int64_t>>("origin.optional");
  Identity<std::optional<double>>("origin.std_optional");
  Identity<Variant<int64_t, String>>("origin.variant");
  Identity<Function>("origin.function");
  Identity<TypedFunction<double(Array<int64_t>)>>("origin.typed_function");
  Identity<Module>("origin.module");
  Identity<Error>("origin.error");
  Identity<ObjectRef>("origin.object_");
  Identity<Figure>("origin.figure");
  Identity<Counter>("origin.counter");
  Identity<Color>("origin.color");
  Sink<RValueRef<Counter>>("origin.rvalue");
  Identity<Any>("origin.any_");
  refl::GlobalDef()
      .def("origin.expected", [](int64_t value) { return Expected<int64_t>(value); })
      .def("origin.call", [](TypedFunction<double(Array<int64_t>)> f) { return f({1, 2}); })
      .def("origin.second", [](TensorView, Tensor second) { return second; });
}

void DefineClasses() {
  refl::ObjectDef<FigureObj>("Something to draw.")
      .def_ro("name", &FigureObj::name, "What it is called.")
      .def_rw("dtype", &FigureObj::dtype, refl::default_value(DLDataType{kDLFloat, 32, 1}))
      .def_rw("layer", &FigureObj::layer, refl::default_value(0), refl::kw_only(true));
  refl::ObjectDef<CircleObj>().def_rw("radius", &CircleObj::radius);
  refl::ObjectDef<SealedObj>(refl::init(false));
  refl::OverloadObjectDef<CounterObj>()
      .def(refl::init<int64_t, int64_t>(), refl::arg("start"), refl::arg("step") = 1)
      .def_ro("value", &CounterObj::value)
      .def("plus", [](const CounterObj* self, int64_t n) { return self->value + n; })
      .def("plus", [](const CounterObj*, String text) { return text; })
      .def_static("zero", [] { return make_arc<CounterObj>(0, 0); }, "A new one.");
  refl::ObjectDef<AwkwardObj>()
      .def_rw("def", &AwkwardObj::def)
      .def_ro("__dict__", &AwkwardObj::dict)
      .def("lambda", [](const AwkwardObj* self) { return self->def; });
  refl::ObjectDef<ColorObj>(refl::init(false));
  for (const char* name : {"red", "None", "get"}) refl::EnumDef<ColorObj>{name};
}

double Area(double width, double height) { return width * height; }

int64_t Rank(TensorView tensor) { return tensor.ndim(); }

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  DefineClasses();
  DefineOrigins();
  refl::GlobalDef()
      .def("shapes.area", Area, "Multiply the sides.", refl::arg("width"),
           refl::arg("height") = 1.0)
      .def("shapes.Counter", [](int64_t start) { return start; })
      .def("shapes.any_figure", [] { return Figure(make_object<CircleObj>()); })
      .def("shapes.no_figure", [] { return Figure(); });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(rank, Rank, "Count the axes.", refl::arg("tensor"))
TVM_FFI_DLL_EXPORT_TYPED_FUNC(kind, Area)

extern "C" TVM_FFI_DLL_EXPORT int __tvm_ffi_bare(void*, const TVMFFIAny*, int32_t, TVMFFIAny*) {
  return 0;
}
