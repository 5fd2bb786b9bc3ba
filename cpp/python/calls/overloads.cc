#include "calls/overloads.h"

#include "calls/arguments.h"
#include "calls/keywords.h"
#include "calls/results.h"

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

}  // namespace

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
  // If it is plain where the keywords go, the rest is the dispatcher's choice.
  auto differs = [&](const Choice& each) { return each.args != placed[0].args; };
  if (!plan.chooses && !placed.empty() && std::none_of(placed.begin(), placed.end(), differs)) {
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
