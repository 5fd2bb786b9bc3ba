// An overload is chosen before any runs.
#include <tvm/ffi/reflection/overload.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

struct AdderObj : Object {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("overloads.Adder", AdderObj, Object);
};

}  // namespace

TEST(AnOverloadThatFailsIsTheOnlyOneToRun) {
  int later_calls = 0;
  Function inner = Function::FromTyped([](String) {}, "overloads.Adder.add");
  reflection::OverloadObjectDef<AdderObj>()
      .def_static("add", [inner](int64_t number) { inner(number); })
      .def_static("add", [&](double) { ++later_calls; });
  Function add = reflection::GetMethod("overloads.Adder", "add");
  CHECK_THROWS(add(1), "TypeError", "Mismatched type on argument #0");
  CHECK(later_calls == 0);
  add(0.5);
  CHECK(later_calls == 1);
}
