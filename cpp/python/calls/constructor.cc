// _Constructor: the __init__ of a reflected class, and the shortcut that calling the class takes.
#include <algorithm>

#include "calls/arguments.h"
#include "calls/function.h"
#include "calls/keywords.h"
#include "calls/overloads.h"
#include "calls/written.h"
#include "wrappers/classes.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

struct Constructor : FunctionObject {
  int32_t type_index;
};

Constructor* AsConstructor(nb::handle object) {
  return reinterpret_cast<Constructor*>(object.ptr());
}

// The owned result of a function that must return an object, or null as Call fails.
TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(function, args, count, &outcome))) return nullptr;
  if (LIKELY(impl::HoldsObject(outcome.value))) return outcome.value.v_obj;
  Throw(PyExc_TypeError, "A constructor must return an object, not `%s`",
        impl::TypeKey(outcome.value.type_index).data());
}

// A constructor is no torch operator, so no gradient can pass through what it writes.
TVMFFIObject* MakeByContract(PyObject* self, const contract::Contract& rules, PyObject* const* args,
                             size_t count) {
  RefuseImmutable(rules, args, count);
  ForEachWritten(rules, args, count, [&](const auto& rule, PyObject* tensor, Conversion how) {
    if (!how.is_torch() || !nb::getattr(tensor, "requires_grad").is(Py_True) ||
        !nb::module_::import_("torch").attr("is_grad_enabled")().is(Py_True)) {
      return;
    }
    Throw(PyExc_TypeError,
          "%s: %s requires a gradient, which cannot pass through a constructor that writes to it. "
          "Call it under `torch.no_grad()`",
          rules.label.c_str(), rule.name.c_str());
  });
  TVMFFIObject* made = CallForObject(self, args, count);
  if (made == nullptr) return nullptr;
  Any owner = Own(made);
  RaiseVersions(rules, args, count);
  return owner.Detach().v_obj;
}

HOT TVMFFIObject* MakePlaced(PyObject* self, const Plan& plan, PyObject* const* args,
                             size_t count) {
  if (LIKELY(plan.contract == nullptr)) return CallForObject(self, args, count);
  return MakeByContract(self, *plan.contract, args, count);
}

TVMFFIObject* CallWithMarker(PyObject* self, PyObject* const* args, size_t count,
                             PyObject* keywords) {
  size_t named = PyTuple_GET_SIZE(keywords), total = count + 1 + 2 * named;
  SmallBuffer<PyObject*, 24> all(total);
  PyObject** next = std::copy_n(args, count, all.data());
  *next++ = state.keyword_marker.ptr();
  for (size_t k = 0; k < named; ++k) {
    *next++ = PyTuple_GET_ITEM(keywords, k);
    *next++ = args[count + k];
  }
  return CallForObject(self, all.data(), total);
}

__attribute__((noinline)) TVMFFIObject* MakeChosen(PyObject* self, PyObject* const* args,
                                                   size_t count, PyObject* keywords) {
  Choice choice = Choose(self, args, count, keywords);
  return MakePlaced(choice.function, PlanOf(choice.function), choice.args.data(),
                    choice.args.size());
}

TVMFFIObject* MakeByPlan(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  const Plan& plan = PlanOf(self);
  if (UNLIKELY(!plan.overloads.empty())) return MakeChosen(self, args, count, keywords);
  if (keywords == nullptr) return MakePlaced(self, plan, args, count);
  Keywords bound(plan);
  if (bound.Bind(args, count, keywords)) return MakePlaced(self, plan, bound.args(), bound.count());
  if (plan.from_fields) return CallWithMarker(self, args, count, keywords);
  bound.Refuse(self, count, keywords);
}

HOT TVMFFIObject* Make(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  if (keywords != nullptr && PyTuple_GET_SIZE(keywords) == 0) keywords = nullptr;
  if (keywords != nullptr || AsFunction(self)->planned)
    return MakeByPlan(self, args, count, keywords);
  return CallForObject(self, args, count);
}

// None, or null if the call that was to make the object failed.
nb::object Become(PyObject* wrapper, TVMFFIObject* made) {
  if (made == nullptr) return {};
  SetHandle(wrapper, made);
  return nb::none();
}

// A class defined in Python already has its own blank object when its hand-written __init__ calls
// a parent's. That object must be filled, not replaced by one of the parent's type.
nb::object InitialiseBase(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  size_t total = count + (keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords));
  SmallBuffer<PyObject*, 12> all(total + 1);
  nb::int_ index(AsConstructor(self)->type_index);
  all[0] = args[0];
  all[1] = index.ptr();
  std::copy(args + 1, args + total, &all[2]);
  return Steal(
      PyObject_VectorcallMethod(state.names.init_base.ptr(), all.data(), count + 1, keywords));
}

bool HoldsDerivedBlank(PyObject* self, PyObject* wrapper) {
  Loan held(wrapper);
  return held.get() != nullptr && !held.holds(AsConstructor(self)->type_index) &&
         LookUp(Py_TYPE(wrapper), state.names.init_base);
}

