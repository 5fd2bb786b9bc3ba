// An exported function, a global function, a class and an error.
#include <tvm/ffi/tvm_ffi.h>

#include <numeric>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace my_extension {

struct IntPairObj : ffi::Object {
  int32_t a;
  int32_t b;

  IntPairObj(int32_t a, int32_t b) : a(a), b(b) {}
  int64_t Sum() const { return int64_t{a} + b; }

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("my_extension.IntPair", IntPairObj, ffi::Object);
};

struct IntPair : ffi::ObjectRef {
  IntPair(int32_t a, int32_t b) : ObjectRef(ffi::make_object<IntPairObj>(a, b)) {}

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(IntPair, ffi::ObjectRef, IntPairObj);
};

int64_t AddTwo(int32_t x) { return int64_t{x} + 2; }

IntPair Reduce(IntPair fraction) {
  // The kind names the Python class, which __init__.py registers.
  if (fraction->b <= 0) TVM_FFI_THROW(FractionError) << "the denominator is " << fraction->b;
  int64_t divisor = std::gcd(int64_t{fraction->a}, int64_t{fraction->b});
  return IntPair(fraction->a / divisor, fraction->b / divisor);
}

// An export is a symbol of this library, reached through its module.
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_two, AddTwo, "Return x + 2.", refl::arg("x"));

// Classes and global functions enter the registry of the process when the library is loaded.
TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<IntPairObj>()
      .def(refl::init<int32_t, int32_t>(), refl::arg("a"), refl::arg("b") = 1)
      .def_ro("a", &IntPairObj::a, "The first number.")
      .def_ro("b", &IntPairObj::b, "The second number.")
      .def("sum", &IntPairObj::Sum, "Return a + b.");
  refl::GlobalDef().def("my_extension.reduce", Reduce,
                        "Return a / b in lowest terms. Raises FractionError unless b > 0.",
                        refl::arg("fraction"));
}

}  // namespace my_extension
