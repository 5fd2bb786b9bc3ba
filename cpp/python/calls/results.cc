#include "calls/results.h"

#include <tvm/ffi/impl/contract/call.h>

#include "calls/arguments.h"
#include "calls/written.h"
#include "conversion/to_python.h"

namespace tvm::ffi::python {
namespace {

using contract::Contract;
using contract::Parameter;

// `args` has a tensor for each result.
HOT nb::object Returned(const Contract& rules, const Outcome& outcome, PyObject* const* args) {
  bool has_own = rules.returns_value || outcome.value.type_index != kTVMFFINone;
  if (rules.results.size == 0) return Adopt(outcome.value, outcome.exchange);
  if (!has_own && rules.results.size == 1) return nb::borrow(args[rules.results[0]->position]);
  nb::object own = Adopt(outcome.value, outcome.exchange);
  nb::object all = Steal(PyTuple_New(has_own + rules.results.size));
  PyObject** item = &PyTuple_GET_ITEM(all.ptr(), 0);
  if (has_own) *item++ = own.release().ptr();
  for (const Parameter* result : rules.results) *item++ = Py_NewRef(args[result->position]);
  return all;
}

// The argument whose framework `made` gets, or None: the first input that every call has, or else
// the first tensor that this call has. Those that lie where `made` does come before the others.
PyObject* Leader(const Contract& rules, const Parameter& made, PyObject* const* args) {
  PyObject* leader = Py_None;
  int best = INT_MAX;
  for (const Parameter* rule : rules.tensors) {
    PyObject* given = args[rule->position];
    if (rule->is_list && given != Py_None) {
      bool has_items = (PyList_Check(given) || PyTuple_Check(given)) && Py_SIZE(given) != 0;
      given = has_items ? PySequence_Fast_GET_ITEM(given, 0) : Py_None;
    }
    bool is_apart = rule->host != made.host;
    if (given == Py_None || (is_apart && rules.device != nullptr && rules.device->type != kDLCPU &&
                             !ConversionOf(Py_TYPE(given)).is_torch())) {
      continue;
    }
    int rank = 3 * is_apart +
               (rule->mode == contract::Mode::kScratch || rule->optional ? 2 : rule->is_result());
    int key = rank * contract::kMostParameters + rule->position;
    if (key < best) best = key, leader = given;
  }
  return leader;
}

nb::object NewResult(const contract::Check& check, const Parameter& rule, PyObject* leader) {
  Conversion how = ConversionOf(Py_TYPE(leader));
  const DLPackExchangeAPI* table = how.exchange_table();
  if (how.kind != Kind::kWrapper && leader != Py_None) {
    contract::Prototype like(check, rule);
    nb::object array = how.kind == Kind::kNumpy ? NewNumpyArray(like, rule.alignment)
                       : how.is_torch()         ? torch::NewTensor(like, rule.alignment)
                                                : nb::object();
    if (array) return array;
    array = state.hooks.make_array(nb::handle(leader), TupleOfInts(like.shape, like.ndim),
                                   Decode(contract::DTypeName(like.dtype)), rule.alignment);
    if (!array.is_none()) return array;
  }
  BorrowedAllocator allocator(table);
  return Adopt(impl::ObjectValue(contract::AllocateResult(check, rule)), table);
}

// The arguments of a call, with the results that were allocated in their places.
class Completed {
 public:
  Completed(const Contract& rules, PyObject* const* args, size_t count) {
    std::fill(std::copy_n(args, count, all_), all_ + rules.count, Py_None);
  }
  Completed(const Completed&) = delete;
  ~Completed() {
    for (int at : owned_) Py_DECREF(all_[at]);
  }

  void Put(int at, nb::object result) { all_[owned_.Add(at)] = result.release().ptr(); }
  PyObject* const* args() const { return all_; }

