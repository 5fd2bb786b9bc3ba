// Walk, visit, map and mutate for callers whose callbacks are chosen at run time.
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/reflection/registry.h>

#include "core/signals.h"
#include "structural/structure.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

using reflection::arg;
using reflection::keep_gil;
using Callbacks = CallbackTable::Callbacks;
using MutateCallbacks = Array<Tuple<int32_t, Function, bool>>;

class InterruptibleTable : public CallbackTable {
 public:
  using CallbackTable::CallbackTable;

  // The engine asks this of every value, and it cannot fail. So after an interruption it takes any
  // value, and the call fails instead.
  TVM_FFI_INLINE bool Takes(AnyView value) const {
    if (TVM_FFI_PREDICT_FALSE(signals_.IsDue()) && (interrupted_ = SignalHandlerRaised()))
      return true;
    return Find(value.type_index()) != nullptr;
  }

 protected:
  const Entry& For(AnyView value) const {
    if (std::exchange(interrupted_, false)) ThrowHostError();
    return *Find(value.type_index());
  }

 private:
  mutable SignalClock signals_;
  mutable bool interrupted_ = false;
};

bool IsPreOrder(int64_t order) {
  if (order != 0 && order != 1) {
    Throw("ValueError", {"Unknown structural walk order: ", Decimal(order), ". Give 0 or 1"});
  }
  return order == static_cast<int>(WalkOrder::kPreOrder);
}

// An Error that a callback returns counts as one that it raised.
template <typename T>
Expected<T> ResultOf(const Any& returned, const char* wanted) {
  if (auto result = returned.try_cast<Expected<T>>()) return *std::move(result);
  return MakeError("TypeError", {"The callback of a traversal must return ", wanted, ", not `",
                                 TypeKey(returned.type_index()), "`"});
}

// A language that copies text, numbers and shapes hands back an equal object, not the same one.
Any Answer(Any returned, AnyView value) {
  int32_t type = value.type_index();
  bool is_copy = type == returned.type_index() && IsLeafType(type) && type != kTVMFFITensor &&
                 StructuralEqual::Equal(returned, value);
  if (is_copy) return Unchanged();
  return returned;
}

// Each of these is the one callback of an engine, and is called only for values that it takes.
struct WalkCallback : InterruptibleTable {
  using InterruptibleTable::InterruptibleTable;
  Expected<WalkResult> operator()(AnyView value, TVMFFIDefRegionKind region) const {
    return ResultOf<WalkResult>(For(value).Call(region, value),
                                "None, a WalkResult or a VisitInterrupt");
  }
};

struct VisitCallback : InterruptibleTable {
  using InterruptibleTable::InterruptibleTable;
  Expected<Optional<VisitInterrupt>> operator()(AnyView value,
                                                StructuralVisitorObj* visitor) const {
    return ResultOf<Optional<VisitInterrupt>>(For(value).function(value, visitor),
                                              "None or a VisitInterrupt");
  }
};

struct MapCallback : InterruptibleTable {
  using InterruptibleTable::InterruptibleTable;
  Any operator()(AnyView value, TVMFFIDefRegionKind region) const {
    return Answer(For(value).Call(region, value), value);
  }
};

struct MutateCallback : InterruptibleTable {
  using InterruptibleTable::InterruptibleTable;
  Any operator()(AnyView value, StructuralMutatorObj* mutator, InplaceMode mode) const {
    return Answer(For(value).Call(static_cast<int>(mode), value, mutator), value);
  }
};

Optional<VisitInterrupt> Walk(const Any& root, const Callbacks& plain, const Callbacks& with_region,
                              int64_t order) {
  WalkCallback callback(plain, with_region);
  return IsPreOrder(order) ? StructuralWalk<WalkOrder::kPreOrder>(root, std::move(callback))
                           : StructuralWalk<WalkOrder::kPostOrder>(root, std::move(callback));
}

Optional<VisitInterrupt> Visit(const Any& root, const Callbacks& callbacks) {
  return StructuralVisit(root, VisitCallback(callbacks));
}

Any MapValues(Any root, const Callbacks& plain, const Callbacks& with_region, int64_t order) {
  MapCallback callback(plain, with_region);
  return IsPreOrder(order)
             ? StructuralMap<WalkOrder::kPreOrder>(std::move(root), std::move(callback))
             : StructuralMap<WalkOrder::kPostOrder>(std::move(root), std::move(callback));
}

Any Mutate(Any root, const MutateCallbacks& callbacks) {
  return StructuralMutate(std::move(root), MutateCallback(callbacks));
}

// Other languages have no Unchanged, so they get the value itself.
Any Resolved(Expected<UnchangedOr<Any>> answer, const Any& value) {
  return std::move(answer).value().ValueOrUnchanged(value);
}

