#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/reflection/registry.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

using Visited = Expected<Optional<VisitInterrupt>>;
constexpr WalkOrder kPre = WalkOrder::kPreOrder, kPost = WalkOrder::kPostOrder;

struct VarObj : Object {
  Any type;
  explicit VarObj(Any of = {}) : type(std::move(of)) {}

  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindFreeVar;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("traversal.Var", VarObj, Object);
};

struct Var : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Var, ObjectRef, VarObj);
};

struct LetObj : Object {
  Var var;
  Any body;
  LetObj(Var bound, Any scope) : var(std::move(bound)), body(std::move(scope)) {}

  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindTreeNode;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("traversal.Let", LetObj, Object);
};

// It has no reflected fields, so only its hooks reach `items`.
struct SealedObj : Object {
  Array<Any> items;
  explicit SealedObj(Array<Any> content) : items(std::move(content)) {}

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("traversal.Sealed", SealedObj, Object);
};

Visited VisitSealed(StructuralVisitorObj* visitor, AnyView value) noexcept {
  TVM_FFI_S_VISIT_MAYBE_EARLY_RETURN(visitor->VisitExpected(value.as<SealedObj>()->items));
  return std::nullopt;
}

Expected<UnchangedOr<Any>> MutateSealed(StructuralMutatorObj* mutator, AnyView value) noexcept {
  const Array<Any>& before = value.as<SealedObj>()->items;
  TVM_FFI_S_MUTATE_ASSIGN_OR_RETURN(UnchangedOr<Array<Any>>, items,
                                    mutator->MutateExpected(before));
  if (items.UnchangedOrSameAs(before)) return Unchanged();
  return make_object<SealedObj>(std::move(items).ValueOrUnchanged(before));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::ObjectDef<VarObj>().def_ro("type", &VarObj::type);
  reflection::ObjectDef<LetObj>()
      .def_ro("var", &LetObj::var, reflection::AttachFieldFlag::SEqHashDefSimple())
      .def_ro("body", &LetObj::body);
  reflection::TypeAttrDef<SealedObj>()
      .native_fn_attr<&VisitSealed>(type_attr::kStructuralVisit)
      .native_fn_attr<&MutateSealed>(type_attr::kStructuralMutate)
      .def(type_attr::kEnrichVisitError.name,
           [](Error error, ObjectRef) { return Error("ValueError", error.message() + "!", ""); });
}

Any Seq(std::initializer_list<Any> items) { return Array<Any>(items); }
Any Sealed(std::initializer_list<Any> items) { return make_object<SealedObj>(Array<Any>(items)); }
Any Let(Var var, Any body) { return make_object<LetObj>(var, body); }
Var NewVar(Any type = {}) { return Var(make_object<VarObj>(type)); }
int64_t Doubled(int64_t number) { return 2 * number; }

template <WalkOrder kOrder>
std::string Trace(AnyView root) {
  std::string trace;
  StructuralWalk<kOrder>(
      root,
      [&](int64_t number) {
        trace += std::to_string(number);
        return WalkResult::Advance();
      },
      [&](const VarObj*, TVMFFIDefRegionKind region) {
        trace += region == kTVMFFIDefRegionKindSimple ? "def" : "use";
        return WalkResult::Skip();
      },
      [&](const ObjectRef&) -> Expected<WalkResult> {
        trace += "*";
        return WalkResult::Advance();
      });
  return trace;
}

// A layer that tells callbacks how deep they are.
struct Depth : StructuralVisitorObj {
  using StateTupleType = std::tuple<int>;
  explicit Depth(const StructuralVisitorVTable* table) : StructuralVisitorObj(table) {}

  StateTupleType StateTuple() const noexcept { return {depth}; }
  Visited DefaultVisitExpected(AnyView value) noexcept {
    ++depth;
    Visited result = StructuralVisitorObj::DefaultVisitExpected(value);
    --depth;
    return result;
  }

  int depth = 0;
};

void Reject(const ObjectRef& node, const ObjectRef& bad) {
  TVM_FFI_VISIT_BEGIN();
  for (const ObjectRef& child : node.as_or_throw<Array<ObjectRef>>()) {
    if (child.same_as(bad)) TVM_FFI_VISIT_THROW(ValueError, child) << "rejected";
    Reject(child, bad);
  }
  TVM_FFI_VISIT_END(node);
}

Expected<int> RejectQuietly(const ObjectRef& node, const ObjectRef& bad) {
  TVM_FFI_VISIT_BEGIN();
  Reject(node, bad);
  return 0;
  TVM_FFI_VISIT_END_RETURN_EXPECTED(node);
}

}  // namespace

TEST(WalkPicksTheFirstCallbackThatFits) {
  Var x = NewVar(9);
  Any root = Let(x, Seq({1, nullptr, x, Map<String, Any>{{"k", 2}}, Sealed({3})}));
  CHECK(Trace<kPre>(root) == "*def*1use*2**3");
  CHECK(Trace<kPost>(root) == "9def19use2*3****");
}

TEST(AnInterruptEndsTheWalkThroughHooks) {
  int seen = 0;
  auto result = StructuralWalk<kPre>(Seq({Sealed({1, 2}), 3}), [&](int64_t number) {
    ++seen;
    return WalkResult::Interrupt(VisitInterrupt(number));
  });
  CHECK(seen == 1 && result.value()->value.cast<int>() == 1);
}