// A parent's constructor would leave an object of the parent's type in a child's wrapper.
void RequireOwnType(PyObject* self, PyObject* wrapper) {
  int32_t made = AsConstructor(self)->type_index;
  if (ClassBoundTo(made).cls == Py_TYPE(wrapper)) return;
  nb::object info = nb::getattr(nb::handle(wrapper).type(), "__tvm_ffi_type_info__", nb::none());
  int32_t wanted = info.is_none() ? made : nb::cast<int32_t>(info.attr("type_index"));
  if (wanted != made && impl::Derives(wanted, made)) {
    Throw(PyExc_TypeError,
          "Calling `%s.__ffi_init__()` on a `%s` instance is not supported: "
          "it would make an object of the base type",
          std::string(impl::TypeKey(made)).c_str(), Py_TYPE(wrapper)->tp_name);
  }
}

nb::object Initialise(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  size_t count = PyVectorcall_NARGS(flags);
  if (count == 0 || !IsWrapper(args[0])) {
    Throw(PyExc_TypeError, "__init__ needs an object as its first argument");
  }
  if (HoldsDerivedBlank(self, args[0])) return InitialiseBase(self, args, count, keywords);
  RequireOwnType(self, args[0]);
  return Become(args[0], Make(self, args + 1, count - 1, keywords));
}

nb::object InitialiseBy(PyObject* wrapper, PyObject* const* args, Py_ssize_t count) {
  if (count == 0 || !PyObject_TypeCheck(args[0], state.types.function)) {
    Throw(PyExc_TypeError, "The first argument must be a `Function`");
  }
  return Become(wrapper, CallForObject(args[0], args + 1, count - 1));
}

PyMethodDef initialise_by = {"__init_handle_by_constructor__", Method<InitialiseBy>(),
                             METH_FASTCALL,
                             "__init_handle_by_constructor__($self, fconstructor, /, *args)\n--\n\n"
                             "Become the object that `fconstructor(*args)` returns."};

__attribute__((noinline)) nb::object ConstructSlowly(PyObject* cls, PyObject* const* args,
                                                     size_t count, PyObject* keywords) {
  nb::object positional = TupleOf(args, count);
  nb::object named = keywords != nullptr ? Steal(PyDict_New()) : nb::object();
  for (Py_ssize_t k = 0; named && k < PyTuple_GET_SIZE(keywords); ++k) {
    Check(PyDict_SetItem(named.ptr(), PyTuple_GET_ITEM(keywords, k), args[count + k]) == 0);
  }
  return nb::steal(Py_TYPE(cls)->tp_call(cls, positional.ptr(), named.ptr()));
}

// Does what `type.__call__` would, without its argument tuple and its lookups.
nb::object Construct(PyObject* callable, PyObject* const* args, size_t flags, PyObject* keywords) {
  auto* cls = reinterpret_cast<PyTypeObject*>(callable);
  size_t count = PyVectorcall_NARGS(flags);
  nb::object init = LookUp(cls, state.names.init);
  if (UNLIKELY(!init || !Py_IS_TYPE(init.ptr(), state.types.constructor) ||
               cls->tp_new != NewEmptyWrapper || PyType_HasFeature(cls, Py_TPFLAGS_IS_ABSTRACT) ||
               Py_TYPE(callable)->tp_call != PyType_Type.tp_call)) {
    return ConstructSlowly(callable, args, count, keywords);
  }
  TVMFFIObject* made = Make(init.ptr(), args, count, keywords);
  if (made == nullptr) return {};
  bool untracked = ClassBoundTo(made->type_index).untracked == cls;
  return untracked ? NewUntrackedWrapper(cls, made) : NewWrapper(cls, made);
}

nb::object NewConstructor(nb::handle function, int32_t type_index) {
  nb::object made =
      NewWrapper(state.types.constructor, RequireObject(function, kTVMFFIFunction).Detach().v_obj);
  AsConstructor(made)->type_index = type_index;
  // Like its class it stays for good. This makes it immortal, so threads do not count references.
  if (!kHasGil) Py_SET_REFCNT(made.ptr(), Py_ssize_t{UINT32_MAX} + 1);
  return made;
}

}  // namespace

void BindConstructors(nb::module_& module) {
  state.types.constructor = AddMethodClass("tvm_ffi.core._Constructor", sizeof(Constructor),
                                           FirstCall<Guarded<Initialise>>);
  nb::setattr(state.types.wrapper, initialise_by.ml_name,
              Steal(PyDescr_NewMethod(state.types.wrapper, &initialise_by)));
  module.def("_new_constructor", NewConstructor, "function"_a, "type_index"_a);
  module.def(
      "_shorten_construction",
      [](nb::handle cls) { AsClass(cls)->tp_vectorcall = Guarded<Construct>; }, "cls"_a);
}

}  // namespace tvm::ffi::python
