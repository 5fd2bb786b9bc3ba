#include "wrappers/error.h"

#include <tvm/ffi/impl/lifetime.h>

#include <string>

#include "interpreter/builtins.h"
#include "interpreter/entry.h"
#include "wrappers/traceback.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::python {
namespace {

constexpr int kMostCauses = 64;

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

TVMFFIObject* NewPythonError(nb::handle exception, std::string kind, std::string message,
                             std::string backtrace, const TVMFFIErrorCell& earlier) {
  auto* error = new PythonError{{},
                                {},
                                exception.ptr(),
                                backtrace.size(),
                                std::move(kind),
                                std::move(message),
                                std::move(backtrace)};
  exception.inc_ref();
  TVMFFIObjectIncRef(earlier.cause_chain);
  TVMFFIObjectIncRef(earlier.extra_context);
  impl::InitHeader(&error->header, kTVMFFIError, &impl::FlatDeleter<&DestroyPythonError>);
  error->cell = {impl::Span(error->kind), impl::Span(error->message), impl::Span(error->backtrace),
                 UpdateBacktrace,         earlier.cause_chain,        earlier.extra_context};
  return &error->header;
}

// The error that the exception was made from, or None.
Any OriginOf(nb::handle exception) {
  PyObject* dict = reinterpret_cast<PyBaseExceptionObject*>(exception.ptr())->dict;
  nb::object wrapper = dict != nullptr ? DictItem(dict, state.names.error) : nb::object();
  if (!wrapper || !IsWrapper(wrapper)) return {};
  Loan loan(wrapper);
  return loan.holds(kTVMFFIError) ? ShareHandle(wrapper) : Any();
}

std::string KindOf(nb::handle exception) {
  nb::object name = DictItem(state.kind_by_class, exception.type());
  return Encode(name ? name : nb::getattr(exception.type(), "__name__"));
}

std::string MessageOf(nb::handle exception) {
  if (nb::object text = nb::steal(PyObject_Str(exception.ptr()))) return Encode(text);
  // `str` runs signal handlers. A failure that does not come again was theirs, and must be raised.
  nb::python_error first;
  if (!first.matches(PyExc_Exception) || nb::steal(PyObject_Str(exception.ptr()))) throw first;
  ClearUnlessInterrupt();
  return "<unprintable>";
}

// Lets Python code read the kind and the extra context.
void Attach(nb::handle exception, TVMFFIObject* owned_error) {
  nb::object wrapper = NewWrapper(state.types.error, owned_error);
  nb::object dict = Steal(PyObject_GenericGetDict(exception.ptr(), nullptr));
  dict[state.names.error] = wrapper;
}

nb::object OriginalException(PythonError* error) {
  const TVMFFIErrorCell& cell = error->cell;
  if (void* copy = nullptr; cell.extra_context != nullptr) {
    // A copy, since the error itself would tie the exception into a cycle.
    if (TVMFFIErrorCreateWithCauseAndExtraContext(&cell.kind, &cell.message, &cell.backtrace,
                                                  cell.cause_chain, cell.extra_context, &copy)) {
      throw std::bad_alloc();
    }
    Attach(error->exception, static_cast<TVMFFIObject*>(copy));
  }
  AddFrames(error->exception, std::string_view(error->backtrace).substr(error->known));
  error->known = error->backtrace.size();
  return nb::borrow(error->exception);
}

nb::object NewException(const TVMFFIErrorCell& cell) {
  nb::object kind = Name(cell.kind), message = Name(cell.message);
  nb::object cls = DictItem(state.class_by_kind, kind);
  nb::object made =
      nb::steal(PyObject_CallOneArg(cls ? cls.ptr() : PyExc_RuntimeError, message.ptr()));
  if (made && PyExceptionInstance_Check(made.ptr())) return made;
  // The registered class wants more than a message.
  ClearUnlessInterrupt();
  return nb::handle(PyExc_RuntimeError)(nb::str("{}: {}").format(kind, message));
}

void RaiseError(TVMFFIObject* error) noexcept try {
  if (PyErr_Occurred()) {
    if (impl::View(TVMFFIErrorGetCellPtr(error)->kind) == "EnvErrorAlreadySet") return;
    ClearUnlessInterrupt();
  }
  nb::object exception = ExceptionFor(error);
  if (HeldException(error)) return RestoreException(std::move(exception));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
} catch (nb::python_error& failure) {
  failure.restore();
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
}

// Describing an exception can be interrupted. The interruption then goes on in its place.
TVMFFIObject* ErrorToPassOn(nb::handle exception) try {
  Any error = Any::Adopt(impl::ObjectValue(ErrorFromException(exception)));
  // A runaway recursion would repeat the same native frames at each of its levels.
  if (!PyErr_GivenExceptionMatches(exception.ptr(), PyExc_RecursionError)) {
    UpdateBacktrace(error.raw().v_obj, TVMFFIBacktrace(nullptr, 0, nullptr, 0),
                    kTVMFFIBacktraceUpdateModeAppend);
  }
  return error.Detach().v_obj;
} catch (const nb::python_error& failure) {
  return NewPythonError(failure.value(), Py_TYPE(failure.value().ptr())->tp_name, "", "", {});
}

}  // namespace

PyObject* HeldException(const TVMFFIObject* error) {
  if (error->deleter != &impl::FlatDeleter<&DestroyPythonError>) return nullptr;
  return reinterpret_cast<const PythonError*>(error)->exception;
}

nb::object ExceptionFor(TVMFFIObject* error, int depth) {
  if (HeldException(error)) return OriginalException(reinterpret_cast<PythonError*>(error));
  const TVMFFIErrorCell& cell = *TVMFFIErrorGetCellPtr(error);
  nb::object exception = NewException(cell);
  AddFrames(exception, impl::View(cell.backtrace));
  impl::Retain(error);
  Attach(exception, error);
  auto* cause = static_cast<TVMFFIObject*>(cell.cause_chain);
  if (cause != nullptr && cause->type_index == kTVMFFIError && depth < kMostCauses) {
    PyException_SetCause(exception.ptr(), ExceptionFor(cause, depth + 1).release().ptr());
  }
  return exception;
}

TVMFFIObject* ErrorFromException(nb::handle exception) {
  Any origin = OriginOf(exception);
  TVMFFIErrorCell earlier{};
  if (impl::HoldsObject(origin.raw())) earlier = *TVMFFIErrorGetCellPtr(origin.raw().v_obj);
  std::string kind(earlier.kind.size != 0 ? impl::View(earlier.kind) : KindOf(exception));
  return NewPythonError(exception, kind, MessageOf(exception), BacktraceOf(exception), earlier);
}

int PassExceptionOn() noexcept try {
  TVMFFIObject* error = ErrorToPassOn(TakeException());
  TVMFFIErrorSetRaised(error);
  impl::Release(error);
  return -1;
} catch (const std::bad_alloc&) {
  return impl::Raise("MemoryError", "Out of memory");
}

void RaiseStatus(int status) noexcept {
  void* error = nullptr;
  if (status != -2) TVMFFIErrorMoveFromRaised(&error);
  if (error != nullptr) {
    RaiseError(static_cast<TVMFFIObject*>(error));
    Drop(static_cast<TVMFFIObject*>(error));
  } else if (!PyErr_Occurred()) {
    PyErr_Format(PyExc_RuntimeError, "A call failed with status %d but raised no error", status);
  }
}

void RaiseCurrentException() noexcept try { throw; } catch (nb::python_error& error) {
  error.restore();
} catch (const Error& error) {
  RaiseError(impl::Header(error));
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
}

}  // namespace tvm::ffi::python
