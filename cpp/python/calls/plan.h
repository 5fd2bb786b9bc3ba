// The layout of Function, and its plan: all that a call needs to know of its parameters.
#ifndef TVM_FFI_PYTHON_CALLS_PLAN_H_
#define TVM_FFI_PYTHON_CALLS_PLAN_H_

#include <memory>

#include "conversion/wants.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::impl::contract {
struct Contract;
}

namespace tvm::ffi::python {

namespace contract = impl::contract;

// What a `core._Contract` holds. A function from `with_contract` may outlive it.
struct SharedContract {
  std::shared_ptr<const contract::Contract> rules;
};

// It is made from the `Plan` of `_conversion/plans.py`, which explains the members and owns the
// Python objects among them. That happens once, for the first call that has more than plain values.
struct Plan {
  explicit Plan(nb::handle described);

  // These give the number of parameters if there is none such.
  HOT size_t IndexOf(PyObject* keyword) const {
    for (size_t at = 0; at < names.size(); ++at) {
      if (names[at] == keyword) return at;
    }
    return IndexOfText(keyword);
  }
  size_t IndexOfText(PyObject* keyword) const;
  size_t IndexAt(PyObject* const* args, size_t at) const;

  bool Counts(size_t count) const { return open || (count >= required && count <= positional); }

  std::vector<PyObject*> names, defaults, overloads;
  std::vector<Want> wants;
  size_t required, positional;
  bool open, from_fields, chooses, compares;
  std::shared_ptr<const contract::Contract> contract;
};

// The last is as kKeep where there is a GIL. Without one, it locks only if it is given an object.
enum class Gil : uint8_t { kUndecided, kRelease, kKeep, kKeepForObjects };

struct FunctionObject : Wrapper {
  vectorcallfunc vectorcall;  // null until the first call
  PyObject* dict;
  PyObject* described;  // what `plan` was made from
  const Plan* plan;     // owned; null until it is needed
  Gil gil;
  bool typed;    // whether it may have recorded types
  bool planned;  // whether every call needs the plan
  bool builtin;  // whether it is one of the runtime's own
};

inline FunctionObject* AsFunction(nb::handle object) {
  return reinterpret_cast<FunctionObject*>(object.ptr());
}

const Plan& MakePlan(PyObject* function);

HOT const Plan& PlanOf(PyObject* function) {
  const Plan* known = LoadShared(AsFunction(function)->plan);
  return LIKELY(known != nullptr) ? *known : MakePlan(function);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_PLAN_H_
