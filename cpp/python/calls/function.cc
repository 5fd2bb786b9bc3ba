#include "calls/function.h"

#include <tvm/ffi/impl/table.h>

#include <cstdlib>

#include "calls/keywords.h"
#include "calls/results.h"
#include "conversion/to_python.h"
#include "interpreter/builtins.h"
#include "wrappers/cycles.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

HOT nb::object CallPositional(PyObject* self, PyObject* const* args, size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(self, args, count, &outcome))) {
    return CallConverted<CallPositional>(self, args, count);
  }
  return Adopt(outcome.value, outcome.exchange);
}

using PositionalCall = PyObject* (*)(PyObject* self, PyObject* const* args, size_t count);

template <PositionalCall kCall>
nb::object CallWithKeywords(PyObject* self, PyObject* const* args, size_t count,
                            PyObject* keywords) {
  if (PyTuple_GET_SIZE(keywords) == 0) return nb::steal(kCall(self, args, count));
  Keywords bound(self);
  if (UNLIKELY(!bound.Bind(args, count, keywords))) bound.Refuse(count, keywords);
  return nb::steal(kCall(self, bound.args(), bound.count()));
}

template <PositionalCall kCall = Guarded<CallPositional>>
PyObject* CallFunction(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  size_t count = PyVectorcall_NARGS(flags);
  if (UNLIKELY(keywords != nullptr))
    return Guarded<CallWithKeywords<kCall>>(self, args, count, keywords);
  return kCall(self, args, count);
}

// C++ methods take None for a null `this`, and few of them check.
template <PositionalCall kCall = Guarded<CallPositional>>
PyObject* CallMethod(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  if (UNLIKELY(PyVectorcall_NARGS(flags) == 0 || args[0] == Py_None)) {
    return PyErr_Format(PyExc_TypeError, "A method needs an object as its first argument");
  }
  return CallFunction<kCall>(self, args, flags, keywords);
}

// The first call of a function that may have a contract. It chooses how all calls go.
nb::object CallAfterReadingContract(PyObject* self, PyObject* const* args, size_t flags,
                                    PyObject* keywords) {
  nb::object found = nb::getattr(self, "_contract");
  bool is_method = Py_IS_TYPE(self, state.types.method);
  vectorcallfunc call = is_method ? CallMethod<> : CallFunction<>;
  if (!found.is_none()) {
    nb::ft_object_guard lock(self);
    SharedContract*& kept = AsFunction(self)->contract;
    if (kept == nullptr) kept = new SharedContract(nb::cast<const SharedContract&>(found));
    call = is_method ? CallMethod<CallForResults> : CallFunction<CallForResults>;
  }
  StoreShared(AsFunction(self)->vectorcall, call);
  return nb::steal(call(self, args, flags, keywords));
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
  Py_VISIT(AsFunction(self)->parameters);
  return TraverseWrapper(self, visit, arg);
}

int Clear(PyObject* self) {
  Py_CLEAR(AsFunction(self)->dict);
  Py_CLEAR(AsFunction(self)->parameters);
  return ClearWrapper(self);
}

void Dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Py_CLEAR(AsFunction(self)->dict);
  Py_CLEAR(AsFunction(self)->parameters);
  delete AsFunction(self)->contract;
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

void Label(nb::handle function, nb::handle name, nb::str metadata, nb::handle doc) {
  if (!PyObject_TypeCheck(function.ptr(), state.types.function)) {
    Throw(PyExc_TypeError, "Expected a `Function`, not `%s`", Py_TYPE(function.ptr())->tp_name);
  }
  if (AsksToKeepGil(nb::cast<std::string_view>(metadata))) {
    StoreShared(AsFunction(function)->gil, KeepingOf(function));
  }
  // The collector must still be able to look into one that holds a Python function.
  if (Loan loan(function); !kHasGil && loan.get() && !HeldObject(loan.get())) {
    AsWrapper(function)->LendForGood();
    ShareAmongThreads(function);
  }
  // The model reads the metadata at the first call. This only spares most functions that step.
  if (nb::cast<std::string_view>(metadata).find("arg_contracts") != std::string_view::npos &&
      Py_TYPE(function.ptr()) != state.types.constructor) {
    StoreShared(AsFunction(function)->vectorcall, Guarded<CallAfterReadingContract>);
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
                       state.types.wrapper, FirstCall<CallFunction<>>, StayUnbound);
  state.types.method =
      AddMethodClass("tvm_ffi.core._Method", sizeof(FunctionObject), FirstCall<CallMethod<>>);
  BindClass(kTVMFFIFunction, state.types.function);
  module.def("_label", Label, "function"_a, "name"_a, "metadata"_a, "doc"_a.none());
}

}  // namespace tvm::ffi::python
