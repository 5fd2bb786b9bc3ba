// BigInt arithmetic, an overloaded class and some bare types, for the tests to use.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/reflection/overload.h>

#include <sstream>

using namespace tvm::ffi;
namespace refl = reflection;

static Array<Any> Arithmetic(const BigInt& a, const BigInt& b) {
  return {a + b, a - b, a * b, a & b, a | b, a ^ b, min(a, b), -a, ~a, a < b, a == b};
}

static Array<BigInt> Division(const BigInt& a, const BigInt& b) {
  return {floordiv(a, b), floormod(a, b), a / b, a % b};
}

static Array<BigInt> Shifts(const BigInt& a, const BigInt& bits) { return {a >> bits, a << bits}; }

static Array<Any> Conversions(const BigInt& a) {
  std::stringstream text;
  text << a;
  BigInt read;
  text >> read;
  auto rounded = static_cast<double>(a);
  return {text.str(),
          read,
          rounded,
          BigInt(rounded),
          a.as<uint64_t>().has_value(),
          a.as<int8_t>().has_value()};
}

struct TallyObj : Object {
  explicit TallyObj(int64_t total) : total(total) {}
  TallyObj(int64_t count, int64_t each) : total(count * each) {}
  explicit TallyObj(const String& marks) : total(marks.size()) {}

  int64_t total;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("overload_test.Tally", TallyObj, Object);
};

struct BareObj : Object {
  TVM_FFI_DECLARE_OBJECT_INFO("definition_test.Bare", BareObj, Object);
};

struct OlderObj : EnumObj {
  TVM_FFI_DECLARE_OBJECT_INFO("definition_test.Older", OlderObj, EnumObj);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  BareObj::_GetOrAllocRuntimeTypeIndex();
  refl::ObjectDef<OlderObj>(refl::init(false));
  refl::OverloadObjectDef<TallyObj>()
      .def_ro("total", &TallyObj::total)
      .def(refl::init<int64_t>(), refl::arg("total") = 0)
      .def(refl::init<int64_t, int64_t>(), refl::arg("count"), refl::arg("each"))
      .def(refl::init<String>(), refl::arg("marks"))
      .def("add", [](TallyObj* self, int64_t count) { return self->total += count; })
      .def("add", [](TallyObj* self,
                     const Array<int64_t>& counts) { return self->total += counts.size(); })
      .def("add",
           [](TallyObj* self, const Function& count) {
             ++self->total;
             return count();
           })
      .def(
          "size", [](TallyObj*, int64_t x) { return x; }, refl::arg("x"))
      .def("size", [](TallyObj*, TensorView x) { return x.numel(); }, refl::arg("x"));
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(arithmetic, Arithmetic);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(division, Division);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(shifts, Shifts);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(conversions, Conversions);
