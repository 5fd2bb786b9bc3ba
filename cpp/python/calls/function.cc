#include "calls/function.h"

#include <tvm/ffi/impl/table.h>

#include <cstdlib>

#include "calls/arguments.h"
#include "calls/keywords.h"
#include "calls/overloads.h"
#include "calls/results.h"
#include "conversion/to_python.h"
#include "interpreter/builtins.h"
#include "wrappers/cycles.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

HOT nb::object CallPlainly(PyObject* self, PyObject* const* args, size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(self, args, count, &outcome))) return {};
  return Adopt(outcome.value, outcome.exchange);
}

HOT nb::object CallPlaced(PyObject* self, const Plan& plan, PyObject* const* args, size_t count) {
  if (plan.contract != nullptr) return CallForResults(self, plan, args, count);
  return nb::steal(Guarded<CallPlainly>(self, args, count));
}

__attribute__((noinline)) nb::object CallOverloaded(PyObject* self, PyObject* const* args,
                                                    size_t count, PyObject* keywords) {
  if (keywords == nullptr && !PlanOf(self).chooses) {
    if (auto result = CallDispatcher(self, args, count)) return std::move(*result);
  }
  auto [chosen, placed, fit] = Choose(self, args, count, keywords);
  // Only a call shows whether the library converts an operand. None would be a null reference.
  bool tries = PlanOf(self).compares && fit != Fit::kYes;
  if (tries && (fit < Fit::kMaybe || placed.back() == Py_None)) return nb::not_implemented();
  nb::object result = CallPlaced(chosen, PlanOf(chosen), placed.data(), placed.size());
  if (result || !tries || !PyErr_ExceptionMatches(PyExc_TypeError)) return result;
  return ClearUnlessInterrupt(), nb::not_implemented();
}

nb::object CallByPlan(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  const Plan& plan = PlanOf(self);
  size_t count = PyVectorcall_NARGS(flags);
  if (UNLIKELY(!plan.overloads.empty())) return CallOverloaded(self, args, count, keywords);
  if (keywords == nullptr || PyTuple_GET_SIZE(keywords) == 0) {
    return CallPlaced(self, plan, args, count);
  }
  Keywords bound(plan);
  if (UNLIKELY(!bound.Bind(args, count, keywords))) bound.Refuse(self, count, keywords);
  return CallPlaced(self, plan, bound.args(), bound.count());
}

template <bool kPlanned>
PyObject* CallFunction(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  if (kPlanned || UNLIKELY(keywords != nullptr))
    return Guarded<CallByPlan>(self, args, flags, keywords);
  return Guarded<CallPlainly>(self, args, PyVectorcall_NARGS(flags));
}

// C++ methods take None for a null `this`, and few of them check.
template <bool kPlanned>
PyObject* CallMethod(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  if (UNLIKELY(PyVectorcall_NARGS(flags) == 0 || args[0] == Py_None)) {
    return PyErr_Format(PyExc_TypeError, "A method needs an object as its first argument");
  }
  return CallFunction<kPlanned>(self, args, flags, keywords);
}

nb::object GetRelease(PyObject* self, void*) { return nb::bool_(ReleasesGil(self)); }

void SetRelease(PyObject* self, PyObject* value, void*) {
  if (value == nullptr) Throw(PyExc_TypeError, "Cannot delete `release_gil`");
  StoreShared(AsFunction(self)->gil, nb::bool_(nb::handle(value)) ? Gil::kRelease : Gil::kKeep);
}

// Having __get__ is what makes `inspect` and `help` treat a Function as a routine.
PyObject* StayUnbound(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

PyObject* BindMethod(PyObject* self, PyObject* object, PyObject*) {
  return object == nullptr || object == Py_None ? Py_NewRef(self) : PyMethod_New(self, object);
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(AsFunction(self)->dict);
  Py_VISIT(AsFunction(self)->described);
  return TraverseWrapper(self, visit, arg);
}

void Forget(PyObject* self) {
  Py_CLEAR(AsFunction(self)->dict);
  delete std::exchange(AsFunction(self)->plan, nullptr);
  Py_CLEAR(AsFunction(self)->described);
}

int Clear(PyObject* self) { return Forget(self), ClearWrapper(self); }

void Dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Forget(self);
  DeallocWrapper(self);
}

PyGetSetDef properties[] = {
    {"release_gil", Guarded<GetRelease>, Guarded<SetRelease>,
     "Whether other threads may run during a call.", nullptr},
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
    {}};
PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, sizeof(Wrapper), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, sizeof(Wrapper) + sizeof(vectorcallfunc), READONLY, nullptr},
    {}};

PyTypeObject* AddFunctionClass(const char* name, size_t size, unsigned long flags,
                               PyTypeObject* base, ternaryfunc call, descrgetfunc get) {
  return AddClass(name, size, flags | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL, base,
                  {{Py_tp_call, call},
                   {Py_tp_descr_get, get},
                   {Py_tp_dealloc, Dealloc},
                   {Py_tp_traverse, Traverse},
                   {Py_tp_clear, Clear},
                   {Py_tp_getset, properties},
                   {Py_tp_members, members}});
}

// Python's own JSON parser is slow to import, so this one key is read with the runtime's.
bool AsksToKeepGil(std::string_view metadata) {
  constexpr std::string_view kKey = "keep_gil";
  if (metadata.find(kKey) == metadata.npos) return false;  // spares most functions the parsing
  Any entries;
  try {
    entries = CallGlobal("ffi.json.Parse", {StringValue(metadata).raw()});
  } catch (const Error& error) {
    // Damaged metadata is reported when the signature is read. The function stays callable.
    if (impl::View(TVMFFIErrorGetCellPtr(impl::Header(error))->kind) != "ValueError") throw;
  }
  if (entries.type_index() != kTVMFFIMap) return false;
  const impl::Table& table = impl::TableOf(entries.raw().v_obj);
  uint64_t at = impl::Find(table, StringValue(kKey).raw());
  return at != impl::kNoPosition &&
         impl::SameBits(table.at(at).value, impl::MakeValue(kTVMFFIBool, true));
}

}  // namespace

void Label(nb::handle function, nb::handle name, nb::str metadata, nb::handle doc, bool planned) {
  if (!PyObject_TypeCheck(function.ptr(), state.types.function)) {
    Throw(PyExc_TypeError, "Expected a `Function`, not `%s`", Py_TYPE(function.ptr())->tp_name);
  }
  FunctionObject& self = *AsFunction(function);
  auto text = nb::cast<std::string_view>(metadata);
  self.builtin = nb::cast<std::string_view>(name).substr(0, 4) == "ffi.";
  self.typed = !text.empty();
  // The plan says whether there is a contract. This only spares most functions the question.
  self.planned = planned || text.find("arg_contracts") != text.npos;
  if (self.planned && !Py_IS_TYPE(function.ptr(), state.types.constructor)) {
    self.vectorcall =
        Py_IS_TYPE(function.ptr(), state.types.method) ? CallMethod<true> : CallFunction<true>;
  }
  // The runtime's own functions also reach containers through its tables.
  if (AsksToKeepGil(text)) StoreShared(self.gil, self.builtin ? Gil::kKeep : Gil::kKeepForObjects);
  // The collector must still be able to look into one that holds a Python function.
  if (Loan loan(function); !kHasGil && loan.get() && !HeldObject(loan.get())) {
    self.LendForGood();
    ShareAmongThreads(function);
  }
  nb::tuple origin = nb::make_tuple(name, metadata, doc);
  Check(PyObject_GenericSetAttr(function.ptr(), state.names.origin.ptr(), origin.ptr()) == 0);
}

PyTypeObject* AddMethodClass(const char* name, size_t size, ternaryfunc call) {
  return AddFunctionClass(name, size, Py_TPFLAGS_METHOD_DESCRIPTOR, state.types.function, call,
                          BindMethod);
}

void BindFunctions(nb::module_& module) {
  const char* setting = std::getenv("TVM_FFI_RELEASE_GIL_BY_DEFAULT");
  state.release_by_default = setting == nullptr || std::string_view(setting) != "0";
  state.keeping_entry = CallGlobal("ffi._GilKeepingEntry").raw().v_ptr;
  state.types.function =
      AddFunctionClass("tvm_ffi.core.Function", sizeof(FunctionObject), Py_TPFLAGS_BASETYPE,
                       state.types.wrapper, FirstCall<CallFunction<false>>, StayUnbound);
  state.types.method =
      AddMethodClass("tvm_ffi.core._Method", sizeof(FunctionObject), FirstCall<CallMethod<false>>);
  BindClass(kTVMFFIFunction, state.types.function);
  module.def("_label", Label, "function"_a, "name"_a, "metadata"_a, "doc"_a.none(),
             "planned"_a = false);
}

}  // namespace tvm::ffi::python
