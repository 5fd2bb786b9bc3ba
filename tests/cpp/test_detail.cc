// The internals of Apache's headers that Apache TVM's own sources call.
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

int Sum(int a, int b) { return a + b; }

}  // namespace

TEST(ForEachCountsTheItems) {
  std::ostringstream seen;
  auto note = [&](size_t position, const auto& item) { seen << position << item; };
  details::for_each(note);
  details::for_each(note, "a", 'b', String("c"));
  CHECK(seen.str() == "0a1b2c");
}

TEST(UnpackCall) {
  const std::string name = "sum";
  AnyView args[] = {1, 2, "three"};
  Any result = String("long enough to be an object");
  auto call = [&](int first, int count) {
    details::unpack_call<int>(std::make_index_sequence<2>{}, &name, Sum, args + first, count,
                              &result);
  };
  call(0, 2);
  CHECK(result.cast<int>() == 3);
  CHECK_THROWS(call(0, 3), "TypeError", "`sum(0: int, 1: int) -> int`. Expected 2 but got 3");
  CHECK_THROWS(call(1, 2), "TypeError", "argument #1");

  int seen = 0;
  details::unpack_call<void>(
      std::make_index_sequence<1>{}, nullptr, [&](int x) { seen = x; }, args, 1, &result);
  CHECK(seen == 1 && result.cast<int>() == 3);
}

TEST(AnErrorIsHeldForLater) {
  details::SetSafeCallRaised(Error("KeyError", "held", ""));
  Optional<Error> held = details::MoveFromSafeCallRaised();
  CHECK(held != nullptr && (*held).message() == "held");
  held = nullptr;
  CHECK(!held);
}

TEST(TypeCodesHaveTheNamesOfTheirDtypes) {
  for (int code = kDLInt; code <= kDLBcomplex; ++code) {
    if (code == kDLComplex) continue;
    CHECK(StringToDLDataType(details::DLDataTypeCodeAsCStr(DLDataTypeCode(code))).code == code);
  }
  CHECK_THROWS(details::DLDataTypeCodeAsCStr(kDLComplex), "ValueError", "type_code=5");
}
