// Any graph is refused, or gives a value that can be printed, compared, mapped and stored again.
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/extra/structural_hash.h>
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/reflection/registry.h>

#include "fuzz.h"

using namespace tvm::ffi;

struct NodeObj : Object {
  uint64_t count = 0;
  double weight = 0;
  DLDataType dtype{};
  Any bound;
  Optional<Array<String>> names;

  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindFreeVar;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("Node", NodeObj, Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  using namespace reflection;
  ObjectDef<NodeObj>()
      .def_ro("count", &NodeObj::count)
      .def_ro("weight", &NodeObj::weight, default_value(1.0))
      .def_ro("dtype", &NodeObj::dtype)
      .def_ro("bound", &NodeObj::bound, AttachFieldFlag::SEqHashDefSimple())
      .def_ro("names", &NodeObj::names, default_value(Any()));
}

// Printing and mapping unfold what is shared, so they are tried on small trees only.
static bool IsSmallTree(const Any& value) {
  int size = 0;
  return !StructuralWalk<WalkOrder::kPreOrder>(value, [&](AnyView) {
            return ++size < 12 ? WalkResult::Advance() : WalkResult::Interrupt();
          }).has_value();
}

void Fuzz(std::string_view input) {
  static const Function read = Function::GetGlobalRequired("ffi.FromJSONGraphString");
  static const Function write = Function::GetGlobalRequired("ffi.ToJSONGraphString");
  Any value;
  if (!Accepts({"ValueError", "TypeError"}, [&] { value = read(String(input)); })) return;

  // Equal keys may have been merged on the way in, so the second text is the first to be stable.
  Any copy = read(write(value));
  auto text = write(copy).cast<String>();
  TVM_FFI_ICHECK_EQ(text, write(read(text)).cast<String>());
  // A type may lack a structure, and a field may refuse a replacement.
  Accepts({"TypeError"}, [&] {
    if (StructuralEqual::Equal(value, copy, true)) {
      TVM_FFI_ICHECK_EQ(StructuralHash::Hash(value, true), StructuralHash::Hash(copy, true));
    }
  });
  if (input.size() < 600 && IsSmallTree(value)) {
    ReprPrint(value);
    Accepts({"TypeError"}, [&] {
      StructuralMap<WalkOrder::kPostOrder>(std::move(copy), [](const String&) { return 1; });
    });
  }
}
