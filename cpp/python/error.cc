#include "error.h"

#include <tvm/ffi/impl/stack_guard.h>

#include <string>

#include "hooks.h"
#include "to_native.h"
#include "to_python.h"
#include "traceback.h"

namespace tvm::ffi::python {
namespace {

constexpr int kMostCauses = 64;

PyObject *class_by_kind, *kind_by_class;

struct PythonError {
  TVMFFIObject header;
  TVMFFIErrorCell cell;
  PyObject* exception;
  size_t known;  // how much of the backtrace the exception's own traceback covers
  std::string kind, message, backtrace;
};

void DestroyPythonError(void* handle, int flags) {
  auto* error = static_cast<PythonError*>(handle);
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    TVMFFIObjectDecRef(error->cell.cause_chain);
    TVMFFIObjectDecRef(error->cell.extra_context);
    DropFromAnyThread(error->exception);
  }
  if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak) delete error;
}

void UpdateBacktrace(void* handle, const TVMFFIByteArray* lines, int32_t mode) {
  auto* error = static_cast<PythonError*>(handle);
  if (mode == kTVMFFIBacktraceUpdateModeAppend) {
    error->backtrace.append(lines->data, lines->size);
  } else {
    error->backtrace.assign(lines->data, lines->size);
    error->known = lines->size;
  }
  error->cell.backtrace = impl::Span(error->backtrace);
}

// Finds the error that the exception was made from, if it was.
void FindOrigin(PyObject* exception, Owned* origin) {
  PyObject* dict = reinterpret_cast<PyBaseExceptionObject*>(exception)->dict;
  Ref wrapper = dict != nullptr ? DictItem(dict, names.error) : Ref();
  if (!wrapper || !IsWrapper(wrapper.get())) return;
  if (Loan loan(wrapper.get()); loan.holds(kTVMFFIError)) {
    impl::Retain(origin->value = impl::ObjectValue(loan.get()));
  }
}

void* Share(void* handle) {
  if (handle != nullptr) impl::Retain(static_cast<TVMFFIObject*>(handle));
  return handle;
}

// Lets Python code read the kind and the extra context. Failing to is no reason to lose the error.
void Attach(PyObject* exception, TVMFFIObject* owned_error) {
  Ref wrapper(NewUntrackedWrapper(error_type, owned_error));
  Ref dict(wrapper ? PyObject_GenericGetDict(exception, nullptr) : nullptr);
  if (!dict || PyDict_SetItem(dict.get(), names.error, wrapper.get()) != 0) PyErr_Clear();
}

Ref OriginalException(PythonError* error) {
  const TVMFFIErrorCell& cell = error->cell;
  if (cell.extra_context != nullptr) {
    // A copy, since the error itself would tie the exception into a cycle.
    void* copy = nullptr;
    if (TVMFFIErrorCreateWithCauseAndExtraContext(&cell.kind, &cell.message, &cell.backtrace,
                                                  cell.cause_chain, cell.extra_context,
                                                  &copy) == 0) {
      Attach(error->exception, static_cast<TVMFFIObject*>(copy));
    }
  }
  AddFrames(error->exception, std::string_view(error->backtrace).substr(error->known));
  error->known = error->backtrace.size();
  return Ref::Share(error->exception);
}

Ref NewException(const TVMFFIErrorCell& cell) {
  Ref kind(Decode(impl::View(cell.kind), "replace"));
  Ref message(kind ? Decode(impl::View(cell.message), "backslashreplace") : nullptr);
  if (!message) return Ref();
  Ref cls = DictItem(class_by_kind, kind.get());
  Ref made(PyObject_CallOneArg(cls ? cls.get() : PyExc_RuntimeError, message.get()));
  if (made && PyExceptionInstance_Check(made.get())) return made;
  // The registered class wants more than a message.
  PyErr_Clear();
  Ref text(PyUnicode_FromFormat("%U: %U", kind.get(), message.get()));
  return Ref(text ? PyObject_CallOneArg(PyExc_RuntimeError, text.get()) : nullptr);
}

