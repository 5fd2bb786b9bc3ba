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
using Callbacks = Array<Tuple<int32_t, Function>>;
using MutateCallbacks = Array<Tuple<int32_t, Function, bool>>;

// Picks the first callback whose type a value is an instance of.
class CallbackTable : public Selective {
 public:
  struct Entry {
    // With `extra` too, if this callback asked for it.
    template <typename... Args>
    Any Call(int extra, const Args&... args) const {
      return takes_extra ? function(args..., extra) : function(args...);
    }

    int32_t type_index;
    Function function;
    bool takes_extra;
  };

  CallbackTable(const Callbacks& plain, const Callbacks& with_extra = {}) {
    for (const auto& entry : plain) Add({entry.get<0>(), entry.get<1>(), false});
    for (const auto& entry : with_extra) Add({entry.get<0>(), entry.get<1>(), true});
  }
  explicit CallbackTable(const MutateCallbacks& entries) {
    for (const auto& entry : entries) Add({entry.get<0>(), entry.get<1>(), entry.get<2>()});
  }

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
  TVM_FFI_INLINE const Entry* Find(int32_t index) const {
    for (const Entry& entry : entries_) {
      if (IsInstanceOf(index, entry.type_index)) return &entry;
    }
    return nullptr;
  }

  // `base` comes from the caller and may be no type at all, so it is never looked up.
  TVM_FFI_INLINE static bool IsInstanceOf(int32_t index, int32_t base) {
    if (index == base || base == kTVMFFIAny) return true;
    if (base == kTVMFFIStr) return index == kTVMFFISmallStr;
    if (base == kTVMFFIBytes) return index == kTVMFFISmallBytes;
    if (base < kTVMFFIObject || index < base) return false;
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(index);
    for (int32_t depth = 0; depth < type->type_depth; ++depth) {
      if (type->type_ancestors[depth]->type_index == base) return true;
    }
    return false;
  }

  void Add(Entry entry) {
    if (entry.function == nullptr) Throw("TypeError", {"A callback must be a function, not None"});
    entries_.push_back(std::move(entry));
  }

  std::vector<Entry> entries_;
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
struct WalkCallback : CallbackTable {
  using CallbackTable::CallbackTable;
  Expected<WalkResult> operator()(AnyView value, TVMFFIDefRegionKind region) const {
    return ResultOf<WalkResult>(For(value).Call(region, value),
                                "None, a WalkResult or a VisitInterrupt");
  }
};

struct VisitCallback : CallbackTable {
  using CallbackTable::CallbackTable;
  Expected<Optional<VisitInterrupt>> operator()(AnyView value,
                                                StructuralVisitorObj* visitor) const {
    return ResultOf<Optional<VisitInterrupt>>(For(value).function(value, visitor),
                                              "None or a VisitInterrupt");
  }
};

struct MapCallback : CallbackTable {
  using CallbackTable::CallbackTable;
  Any operator()(AnyView value, TVMFFIDefRegionKind region) const {
    return Answer(For(value).Call(region, value), value);
  }
};

struct MutateCallback : CallbackTable {
  using CallbackTable::CallbackTable;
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
