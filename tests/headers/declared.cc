// Declares what plain schemas leave out: null references, implicit conversions and enums.
#include <tvm/ffi/tvm_ffi.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

namespace declared {

enum class Unit : int64_t { kMetre = 1, kMile = 1609 };
TVM_FFI_REFLECT_ENUM(Unit, "declared.Unit", {"metre", Unit::kMetre}, {"mile", Unit::kMile});

struct LengthObj : ffi::Object {
  double size = 0;
  Unit unit = Unit::kMetre;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("declared.Length", LengthObj, ffi::Object);
};

// Three references to one class.
struct Length : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Length, ffi::ObjectRef, LengthObj);
};
struct MaybeLength : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(MaybeLength, ffi::ObjectRef, LengthObj);
};
struct LengthOrNumber : ffi::ObjectRef {
  explicit LengthOrNumber(ffi::ObjectPtr<LengthObj> length) : ObjectRef(std::move(length)) {}
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(LengthOrNumber, ffi::ObjectRef, LengthObj);
};

struct RouteObj : ffi::Object {
  MaybeLength detour;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("declared.Route", RouteObj, ffi::Object);
};

}  // namespace declared

template <>
inline constexpr bool ffi::use_default_type_traits_v<declared::LengthOrNumber> = false;

template <>
struct ffi::TypeTraits<declared::LengthOrNumber>
    : ObjectRefWithFallbackTraitsBase<declared::LengthOrNumber, double> {
  static declared::LengthOrNumber ConvertFallbackValue(double size) {
    auto length = make_object<declared::LengthObj>();
    length->size = size;
    return declared::LengthOrNumber(length);
  }
};

TVM_FFI_STATIC_INIT_BLOCK() {
  using namespace declared;
  refl::ObjectDef<LengthObj>()
      .def_ro("size", &LengthObj::size)
      .def_ro("unit", &LengthObj::unit, refl::default_value(Unit::kMetre));
  refl::ObjectDef<RouteObj>().def_rw("detour", &RouteObj::detour);
  refl::GlobalDef()
      .def("declared.strict", [](Length length) { return length->size; })
      .def("declared.nullable", [](MaybeLength length) { return length.defined(); })
      .def("declared.converting", [](LengthOrNumber length) { return length; })
      .def("declared.nested", [](ffi::Array<LengthOrNumber> all,
                                 ffi::Map<ffi::String, MaybeLength>) { return all.size(); })
      .def("declared.tensor", [](ffi::Tensor tensor) { return tensor.ndim(); })
      .def(
          "declared.other",
          [](Unit unit) { return unit == Unit::kMile ? Unit::kMetre : Unit::kMile; },
          refl::arg("unit") = Unit::kMetre);
}
