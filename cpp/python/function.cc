// Function, and _Method: a function that binds to the object it is read from.
#include <cstdlib>

#include "call.h"
#include "constructor.h"
#include "globals.h"
#include "keywords.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

bool release_by_default = true;
// The entry point of the runtime's nameless functions that must keep the GIL.
void* keeping_entry;

bool ReleasesByDefault(PyObject* function) {
  Loan loan(function);
  return release_by_default &&
         !(loan.holds(kTVMFFIFunction) &&
           reinterpret_cast<void*>(TVMFFIFunctionGetCellPtr(loan.get())->safe_call) ==
               keeping_entry);
}

template <bool kRelease>
__attribute__((noinline)) PyObject* CallPositional(PyObject* self, PyObject* const* args,
                                                   size_t count) {
  Outcome outcome;
  if (UNLIKELY(!Call(self, kRelease, args, count, &outcome))) return nullptr;
  return Adopt(outcome.value, outcome.exchange);
}

template <bool kRelease>
__attribute__((noinline)) PyObject* CallWithKeywords(PyObject* self, PyObject* const* args,
                                                     size_t count, PyObject* keywords) {
  if (PyTuple_GET_SIZE(keywords) == 0) return CallPositional<kRelease>(self, args, count);
  Keywords bound(self);
  if (UNLIKELY(!bound)) return nullptr;
  if (UNLIKELY(!bound.Bind(args, count, keywords))) return bound.Explain(count, keywords);
  return CallPositional<kRelease>(self, bound.args(), bound.count());
}

template <bool kRelease>
PyObject* CallFunction(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  size_t count = PyVectorcall_NARGS(flags);
  if (UNLIKELY(keywords != nullptr)) return CallWithKeywords<kRelease>(self, args, count, keywords);
  return CallPositional<kRelease>(self, args, count);
}

// C++ methods take None for a null `this`, and few of them check.
template <bool kRelease>
PyObject* CallMethod(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  if (UNLIKELY(PyVectorcall_NARGS(flags) == 0 || args[0] == Py_None)) {
    return PyErr_Format(PyExc_TypeError, "A method needs an object as its first argument");
  }
  return CallFunction<kRelease>(self, args, flags, keywords);
}

void ChooseCall(PyObject* self, bool release) {
  vectorcallfunc call = release ? CallFunction<true> : CallFunction<false>;
  if (Py_IS_TYPE(self, method_type)) call = release ? CallMethod<true> : CallMethod<false>;
  if (Py_IS_TYPE(self, constructor_type)) call = release ? Initialise<true> : Initialise<false>;
  AsFunction(self)->vectorcall = call;
}

PyObject* CallWithTuple(PyObject* self, PyObject* args, PyObject* keywords) {
  if (AsFunction(self)->vectorcall == nullptr) ChooseCall(self, ReleasesByDefault(self));
  return PyVectorcall_Call(self, args, keywords);
}

PyObject* GetRelease(PyObject* self, void*) { return PyBool_FromLong(ReleasesGil(self)); }

int SetRelease(PyObject* self, PyObject* value, void*) {
  if (value == nullptr) return PyErr_SetString(PyExc_TypeError, "Cannot delete `release_gil`"), -1;
  int release = PyObject_IsTrue(value);
  if (release >= 0) ChooseCall(self, release);
  return release < 0 ? -1 : 0;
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
  DeallocWrapper(self);
}

PyGetSetDef properties[] = {
    {"release_gil", GetRelease, SetRelease, "Whether other threads may run during a call.",
     nullptr},
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
    {}};
PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, sizeof(Wrapper), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, sizeof(Wrapper) + sizeof(vectorcallfunc), READONLY, nullptr},
    {}};

PyTypeObject* AddFunctionClass(PyObject* module, const char* name, size_t size, unsigned long flags,
                               PyTypeObject* base, descrgetfunc get) {
  return AddClass(module, name, size, flags | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL, base,
                  {{Py_tp_call, CallWithTuple},
                   {Py_tp_descr_get, get},
                   {Py_tp_dealloc, Dealloc},
                   {Py_tp_traverse, Traverse},
                   {Py_tp_clear, Clear},
                   {Py_tp_getset, properties},
                   {Py_tp_members, members}});
}

}  // namespace

bool ReleasesGil(PyObject* function) {
  vectorcallfunc call = AsFunction(function)->vectorcall;
  if (call == nullptr) return ReleasesByDefault(function);
  return call == CallFunction<true> || call == Initialise<true> || call == CallMethod<true>;
}

PyObject* NewFunction(PyTypeObject* cls, TVMFFIObject* owned) {
  PyObject* function = NewWrapper(cls, owned);
  if (function != nullptr) ChooseCall(function, ReleasesByDefault(function));
  return function;
}

bool Label(PyObject* function, PyObject* name, PyObject* metadata, PyObject* doc) {
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(metadata, &size);
  if (text == nullptr) return false;
  // Inside a nested JSON string the quotes are escaped, so this can only be the key itself.
  std::string_view json(text, size);
  if (json.find(R"("keep_gil":true)") != json.npos) ChooseCall(function, false);
  Ref origin(PyTuple_Pack(3, name, metadata, doc));
  return origin && PyObject_GenericSetAttr(function, names.origin, origin.get()) == 0;
}

bool InitFunctions(PyObject* module) {
  const char* setting = std::getenv("TVM_FFI_RELEASE_GIL_BY_DEFAULT");
  release_by_default = setting == nullptr || std::string_view(setting) != "0";
  keeping_entry = Guard([] { return CallGlobal("ffi._GilKeepingEntry", {}).raw().v_ptr; });
  if (keeping_entry == nullptr) return false;
  constexpr unsigned long kMethod = Py_TPFLAGS_METHOD_DESCRIPTOR;
  return (function_type = AddFunctionClass(module, "tvm_ffi.core.Function", sizeof(FunctionObject),
                                           Py_TPFLAGS_BASETYPE, wrapper_type, StayUnbound)) &&
         (method_type = AddFunctionClass(module, "tvm_ffi.core._Method", sizeof(FunctionObject),
                                         kMethod, function_type, BindMethod)) &&
         (constructor_type =
              AddFunctionClass(module, "tvm_ffi.core._Constructor", sizeof(Constructor), kMethod,
                               function_type, BindMethod));
}

}  // namespace tvm::ffi::python
