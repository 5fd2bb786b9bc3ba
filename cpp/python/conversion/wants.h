// What a parameter or a field wants: its schema, as far as a call needs it.
#ifndef TVM_FFI_PYTHON_CONVERSION_WANTS_H_
#define TVM_FFI_PYTHON_CONVERSION_WANTS_H_

#include <vector>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The `family` of an origin in `_reflection/origins.py`, as one bit of a set.
enum Family : uint32_t {
  kAnything = 1 << 0,
  kNothing = 1 << 1,
  kInteger = 1 << 2,
  kReal = 1 << 3,
  kText = 1 << 4,
  kFileName = 1 << 5,  // text or bytes
  kBytes = 1 << 6,
  kDType = 1 << 7,
  kDevice = 1 << 8,
  kPointer = 1 << 9,
  kObject = 1 << 10,
  kTensor = 1 << 11,
  kFunction = 1 << 12,
  kClass = 1 << 13,
  kSequence = 1 << 14,
  kTuple = 1 << 15,
  kMapping = 1 << 16,
  kMoved = 1 << 17,
  kEither = 1 << 18,
};

// Schemas omit that a reference may be null, and what converts to a class. So some values can only
// be tried: another class hardly fits, and None or a number may. Nor do they say how wide a number
// is, so one beyond 64 bits only has the right type.
enum class Fit { kNo, kHardly, kMaybe, kInType, kYes };

// The way into a container: an item's index, or for a mapping ~(2 * entry + is_value).
using Step = int64_t;

struct Want {
  // Reads what `_conversion/plans.py` gives: a family, a type index, and the arguments.
  explicit Want(nb::handle described);

  // The families that may stand at the end of the steps.
  uint32_t FamiliesAt(const Step* steps, size_t count) const;
  // Runs no Python code. After kNo, `misfit` leads from the value to the part that does not fit.
  Fit Takes(TVMFFIAny value, std::vector<Step>& misfit) const;

  Family family;
  int32_t type;  // of a class, or negative if it is not registered
  std::vector<Want> args;

 private:
  Fit TakesItems(const TVMFFIAny& container, std::vector<Step>& misfit) const;
};

// What one of the families asks for in place of a value, such as a string for a path, or null.
// `tensor` is the value as a `Tensor` without axes, or None.
nb::object Asked(uint32_t families, nb::handle value, nb::handle tensor);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_WANTS_H_