Ref ExceptionFor(TVMFFIObject* error, int depth = 0) {
  if (HeldException(error)) return OriginalException(reinterpret_cast<PythonError*>(error));
  const TVMFFIErrorCell& cell = *TVMFFIErrorGetCellPtr(error);
  Ref exception = NewException(cell);
  if (!exception) return exception;
  AddFrames(exception.get(), impl::View(cell.backtrace));
  Attach(exception.get(), static_cast<TVMFFIObject*>(Share(error)));
  auto* cause = static_cast<TVMFFIObject*>(cell.cause_chain);
  if (cause != nullptr && cause->type_index == kTVMFFIError && depth < kMostCauses) {
    Ref earlier = ExceptionFor(cause, depth + 1);
    if (!earlier) return earlier;
    PyException_SetCause(exception.get(), earlier.release());
  }
  return exception;
}

template <TVMFFIByteArray TVMFFIErrorCell::* kText>
PyObject* GetText(PyObject* self, void*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIError)) return RaiseBadHandle(self, kTVMFFIError);
  Lock lock;
  return Decode(impl::View(TVMFFIErrorGetCellPtr(loan.get())->*kText), "backslashreplace");
}

PyObject* GetContext(PyObject* self, void*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIError)) return RaiseBadHandle(self, kTVMFFIError);
  void* context = TVMFFIErrorGetCellPtr(loan.get())->extra_context;
  return ToPython(impl::ObjectValue(static_cast<TVMFFIObject*>(context)));
}

int Init(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"kind", "message", "backtrace", nullptr};
  TVMFFIByteArray kind, message, backtrace;
  void* error = nullptr;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "s#s#s#:Error", const_cast<char**>(parameters),
                                   &kind.data, &kind.size, &message.data, &message.size,
                                   &backtrace.data, &backtrace.size)) {
    return -1;
  }
  if (TVMFFIErrorCreate(&kind, &message, &backtrace, &error) != 0) return PyErr_NoMemory(), -1;
  return SetHandle(self, static_cast<TVMFFIObject*>(error)) ? 0 : -1;
}

PyObject* ReplaceBacktrace(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"backtrace", nullptr};
  TVMFFIByteArray lines;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "s#:update_backtrace",
                                   const_cast<char**>(parameters), &lines.data, &lines.size)) {
    return nullptr;
  }
  Loan loan(self);
  if (!loan.holds(kTVMFFIError)) return RaiseBadHandle(self, kTVMFFIError);
  Lock lock;
  TVMFFIErrorGetCellPtr(loan.get())
      ->update_backtrace(loan.get(), &lines, kTVMFFIBacktraceUpdateModeReplace);
  Py_RETURN_NONE;
}

PyObject* AsException(PyObject* self, PyObject*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIError)) return RaiseBadHandle(self, kTVMFFIError);
  return ExceptionFor(loan.get()).release();
}

PyMethodDef methods[] = {
    {"update_backtrace", AsMethod(ReplaceBacktrace), METH_VARARGS | METH_KEYWORDS,
     "update_backtrace($self, backtrace)\n--\n\nReplace the backtrace."},
    {"py_error", AsException, METH_NOARGS,
     "py_error($self)\n--\n\nThe exception that a call would raise for this error."},
    {}};
PyGetSetDef properties[] = {
    {"kind", GetText<&TVMFFIErrorCell::kind>, nullptr, "The name of an exception class.", nullptr},
    {"message", GetText<&TVMFFIErrorCell::message>, nullptr, "What went wrong.", nullptr},
    {"backtrace", GetText<&TVMFFIErrorCell::backtrace>, nullptr,
     "One line per frame, innermost first.", nullptr},
    {"extra_context", GetContext, nullptr, "An object that native code attached, or None.",
     nullptr},
    {}};

}  // namespace

PyObject* HeldException(const TVMFFIObject* error) {
  if (error->deleter != &impl::FlatDeleter<&DestroyPythonError>) return nullptr;
  return reinterpret_cast<const PythonError*>(error)->exception;
}

