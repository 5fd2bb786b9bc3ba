#include "calls/misfit.h"

#include <tvm/ffi/impl/contract/rules.h>
#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include <algorithm>
#include <optional>

#include "interpreter/builtins.h"
#include "wrappers/error.h"

namespace tvm::ffi::python {

Fit Judge(const Plan& plan, Packed packed, std::vector<Step>& misfit) {
  if (!plan.overloads.empty()) {
    Fit best = Fit::kNo;
    for (PyObject* each : plan.overloads) {
      if (PlanOf(each).Counts(packed.count))
        best = std::max(best, Judge(PlanOf(each), packed, misfit));
    }
    return best;
  }
  Fit worst = Fit::kYes;
  for (size_t at = 0; at < packed.count && worst != Fit::kNo; ++at) {
    size_t index = plan.IndexAt(packed.args, at);
    if (index >= plan.wants.size()) continue;
    std::optional<ProcessLock> lock;
    if (impl::IsSequence(packed.values[at]) || impl::IsMapping(packed.values[at])) lock.emplace();
    misfit.clear();
    worst = std::min(worst, plan.wants[index].Takes(packed.values[at], misfit));
    if (worst == Fit::kNo) misfit.insert(misfit.begin(), {Step(at), Step(index)});
  }
  return worst;
}

bool Governs(const Plan& plan, Packed packed, size_t at) {
  if (plan.overloads.empty()) {
    return plan.contract && at < plan.positional && plan.contract->parameters[at].has_text;
  }
  std::vector<Step> misfit;
  return std::all_of(plan.overloads.begin(), plan.overloads.end(), [&](PyObject* overload) {
    const Plan& each = PlanOf(overload);
    return !each.Counts(packed.count) || Governs(each, packed, at) ||
           Judge(each, packed, misfit) == Fit::kNo;
  });
}

// The function saw only converted values, so it is here that a misfit gets its Python type's name.
void RaiseFailure(int status, PyObject* function, Packed packed) {
  RaiseStatus(status);
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) return;
  nb::object error = TakeException();
  std::vector<Step> misfit;
  const Plan* plan = AsFunction(function)->typed ? &PlanOf(function) : nullptr;
  bool refused = plan != nullptr && (plan->from_fields || plan->Counts(packed.count)) &&
                 Judge(*plan, packed, misfit) == Fit::kNo;
  auto is_opaque = [](const TVMFFIAny& value) { return value.type_index == kTVMFFIOpaquePyObject; };
  if (refused || std::any_of(packed.values, packed.values + packed.count, is_opaque)) {
    state.hooks.explain(error, nb::handle(function), TupleOf(packed.args, packed.count),
                        refused ? TupleOfInts(misfit.data(), misfit.size()) : nb::none());
  }
  RestoreException(error);
}

}  // namespace tvm::ffi::python
