// Writes a number as the bytes of a kernel's parameter, if it fits.
#ifndef TVM_FFI_PYTHON_LAUNCH_SCALARS_H_
#define TVM_FFI_PYTHON_LAUNCH_SCALARS_H_

#include <tvm/ffi/float16.h>

#include <cmath>
#include <cstring>

#include "interpreter/api.h"

namespace tvm::ffi::python::launch {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow integer starts its slot");

// A number may be rounded, but a finite one must stay so. `exact` forbids rounding too.
template <typename Real>
bool PutAs(double value, bool exact, uint64_t* slot) {
  Real narrow(value);
  std::memcpy(slot, &narrow, sizeof narrow);
  double again = static_cast<std::conditional_t<sizeof(Real) == 8, double, float>>(narrow);
  return exact ? again == value : std::isfinite(again) || !std::isfinite(value);
}

inline bool PutReal(DLDataType type, double value, bool exact, uint64_t* slot) {
  if (type.bits == 64) return PutAs<double>(value, exact, slot);
  if (std::isfinite(value) && std::abs(value) >= 0x1.ffffffp127) return false;
  if (type.bits == 32) return PutAs<float>(value, exact, slot);
  return type.code == kDLBfloat ? PutAs<BFloat16>(value, exact, slot)
                                : PutAs<Float16>(value, exact, slot);
}

inline bool IsReal(DLDataType type) { return type.code == kDLFloat || type.code == kDLBfloat; }

inline bool PutInteger(DLDataType type, int64_t value, uint64_t* slot) {
  if (IsReal(type)) {
    auto real = static_cast<double>(value);
    return real < 0x1p63 && static_cast<int64_t>(real) == value && PutReal(type, real, true, slot);
  }
  *slot = value;
  int bits = type.code == kDLBool ? 1 : type.bits - (type.code == kDLInt);
  int64_t above = value >> std::min(bits, 63);
  return above == 0 || (above == -1 && type.code == kDLInt);
}

}  // namespace tvm::ffi::python::launch

#endif  // TVM_FFI_PYTHON_LAUNCH_SCALARS_H_
