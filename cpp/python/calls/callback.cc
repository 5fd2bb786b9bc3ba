// Native functions made in Python: those that call a Python callable, or a C entry point.
#include <tvm/ffi/impl/stack_guard.h>
#include <unistd.h>

#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "interpreter/entry.h"
#include "interpreter/small_buffer.h"
#include "wrappers/error.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {
namespace {

// The arguments of a callback, as they change from native values into Python objects.
class PythonArguments {
 public:
  // What the values are borrowed from may change once Python code runs.
  HOT PythonArguments(const TVMFFIAny* values, int32_t count)
      : slots_(count + 1), values_(values), count_(count) {
    for (int32_t i = 0; i < count; ++i) impl::Retain(values[i]);
  }
  HOT ~PythonArguments() {
    for (int32_t i = done_ + 1; i < count_; ++i) impl::Release(values_[i]);
    for (; done_ > 0; --done_) Py_DECREF(slots_[done_]);
  }

  // Null if the callable raises.
  HOT PyObject* PassTo(nb::handle callable, const DLPackExchangeAPI* exchange) {
    for (; done_ < count_; ++done_) {
      slots_[done_ + 1] = Adopt(values_[done_], exchange).release().ptr();
    }
    return PyObject_Vectorcall(callable.ptr(), &slots_[1], count_ | PY_VECTORCALL_ARGUMENTS_OFFSET,
                               nullptr);
  }

 private:
  SmallBuffer<PyObject*, 8> slots_;  // the first is for a bound method's object
  const TVMFFIAny* values_;
  int32_t count_, done_ = 0;
};

thread_local bool finalised_here = false;

int CallPython(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) noexcept {
  InterpreterScope python;
  if (UNLIKELY(!python)) {
    // Few threads expect an error here, and an uncaught one would abort the exit.
    while (!finalised_here) pause();
    return impl::Raise("RuntimeError", "The Python interpreter has shut down");
  }
  try {
    if (UNLIKELY(impl::StackIsLow())) {
      Throw(PyExc_RecursionError, "maximum recursion depth exceeded in a callback");
    }
    auto* callback = static_cast<Holder*>(self);
    auto* exchange = static_cast<const DLPackExchangeAPI*>(callback->detail);
    nb::object callable = nb::borrow(callback->held);
    if (nb::object answer = nb::steal(PythonArguments(args, count).PassTo(callable, exchange))) {
      *result = ToWritable(answer, "The result of a callback").Detach();
      return 0;
    }
  } catch (const std::exception&) {
    RaiseCurrentException();
  }
  return PassExceptionOn();
}

int CallExternC(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  void* entry = const_cast<void*>(static_cast<Holder*>(self)->detail);
  return reinterpret_cast<TVMFFISafeCallType>(entry)(nullptr, args, count, result);
}

// The entry point takes one array of the addresses of its arguments and of its status.
int CallMlir(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  void *entry = const_cast<void*>(static_cast<Holder*>(self)->detail), *handle = nullptr;
  int status = 0;
  void* addresses[] = {&handle, &args, &count, &result, &status};
  reinterpret_cast<void (*)(void**)>(entry)(addresses);
  return status;
}

nb::object ForeignFunction(uintptr_t entry, bool mlir, nb::handle keeper) {
  if (entry == 0) Throw(PyExc_ValueError, "The address of a function cannot be 0");
  return NewWrapper(state.types.function,
                    NewHolder(kTVMFFIFunction, keeper.ptr(), mlir ? CallMlir : CallExternC,
                              reinterpret_cast<void*>(entry)));
}

nb::object ConvertCallable(nb::handle callable, nb::handle tensor_class) {
  const DLPackExchangeAPI* exchange = nullptr;
  if (!tensor_class.is_none()) {
    exchange = ConversionOf(AsClass(tensor_class)).exchange_table();
    if (exchange == nullptr) {
      Throw(PyExc_TypeError, "tensor_cls %R must expose __dlpack_c_exchange_api__",
            tensor_class.ptr());
    }
  }
  return NewWrapper(state.types.function, NewCallback(callable.ptr(), exchange));
}

nb::object PythonCallable(nb::handle function) {
  Any held = RequireObject(function, kTVMFFIFunction);
  return nb::borrow(IsCallback(held.raw().v_obj) ? HeldObject(held.raw().v_obj) : Py_None);
}

}  // namespace

void BindCallbacks(nb::module_& module) {
  state.call_python = CallPython;
  Py_AtExit([] { finalised_here = true; });
  module.def("python_callable", PythonCallable, "function"_a,
             "The Python callable that the function wraps, or None for a native one.");
  module.def("_convert_to_ffi_func", ConvertCallable, "pyfunc"_a,
             "tensor_cls"_a.none() = nb::none());
  module.def("_foreign_function", ForeignFunction, "entry"_a, "mlir"_a, "keeper"_a.none());
}

}  // namespace tvm::ffi::python