TVMFFIObject* ErrorFromException(PyObject* exception) {
  return Guard([&] {
    Owned origin;
    FindOrigin(exception, &origin);
    TVMFFIErrorCell earlier{};
    if (impl::HoldsObject(origin.value)) earlier = *TVMFFIErrorGetCellPtr(origin.value.v_obj);

    std::string kind(impl::View(earlier.kind));
    if (kind.empty()) {
      auto* cls = reinterpret_cast<PyObject*>(Py_TYPE(exception));
      Ref name = DictItem(kind_by_class, cls);
      kind = Printable(name ? name.get() : Ref(PyObject_GetAttrString(cls, "__name__")).get());
    }
    std::string message = Printable(exception), backtrace = BacktraceOf(exception);
    auto* error = new PythonError{{},
                                  {},
                                  exception,
                                  backtrace.size(),
                                  std::move(kind),
                                  std::move(message),
                                  std::move(backtrace)};
    Py_INCREF(exception);
    impl::InitHeader(&error->header, kTVMFFIError, &impl::FlatDeleter<&DestroyPythonError>);
    error->cell = {impl::Span(error->kind),      impl::Span(error->message),
                   impl::Span(error->backtrace), UpdateBacktrace,
                   Share(earlier.cause_chain),   Share(earlier.extra_context)};
    return &error->header;
  });
}

int PassExceptionOn() {
  Ref exception = TakeException();
  TVMFFIObject* error = ErrorFromException(exception.get());
  if (error == nullptr) {
    PyErr_Clear();
    return impl::Raise("MemoryError", "Out of memory");
  }
  // A runaway recursion would repeat the same native frames at each of its levels.
  if (!PyErr_GivenExceptionMatches(exception.get(), PyExc_RecursionError)) {
    UpdateBacktrace(error, TVMFFIBacktrace(nullptr, 0, nullptr, 0),
                    kTVMFFIBacktraceUpdateModeAppend);
  }
  TVMFFIErrorSetRaised(error);
  impl::Release(error);
  return -1;
}

void RaiseError(TVMFFIObject* error) {
  if (PyErr_Occurred()) {
    if (impl::View(TVMFFIErrorGetCellPtr(error)->kind) == "EnvErrorAlreadySet") return;
    PyErr_Clear();
  }
  Ref exception = ExceptionFor(error);
  if (!exception) return;
  if (HeldException(error)) return RestoreException(std::move(exception));
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(exception.get())), exception.get());
}

void RaiseStatus(int status) {
  void* error = nullptr;
  if (status != -2) TVMFFIErrorMoveFromRaised(&error);
  if (error != nullptr) {
    RaiseError(static_cast<TVMFFIObject*>(error));
    Drop(static_cast<TVMFFIObject*>(error));
  } else if (!PyErr_Occurred()) {
    PyErr_Format(PyExc_RuntimeError, "A call failed with status %d but raised no error", status);
  }
}

void RaiseCurrentException() {
  try {
    throw;
  } catch (const Error& error) {
    RaiseError(impl::Header(error));
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

bool InitErrors(PyObject* module) {
  return (class_by_kind = PyDict_New()) && (kind_by_class = PyDict_New()) &&
         PyModule_AddObjectRef(module, "ERROR_NAME_TO_TYPE", class_by_kind) == 0 &&
         PyModule_AddObjectRef(module, "ERROR_TYPE_TO_NAME", kind_by_class) == 0 &&
         InitTracebacks() &&
         (error_type = AddClass(module, "tvm_ffi.core.Error", sizeof(Wrapper),
                                Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, wrapper_type,
                                {{Py_tp_doc,
                                  "Error(kind, message, backtrace)\n--\n\n"
                                  "An error as a value. `py_error` makes an exception of it."},
                                 {Py_tp_init, Init},
                                 {Py_tp_dealloc, DeallocWrapper},
                                 {Py_tp_traverse, TraverseWrapper},
                                 {Py_tp_clear, ClearWrapper},
                                 {Py_tp_methods, methods},
                                 {Py_tp_getset, properties}}));
}

}  // namespace tvm::ffi::python
