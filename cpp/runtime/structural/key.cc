// Registers StructuralKey, with the hooks that make mappings look it up by structure.
#include <tvm/ffi/extra/structural_key.h>
#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

bool KeysEqual(const Any& lhs, const Any& rhs) {
  return lhs.same_as(rhs) || lhs.cast<StructuralKey>() == rhs.cast<StructuralKey>();
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::keep_gil;
  reflection::ObjectDef<StructuralKeyObj>("Wraps a value so that mappings look it up by structure.")
      .def(reflection::init<Any>(), arg("key"), keep_gil())
      .def_ro("key", &StructuralKeyObj::key, "The wrapped value.")
      .def_ro("hash_i64", &StructuralKeyObj::hash_i64, "Its structural hash, as a signed number.")
      .def_type_attr(type_attr::kAnyHash.name,
                     [](const StructuralKeyObj* self) { return self->hash_i64; })
      .def_type_attr(type_attr::kAnyEqual.name, &KeysEqual);
  reflection::GlobalDef()
      .def(
          "ffi.StructuralKey", [](Any key) { return StructuralKey(std::move(key)); },
          "Wrap a value so that mappings look it up by structure.", arg("key"), keep_gil())
      .def("ffi.StructuralKeyEqual", &KeysEqual,
           "Tell whether two structural keys wrap equal values.", arg("lhs"), arg("rhs"),
           keep_gil());
}

}  // namespace
}  // namespace tvm::ffi::runtime
