#include "calls/results.h"

#include "calls/arguments.h"
#include "conversion/arrays.h"
#include "conversion/dlpack.h"
#include "conversion/to_python.h"
#include "wrappers/slots.h"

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

// The argument whose framework the results get, or None.
PyObject* Leader(const contract::Check& check, PyObject* const* args) {
  for (const Parameter* tensor : check.contract.tensors) {
    if (tensor->always_given()) return args[tensor->position];
  }
  return check.device_from != nullptr ? args[check.device_from->position] : Py_None;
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

// A numpy array goes to a TensorView as a description on the stack, which saves more time than
// the check takes. Other functions cannot have that without their schemas being read.
class Viewed : public Arguments {
 public:
  HOT Viewed(const SharedContract& shared, PyObject* const* args, size_t count)
      : Arguments(shared.rules->count), shared_(shared) {
    for (size_t at = 0; at < count; ++at) {
      Append({});
      Put(at, args[at]);
    }
  }

  // Replaces a None.
  HOT void Put(size_t at, PyObject* value) {
    if (shared_.views[at] && next_ != std::end(views_) &&
        CachedConversion(Py_TYPE(value)).kind == Kind::kNumpy && ViewNumpy(value, next_)) {
      values()[at] = impl::PointerValue(kTVMFFIDLTensorPtr, &next_++->tensor);
    } else {
      Fill(at, value);
    }
  }

 private:
  const SharedContract& shared_;
  ArrayView views_[12];
  ArrayView* next_ = views_;
};

// The arguments of a call, with the results that were allocated in their places.
class Completed {
 public:
  Completed(const Contract& rules, PyObject* const* args, size_t count) {
    for (size_t i = 0; i < static_cast<size_t>(rules.count); ++i) {
      all_[i] = i < count ? args[i] : Py_None;
    }
  }
  Completed(const Completed&) = delete;
  ~Completed() {
    for (int at : owned_) Py_DECREF(all_[at]);
  }

  PyObject* Put(int at, nb::object result) { return all_[owned_.Add(at)] = result.release().ptr(); }
  PyObject* const* args() const { return all_; }

 private:
  PyObject* all_[contract::kMostParameters];
  contract::List<int, contract::kMostParameters> owned_;
};

nb::object CallReturning(PyObject* function, PyObject* const* args, size_t count);

nb::object CallAllocating(const SharedContract& shared, PyObject* function, PyObject* const* args,
                          size_t count) {
  const Contract& rules = *shared.rules;
  Loan callee(function, kTVMFFIFunction);
  Completed completed(rules, args, count);
  Viewed packed(shared, args, count);
  for (int i = count; i < rules.count; ++i) packed.Append(rules.parameters[i].fallback.raw());
  contract::Check check(rules, packed.values());
  // After a fault, the call goes ahead as it is, and the function says what is wrong.
  if (check.Run() == contract::Fault::kNone) {
    PyObject* leader = Leader(check, completed.args());
    for (const Parameter* result : rules.results) {
      int at = result->position;
      if (packed.values()[at].type_index != kTVMFFINone) continue;
      packed.Put(at, completed.Put(at, NewResult(check, *result, leader)));
    }
  }
  Outcome outcome{{}, packed.exchange};
  if (!packed.Call(function, callee.get(), &outcome.value)) {
    return CallConverted<CallReturning>(function, args, count);
  }
  return Returned(rules, outcome, completed.args());
}

nb::object CallReturning(PyObject* function, PyObject* const* args, size_t count) {
  const SharedContract& shared = *AsFunction(function)->contract;
  const Contract& rules = *shared.rules;
  if (count < static_cast<size_t>(rules.required) || count > static_cast<size_t>(rules.count)) {
    contract::ThrowBadCount(rules, static_cast<int>(count));
  }
  for (const Parameter* result : rules.results) {
    auto at = static_cast<size_t>(result->position);
    if (at >= count || args[at] == Py_None) return CallAllocating(shared, function, args, count);
  }
  Loan callee(function, kTVMFFIFunction);
  Viewed packed(shared, args, count);
  Outcome outcome{{}, packed.exchange};
  if (UNLIKELY(!packed.Call(function, callee.get(), &outcome.value))) {
    return CallConverted<CallReturning>(function, args, count);
  }
  return Returned(rules, outcome, args);
}

}  // namespace

PyObject* CallForResults(PyObject* function, PyObject* const* args, size_t count) {
  return Guarded<CallReturning>(function, args, count);
}

}  // namespace tvm::ffi::python
