#include "calls/results.h"

#include <tvm/ffi/impl/contract/call.h>

#include "calls/arguments.h"
#include "conversion/arrays.h"
#include "conversion/dlpack.h"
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
                             ConversionOf(Py_TYPE(given)).kind != Kind::kTorch)) {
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
  if (how.kind != Kind::kTorch && how.kind != Kind::kWrapper && leader != Py_None) {
    contract::Prototype like(check, rule);
    if (how.kind == Kind::kNumpy) {
      if (nb::object array = NewNumpyArray(like, rule.alignment)) return array;
    }
    nb::object array =
        state.hooks.make_array(nb::handle(leader), TupleOfInts(like.shape, like.ndim),
                               Decode(contract::DTypeName(like.dtype)), rule.alignment);
    if (!array.is_none()) return array;
  }
  BorrowedAllocator allocator(table);
  return AdoptTensor(contract::AllocateResult(check, rule), table);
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

nb::object CallAllocating(PyObject* function, const Contract& rules, PyObject* const* args,
                          size_t count) {
  Completed completed(rules, args, count);
  Arguments packed(function, completed.args(), rules.count);
  packed.Pack(0, count);
  for (int i = count; i < rules.count; ++i) packed.values()[i] = rules.parameters[i].fallback.raw();
  contract::Check check(rules, packed.values());
  // After a wrong type, the call goes ahead as it is, and the function says what is wrong.
  contract::Fault fault = check.Run();
  if (fault > contract::Fault::kDType) contract::ThrowFault(check, fault);
  if (fault == contract::Fault::kNone) {
    for (const Parameter* result : rules.allocated) {
      if (packed.values()[result->position].type_index != kTVMFFINone) continue;
      PyObject* leader = Leader(rules, *result, completed.args());
      completed.Put(result->position, NewResult(check, *result, leader));
      packed.Pack(result->position, result->position + 1);
    }
  }
  Outcome outcome;
  return packed.Call(&outcome) ? Returned(rules, outcome, completed.args()) : nb::object();
}

}  // namespace

nb::object CallForResults(PyObject* function, const Plan& plan, PyObject* const* args,
                          size_t count) {
  const Contract& rules = *plan.contract;
  if (!plan.Counts(count)) contract::ThrowBadCount(rules, static_cast<int>(count));
  for (const Parameter* result : rules.allocated) {
    auto at = static_cast<size_t>(result->position);
    if (at >= count || args[at] == Py_None) return CallAllocating(function, rules, args, count);
  }
  Outcome outcome;
  return Call(function, args, count, &outcome) ? Returned(rules, outcome, args) : nb::object();
}

}  // namespace tvm::ffi::python
