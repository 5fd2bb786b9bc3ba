#include "calls/overloads.h"

#include "calls/arguments.h"
#include "calls/keywords.h"
#include "calls/results.h"
#include "calls/written.h"
#include "conversion/to_python.h"

namespace tvm::ffi::python {
namespace {

// Sets `fit`. Of those that fit alike, the best converts nothing and keeps its contract.
int Rank(Choice& choice) {
  const Plan& plan = PlanOf(choice.function);
  Arguments packed(choice.function, choice.args.data(), choice.args.size());
  packed.Pack(0, choice.args.size());
  std::vector<Step> misfit;
  choice.fit = Judge(plan, {choice.args.data(), packed.values(), choice.args.size()}, misfit);
  bool keeps = !plan.contract || KeepsContract(*plan.contract, packed.values(), choice.args.size());
  return 4 * static_cast<int>(choice.fit) + 2 * !packed.replaced + keeps;
}

// For the overload that the dispatcher will choose, and those before it that it might.
void RaiseVersionsOfChoice(const Plan& overloaded, Packed packed) {
  auto writes = [](PyObject* each) {
    return PlanOf(each).contract != nullptr && PlanOf(each).contract->written.size != 0;
  };
  if (std::none_of(overloaded.overloads.begin(), overloaded.overloads.end(), writes)) return;
  std::vector<Step> misfit;
  for (PyObject* each : overloaded.overloads) {
    const Plan& plan = PlanOf(each);
    Fit fit = plan.Counts(packed.count) ? Judge(plan, packed, misfit) : Fit::kNo;
    if (fit == Fit::kNo) continue;
    if (plan.contract != nullptr) {
      if (!KeepsContract(*plan.contract, packed.values, packed.count)) continue;
      RaiseVersions(*plan.contract, packed.args, packed.count);
    }
    if (fit == Fit::kYes) return;
  }
}

}  // namespace

std::optional<nb::object> CallDispatcher(PyObject* overloaded, PyObject* const* args,
                                         size_t count) {
  Outcome outcome;
  {
    Arguments packed(overloaded, args, count);
    packed.torch_needs = TorchNeeds::kNoTensorYet;
    packed.Pack(0, count);
    if (packed.torch_needs > TorchNeeds::kNothing || packed.has_immutable) return std::nullopt;
    if (packed.torch_needs == TorchNeeds::kNothing) {
      RaiseVersionsOfChoice(PlanOf(overloaded), {args, packed.values(), count});
    }
    if (!packed.Call(&outcome)) return nb::object();
  }
  return Adopt(outcome.value, outcome.exchange);
}

Choice Choose(PyObject* overloaded, PyObject* const* args, size_t count, PyObject* keywords) {
  constexpr int kPerfect = 4 * static_cast<int>(Fit::kYes) + 3;
  const Plan& plan = PlanOf(overloaded);
  nb::tuple named = keywords != nullptr ? nb::borrow<nb::tuple>(keywords) : nb::tuple();
  std::vector<Choice> placed;
  for (PyObject* overload : plan.overloads) {
    Keywords bound(PlanOf(overload));
    if (!bound.Bind(args, count, named.ptr())) continue;
    placed.push_back({overload, {bound.args(), bound.args() + bound.count()}, Fit::kNo});
  }
  // If it is plain where the keywords go, the rest is the dispatcher's choice, unless a
  // contract has to be known.
  auto differs = [&](const Choice& each) { return each.args != placed[0].args; };
  if (!AsFunction(overloaded)->planned && !placed.empty() &&
      std::none_of(placed.begin(), placed.end(), differs)) {
    return {overloaded, std::move(placed[0].args), Fit::kYes};
  }
  Choice best{nullptr, {}, Fit::kNo};
  for (int at = 0, highest = 0; at < static_cast<int>(placed.size()) && highest != kPerfect; ++at) {
    if (int rank = Rank(placed[at]); rank > highest) highest = rank, best = std::move(placed[at]);
  }
  if (best.fit >= Fit::kMaybe || plan.compares) return best;
  nb::object error = nb::handle(PyExc_TypeError)();
  state.hooks.explain(error, nb::handle(overloaded), TupleOf(args, count + named.size()),
                      nb::tuple(), named);
  RestoreException(error);
  ThrowPending();
}

}  // namespace tvm::ffi::python
