// Functions that return what they were given, one for each kind of parameter.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/reflection/registry.h>

namespace everyday {

using namespace tvm::ffi;
namespace refl = reflection;

template <typename T>
T Same(T value) {
  return value;
}

class ShelfObj : public Object {
 public:
  int64_t count = 0;
  String path;

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("everyday.Shelf", ShelfObj, Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<ShelfObj>()
      .def_rw("count", &ShelfObj::count)
      .def_rw("path", &ShelfObj::path, refl::default_value(""))
      .def("plus", [](const ShelfObj* self, int64_t more) { return self->count + more; })
      .def_static("sort", [](int64_t) { return String("number"); })
      .def_static("sort", [](Tensor) { return String("tensor"); });
  refl::GlobalDef()
      .def("everyday.integer", Same<int64_t>, refl::arg("value"))
      .def("everyday.real", Same<double>)
      .def("everyday.text", Same<String>)
      .def("everyday.file_name", [](std::string name) { return Bytes(name); })
      .def("everyday.element", Same<DLDataType>)
      .def("everyday.tensor", Same<Tensor>)
      .def("everyday.shape", Same<Shape>)
      .def("everyday.nested", Same<Map<String, Array<Optional<Tuple<int64_t, double>>>>>)
      .def("everyday.mixed",
           [](int64_t number, Any anything, Variant<int64_t, Tensor> either) {
             return Array<Any>{number, anything, either};
           })
      .def(
          "everyday.fill", [](int64_t, TensorView) {}, refl::arg("n"),
          refl::arg("out", "out float32[n] @cpu"))
      .def("everyday.run", [](int64_t number, Function action) { return action(number); });
}

}  // namespace everyday

TVM_FFI_DLL_EXPORT_TYPED_FUNC(integer, everyday::Same<int64_t>);