TEST(VisitLeavesTheDescentToTheCallback) {
  int64_t total = 0;
  StructuralVisit(
      Seq({1, Let(NewVar(10), 100)}),
      [](const LetObj* let, StructuralVisitorObj* visitor) { return visitor->Visit(let->body); },
      [&](int64_t number, StructuralVisitorObj*) -> Visited {
        total += number;
        return std::nullopt;
      });
  CHECK(total == 101);
}

TEST(ALayerGivesItsStateToCallbacks) {
  std::string depths;
  auto note = [&](int64_t, int depth) {
    depths += std::to_string(depth);
    return WalkResult::Advance();
  };
  make_object<StructuralWalkEngine<Depth, kPre, decltype(note)>>(note)->Visit(
      Seq({0, Seq({0}), 0}));
  CHECK(depths == "121");
}

TEST(MapSharesWhatDidNotChange) {
  Any kept = Seq({"text", 1.5}), root = Seq({kept, Seq({1}), Sealed({2}), Dict<Any, Any>{{3, 4}}});
  auto mapped = StructuralMap<kPost>(root, Doubled).cast<Array<Any>>();
  CHECK(mapped[0].same_as(kept) && StructuralEqual()(mapped[1], Seq({2})));
  CHECK(StructuralEqual()(mapped[2].as<SealedObj>()->items, Seq({4})));
  CHECK(StructuralEqual()(mapped[3], Dict<Any, Any>{{3, 8}}));
  CHECK(StructuralEqual()(root.cast<Array<Any>>()[1], Seq({1})));
  CHECK(StructuralMap<kPre>(root, [](int64_t) { return Unchanged(); }).same_as(root));
}

TEST(AMovedRootIsReusedWhereItIsUnique) {
  Any shared = Seq({1}), root = Seq({shared, Seq({2})});
  const Object* address = root.as<Object>();
  Any mapped = StructuralMap<kPre>(std::move(root), Doubled);
  CHECK(mapped.as<Object>() == address && StructuralEqual()(mapped, Seq({Seq({2}), Seq({4})})));
  CHECK(StructuralEqual()(shared, Seq({1})));
}

TEST(ARewrittenVariableIsReplacedInItsUses) {
  Var x = NewVar(1);
  Any mapped = StructuralMap<kPost>(Let(x, x), Doubled);
  const auto* let = mapped.as<LetObj>();
  CHECK(let->var->type.cast<int>() == 2 && let->body.same_as(let->var));
}

TEST(MutateTellsTheCallbackItsMode) {
  std::string modes;
  Any shared = Seq({1}), root = Seq({shared, Seq({2})});
  Any result = StructuralMutate(
      std::move(root),
      [&](const ArrayObj* array, StructuralMutatorObj* mutator, InplaceMode mode) {
        modes += mode == InplaceMode::kAllow ? "A" : "D";
        return mutator->DefaultMutateExpected(array, mode);
      },
      [](int64_t number, StructuralMutatorObj*) { return -number; });
  CHECK(modes == "ADA" && StructuralEqual()(result, Seq({Seq({-1}), Seq({-2})})));
}

TEST(AReplacementOfTheWrongTypeIsAnError) {
  Expected<Any> result =
      StructuralMapExpected<kPost>(Seq({Sealed({})}), [](Array<Any>) { return 1; });
  CHECK(result.is_err() && result.error().kind() == "TypeError");
}

TEST(AFailureKnowsItsPlace) {
  Var bad = NewVar();
  Any root = Seq({0, Let(NewVar(1), Map<String, Any>{{"k", bad}})});
  Visited result = StructuralWalkExpected<kPre>(root, [](const Var& var) {
    if (var->type == nullptr) TVM_FFI_THROW(KeyError) << "untyped";
    return WalkResult::Advance();
  });
  auto context = VisitErrorContext::TryGetFromError(result.error()).value();
  auto paths = VisitErrorContext::FindAccessPaths(root.cast<ObjectRef>(), context);
  auto expected = reflection::AccessPath::Root()->ArrayItem(1)->Attr("body")->MapItem("k");
  CHECK(context->reverse_visit_pattern.size() == 4);
  CHECK(paths.size() == 1 && paths[0]->PathEqual(expected));
}

TEST(TheRootsTypeMayRewordAFailure) {
  auto fail = [](int64_t) -> Expected<WalkResult> { return Error("KeyError", "no", ""); };
  CHECK_THROWS(StructuralWalk<kPre>(Sealed({1}), fail), "ValueError", "no!");
  CHECK_THROWS(StructuralWalk<kPre>(Seq({Sealed({1})}), fail), "KeyError", "no");
}

TEST(TheMacrosRecordAHandWrittenVisit) {
  Array<ObjectRef> bad, root{Array<ObjectRef>(), Array<ObjectRef>{ObjectRef(bad)}};
  auto context = VisitErrorContext::TryGetFromError(RejectQuietly(root, bad).error()).value();
  auto paths = VisitErrorContext::FindAccessPaths(root, context);
  CHECK(paths.size() == 1);
  CHECK(paths[0]->PathEqual(reflection::AccessPath::Root()->ArrayItem(1)->ArrayItem(0)));
}

TEST(APieceOfAMessageMayItselfThrow) {
  auto fail = [] { TVM_FFI_VISIT_THROW(KeyError, NewVar()) << DLDataType{kDLComplex, 64, 1}; };
  CHECK_THROWS(fail(), "ValueError", "");
}
