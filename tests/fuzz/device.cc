// Any name is refused with a TypeError, or gives a device whose own name gives it again.
#include <tvm/ffi/impl/json_literal.h>

#include "fuzz.h"

using namespace tvm::ffi;

void Fuzz(std::string_view input) {
  Any device;
  if (!Accepts({"TypeError"}, [&] { device = Any(String(input)).cast<DLDevice>(); })) return;
  std::string quoted = impl::JsonLiteral(device.raw());
  TVM_FFI_ICHECK(device.same_as(Any(quoted.substr(1, quoted.size() - 2)).cast<DLDevice>()));
  TVM_FFI_ICHECK_GE(device.cast<DLDevice>().device_id, 0);
}
