// Calls from Python: packs the arguments on the stack, lets go of the GIL, and calls.
#ifndef TVM_FFI_PYTHON_CALL_H_
#define TVM_FFI_PYTHON_CALL_H_

#include "error.h"
#include "small_buffer.h"
#include "to_native.h"

namespace tvm::ffi::python {

struct FunctionObject : Wrapper {
  vectorcallfunc vectorcall;  // also records `release_gil`; null until the first call
  PyObject* dict;
};

inline PyTypeObject *function_type, *method_type, *constructor_type;

inline FunctionObject* AsFunction(PyObject* object) {
  return reinterpret_cast<FunctionObject*>(object);
}

// The packed arguments of one call.
class Arguments : public Converter {
 public:
  HOT explicit Arguments(size_t capacity) : values_(capacity), sources_(capacity) {}
  HOT ~Arguments() {
    if (!holding_) return;
    for (int32_t i = 0; i < count_; ++i) {
      if (!impl::HoldsObject(values_[i])) {
        if (UNLIKELY(values_[i].type_index == kTVMFFIObjectRValueRef)) EndMove(sources_[i]);
      } else if (sources_[i].lender != nullptr) {
        sources_[i].lender->EndLoan();
      } else {
        Drop(values_[i].v_obj);
      }
    }
  }

  // The caller keeps the Python objects alive for as long as this one.
  HOT bool Pack(PyObject* const* args, size_t count) {
    if (UNLIKELY(!values_ || !sources_)) return false;
    TVMFFIAny* values = values_.data();
    for (size_t i = 0; i < count; ++i) {
      if (ConvertPlain(args[i], values + i)) continue;
      count_ = static_cast<int32_t>(i);
      holding_ = true;
      if (UNLIKELY(!Add(args[i], values + i, &sources_[i]))) return false;
    }
    count_ = static_cast<int32_t>(count);
    return true;
  }

  // `*result` must be None, and becomes an owned value.
  HOT bool Call(TVMFFIObject* function, bool release_gil, TVMFFIAny* result) {
    if (UNLIKELY(exchange != nullptr || has_stream)) {
      return CallInEnvironment(function, release_gil, result);
    }
    return Succeeded(Run(function, release_gil, result));
  }

 private:
  struct Source {
    Wrapper* lender;      // null for a temporary, which the packed value owns
    TVMFFIObject* moved;  // the variable that an rvalue reference points to
  };

  HOT bool Add(PyObject* value, TVMFFIAny* out, Source* source) {
    source->lender = nullptr;
    if (PyUnicode_CheckExact(value)) return ConvertStr(value, out);
    Conversion how = ConversionOf(Py_TYPE(value));
    if (LIKELY(how.kind == Kind::kWrapper) ||
        (how.kind == Kind::kContainer && !reinterpret_cast<Container*>(value)->exchange)) {
      uintptr_t word = AsWrapper(value)->Lend();
      TVMFFIObject* handle = Wrapper::HandleIn(word);
      if (LIKELY(handle != nullptr && word < Wrapper::kManyLoans)) {
        source->lender = AsWrapper(value);
        *out = impl::PointerValue(handle->type_index, handle);
        return true;
      }
      AsWrapper(value)->EndLoan();
    }
    return how.kind == Kind::kMoved ? BeginMove(value, out, source) : Convert(value, how, out);
  }

  HOT int Run(TVMFFIObject* function, bool release_gil, TVMFFIAny* result) {
    TVMFFISafeCallType call = TVMFFIFunctionGetCellPtr(function)->safe_call;
    if (!release_gil) {
      Lock lock;
      return call(function, values_.data(), count_, result);
    }
    PyThreadState* own = PyEval_SaveThread();
    int status = call(function, values_.data(), count_, result);
    ParkIfEnded([&] { PyEval_RestoreThread(own); });
    return status;
  }

  bool CallInEnvironment(TVMFFIObject* function, bool release_gil, TVMFFIAny* result);
  bool BeginMove(PyObject* reference, TVMFFIAny* out, Source* source);
  static void EndMove(Source source);

  int32_t count_ = 0;
  bool holding_ = false;  // whether any value may need releasing
  SmallBuffer<TVMFFIAny, 12> values_;
  SmallBuffer<Source, 12> sources_;
};

bool ReleasesGil(PyObject* function);

// Calls a Function that must return an object, and gives the owned handle.
TVMFFIObject* CallForObject(PyObject* function, PyObject* const* args, size_t count);

// An instance of Function, or of a class derived from it, that consumes the reference.
PyObject* NewFunction(PyTypeObject* cls, TVMFFIObject* owned);
// Records where a function's signature and doc come from, and applies its `keep_gil` mark.
bool Label(PyObject* function, PyObject* name, PyObject* metadata, PyObject* doc);

bool InitFunctions(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALL_H_