template <typename Ref>
void DefineRegionFunctions(const std::string& prefix, const char* engine) {
  reflection::GlobalDef()
      .def((prefix + "DefRegionKind").c_str(),
           [](const Ref& self) -> int { return self->def_region_kind(); },
           "Return the definition region that a traversal is in.", arg(engine), keep_gil())
      .def((prefix + "WithDefRegionKind").c_str(),
           [](const Ref& self, int64_t kind, const Function& callback) {
             return self->WithDefRegionKind(ToRegion(kind), callback);
           },
           "Return the result of a callback, called inside a definition region.", arg(engine),
           arg("kind"), arg("callback"), keep_gil());
}

// The class is only the base of an engine, so a copy is the same traversal.
template <typename Class>
void DefineEngineType(const char* doc) {
  reflection::ObjectDef<Class>(doc, reflection::init(false))
      .def_type_attr(type_attr::kShallowCopy.name, [](ObjectRef self) { return self; });
}

void DefineVisitor() {
  reflection::ObjectDef<VisitInterruptObj>("Ends a traversal and becomes its result.",
                                           reflection::init(false))
      .def_ro("value", &VisitInterruptObj::value, "What the callback handed back.",
              reflection::default_value(Any()));
  DefineEngineType<StructuralVisitorObj>("A running traversal.");
  DefineRegionFunctions<StructuralVisitor>("ffi.StructuralVisitor", "visitor");
  reflection::GlobalDef()
      .def(
          "ffi.VisitInterrupt", [](Any value) { return VisitInterrupt(std::move(value)); },
          "Make the result that ends a traversal.", arg("value"), keep_gil())
      .def(
          "ffi.StructuralVisitorVisit",
          [](const StructuralVisitor& visitor, const Any& value) { return visitor->Visit(value); },
          "Visit a child, with the callbacks.", arg("visitor"), arg("value"), keep_gil())
      .def(
          "ffi.StructuralVisitorDefaultVisit",
          [](const StructuralVisitor& visitor, const Any& value) {
            return visitor->DefaultVisitExpected(value).value();
          },
          "Visit the children of a value.", arg("visitor"), arg("value"), keep_gil());
}

void DefineMutator() {
  DefineEngineType<StructuralMutatorObj>("A running rewrite.");
  DefineRegionFunctions<StructuralMutator>("ffi.StructuralMutator", "mutator");
  reflection::GlobalDef()
      .def(
          "ffi.StructuralMutatorMutate",
          [](const StructuralMutator& mutator, const Any& value) {
            return Resolved(mutator->MutateExpected(value), value);
          },
          "Rewrite a child, with the callbacks.", arg("mutator"), arg("value"), keep_gil())
      .def(
          "ffi.StructuralMutatorDefaultMutate",
          [](const StructuralMutator& mutator, const Any& value) {
            return Resolved(mutator->DefaultMutateExpected(value), value);
          },
          "Rewrite the children of a value.", arg("mutator"), arg("value"), keep_gil())
      .def(
          "ffi.StructuralMutatorVarRemapGet",
          [](const StructuralMutator& mutator, const Any& var) {
            Any mapped = mutator->VarRemapGetExpected(var).value();
            return IsUnchanged(mapped) ? var : mapped;
          },
          "Return what a rewrite has recorded for a variable or DAG node, or None.", arg("mutator"),
          arg("var"), keep_gil())
      .def(
          "ffi.StructuralMutatorVarRemapSet",
          [](const StructuralMutator& mutator, const Any& var, const Any& mapped_value) {
            mutator->VarRemapSetExpected(var, mapped_value).value();
          },
          "Record what stands for a variable or DAG node from now on.", arg("mutator"), arg("var"),
          arg("mapped_value"), keep_gil());
}

TVM_FFI_STATIC_INIT_BLOCK() {
  DefineVisitor();
  DefineMutator();
  reflection::GlobalDef()
      .def("ffi.StructuralWalk", &Walk,
           "Call back for each value under a root, before (0) or after (1) its children.\n\n"
           "An entry is a type index, or -1 for any, and its callback.",
           arg("root"), arg("callbacks"), arg("with_def_region_kind"), arg("order"), keep_gil())
      .def("ffi.StructuralVisit", &Visit,
           "Traverse a root, leaving the descent into a matching value to its callback.",
           arg("root"), arg("callbacks"), keep_gil())
      .def("ffi.StructuralMap", &MapValues,
           "Replace each matching value under a root, before (0) or after (1) its children.",
           arg("root"), arg("callbacks"), arg("with_def_region_kind"), arg("order"), keep_gil())
      .def("ffi.StructuralMutate", &Mutate,
           "Rewrite a root, leaving the descent into a matching value to its callback.\n\n"
           "The third member of an entry says whether the callback takes the in-place mode.",
           arg("root"), arg("callbacks"), keep_gil());
}

}  // namespace
}  // namespace tvm::ffi::runtime
