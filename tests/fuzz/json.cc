// Any text is refused with a ValueError, or gives a value that survives being written.
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/extra/structural_equal.h>

#include "fuzz.h"

using namespace tvm::ffi;

void Fuzz(std::string_view input) {
  String problem;
  Any value = json::Parse(String(input), &problem);
  if (!problem.empty()) return;
  for (int indent : {0, 1}) {
    TVM_FFI_ICHECK(StructuralEqual()(value, json::Parse(json::Stringify(value, indent))));
  }
}