 private:
  PyObject* all_[contract::kMostParameters];
  contract::List<int, contract::kMostParameters> owned_;
};

// Fills in the results that were left out.
void Allocate(const Contract& rules, Arguments& packed, Completed& completed, size_t count) {
  for (int i = count; i < rules.count; ++i) packed.values()[i] = rules.parameters[i].fallback.raw();
  contract::Check check(rules, packed.values());
  // After a wrong type, the call goes ahead as it is, and the function says what is wrong.
  contract::Fault fault = check.Run();
  if (fault > contract::Fault::kDType) contract::ThrowFault(check, fault);
  if (fault != contract::Fault::kNone) return;
  for (const Parameter* result : rules.allocated) {
    if (packed.values()[result->position].type_index != kTVMFFINone) continue;
    PyObject* leader = Leader(rules, *result, completed.args());
    completed.Put(result->position, NewResult(check, *result, leader));
    packed.Pack(result->position, result->position + 1);
  }
}

// Goes on with a call whose first arguments are packed. If torch has to see it, the result is false
// with no exception set, and `needs` says so.
__attribute__((noinline)) bool Attempt(PyObject* function, const Contract& rules,
                                       PyObject* const* args, size_t count, Packed first,
                                       Completed* completed, TorchNeeds& needs, Outcome* outcome) {
  size_t total = completed != nullptr ? rules.count : count;
  Arguments packed(function, first.args, total);
  for (size_t at = 0; at < first.count; ++at) packed.values()[at] = first.values[at];
  packed.torch_needs = needs;
  packed.Pack(first.count, count);
  needs = std::exchange(packed.torch_needs, TorchNeeds::kNotAsked);
  if (UNLIKELY(needs == TorchNeeds::kGradient || needs == TorchNeeds::kOperator)) return false;
  if (UNLIKELY(packed.has_immutable)) RefuseImmutable(rules, args, count);
  if (completed != nullptr) Allocate(rules, packed, *completed, count);
  if (LIKELY(packed.Call(outcome))) return true;
  // A body that fails may have written too, but a call that was refused has not.
  nb::object error = TakeException();
  if (KeepsContract(rules, packed.values(), total)) RaiseVersions(rules, args, count);
  return RestoreException(error), false;
}

__attribute__((noinline)) nb::object CallAllocating(PyObject* function, const Contract& rules,
                                                    PyObject* const* args, size_t count,
                                                    TorchNeeds& needs) {
  Completed completed(rules, args, count);
  Outcome outcome;
  Packed none{completed.args(), nullptr, 0};
  if (!Attempt(function, rules, args, count, none, &completed, needs, &outcome)) return {};
  return Returned(rules, outcome, completed.args());
}

HOT nb::object CallAsGiven(PyObject* function, const Contract& rules, PyObject* const* args,
                           size_t count, TorchNeeds& needs) {
  Outcome outcome;
  auto rest = [&](const TVMFFIAny* values, size_t packed) {
    return Attempt(function, rules, args, count, {args, values, packed}, nullptr, needs, &outcome);
  };
  return Call(function, args, count, &outcome, rest) ? Returned(rules, outcome, args)
                                                     : nb::object();
}

}  // namespace

bool KeepsContract(const Contract& rules, const TVMFFIAny* values, size_t count) {
  TVMFFIAny all[contract::kMostParameters];
  return contract::Check(rules, contract::WithDefaults(rules, values, count, all)).Run() ==
         contract::Fault::kNone;
}

nb::object CallForResults(PyObject* function, const Plan& plan, PyObject* const* args, size_t count,
                          Torch torch) {
  const Contract& rules = *plan.contract;
  if (!plan.Counts(count)) contract::ThrowBadCount(rules, static_cast<int>(count));
  bool allocates = false;
  for (const Parameter* result : rules.allocated) {
    auto at = static_cast<size_t>(result->position);
    allocates |= at >= count || args[at] == Py_None;
  }
  TorchNeeds needs = torch == Torch::kIgnore ? TorchNeeds::kNotAsked : TorchNeeds::kNoTensorYet;
  nb::object result = allocates ? CallAllocating(function, rules, args, count, needs)
                                : CallAsGiven(function, rules, args, count, needs);
  if (needs != TorchNeeds::kNoTensorYet && result) RaiseVersions(rules, args, count);
  if (LIKELY(needs != TorchNeeds::kGradient && needs != TorchNeeds::kOperator)) return result;
  if (torch == Torch::kReport) return nb::not_implemented();
  return state.hooks.through_operator(nb::handle(function), TupleOf(args, count),
                                      needs == TorchNeeds::kGradient);
}

void BindResults(nb::module_& module) {
  module.def(
      "_call_directly",
      [](nb::handle function, nb::handle arguments) {
        if (!PyObject_TypeCheck(function.ptr(), state.types.function) ||
            PlanOf(function.ptr()).contract == nullptr) {
          Throw(PyExc_TypeError, "Expected a `Function` with a contract");
        }
        nb::tuple args(arguments);
        nb::object result =
            CallForResults(function.ptr(), PlanOf(function.ptr()), &PyTuple_GET_ITEM(args.ptr(), 0),
                           args.size(), Torch::kIgnore);
        return Check(result.is_valid()), result;
      },
      "function"_a, "args"_a);
}

}  // namespace tvm::ffi::python
