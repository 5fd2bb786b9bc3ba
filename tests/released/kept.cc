// The source of the stored library. The tests load that library, and never compile this file.
#include <tvm/ffi/tvm_ffi.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

struct ItemObj : ffi::Object {
  ffi::String name;
  int64_t count = 0;
  ffi::Array<ffi::Any> parts;
  int64_t Add(int64_t step) { return count += step; }

  static constexpr bool _type_mutable = true;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindTreeNode;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("kept.Item", ItemObj, ffi::Object);
};

void Scale(ffi::TensorView x, double by) {
  TVM_FFI_CHECK(x.ndim() == 1, ValueError) << "x must be a vector";
  for (int64_t i = 0; i < x.numel(); ++i) static_cast<float*>(x.data_ptr())[i] *= by;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, Scale, "Multiplies in place.", refl::arg("x"),
                              refl::arg("by") = 2.0);

ffi::Map<ffi::String, int64_t> Measure(ffi::Array<ffi::String> words,
                                       ffi::TypedFunction<int64_t(ffi::String)> size) {
  ffi::Map<ffi::String, int64_t> sizes;
  for (const auto& word : words) sizes.Set(word, size(word));
  return sizes;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<ItemObj>()
      .def_ro("name", &ItemObj::name)
      .def_rw("count", &ItemObj::count, refl::default_value(0))
      .def_ro("parts", &ItemObj::parts, refl::default_value(ffi::Array<ffi::Any>()))
      .def("add", &ItemObj::Add, refl::arg("step") = 1);
  refl::GlobalDef().def("kept.measure", Measure, refl::arg("words"), refl::arg("size"));
}
