#include "callback.h"

#include <tvm/ffi/impl/stack_guard.h>

#include "error.h"
#include "small_buffer.h"
#include "to_native.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

struct Holder {
  TVMFFIObject header;
  union {
    TVMFFIFunctionCell function;
    TVMFFIOpaqueObjectCell opaque;
  };
  PyObject* held;
  const void* detail;  // a callback's exchange table, or a foreign function's entry point
};

Holder* spare;  // for the next call; the GIL guards it

void DestroyHolder(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    DropFromAnyThread(static_cast<Holder*>(handle)->held);
  }
  impl::FreeObject(handle, flags);
}

constexpr impl::Deleter kDeleter = &impl::FlatDeleter<&DestroyHolder>;

TVMFFIObject* NewHolder(int32_t type_index, PyObject* held, TVMFFISafeCallType call,
                        const void* detail) {
  Holder* holder = kHasGil ? std::exchange(spare, nullptr) : nullptr;
  if (holder == nullptr) holder = static_cast<Holder*>(std::malloc(sizeof(Holder)));
  if (holder == nullptr) return PyErr_NoMemory(), nullptr;
  impl::InitHeader(&holder->header, type_index, kDeleter);
  holder->function = {call, nullptr};
  if (type_index == kTVMFFIOpaquePyObject) holder->opaque = {held};
  holder->held = Py_NewRef(held);
  holder->detail = detail;
  return &holder->header;
}

bool RunCallback(const Holder* callback, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  if (UNLIKELY(impl::StackIsLow())) {
    PyErr_SetString(PyExc_RecursionError, "maximum recursion depth exceeded in a callback");
    return false;
  }
  // The slot before the arguments is for a bound method's object.
  SmallBuffer<PyObject*, 8> slots(count + 1);
  if (!slots) return false;
  PyObject** items = &slots[1];
  const auto* exchange = static_cast<const DLPackExchangeAPI*>(callback->detail);
  // What the arguments are borrowed from may change once Python code runs.
  Ref callable = Ref::Share(callback->held);
  for (int32_t i = 0; i < count; ++i) impl::Retain(args[i]);
  int32_t done = 0;
  while (done < count && (items[done] = Adopt(args[done], exchange)) != nullptr) ++done;
  for (int32_t i = done + 1; i < count; ++i) impl::Release(args[i]);
  PyObject* answer = nullptr;
  if (LIKELY(done == count)) {
    ParkIfEnded([&] {
      answer = PyObject_Vectorcall(callable.get(), items, count | PY_VECTORCALL_ARGUMENTS_OFFSET,
                                   nullptr);
    });
  }
  while (done > 0) Py_DECREF(items[--done]);
  return answer != nullptr && Converter().Convert(Ref(answer).get(), result);
}

thread_local bool finalised_here = false;

int CallPython(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  int status = 0;
  bool ran = WithGil([&] {
    if (UNLIKELY(!RunCallback(static_cast<Holder*>(self), args, count, result))) {
      status = PassExceptionOn();
    }
  });
  if (LIKELY(ran)) return status;
  // Few threads expect an error here, and an uncaught one would abort the exit. See ParkIfEnded.
  while (!finalised_here) pause();
  return impl::Raise("RuntimeError", "The Python interpreter has shut down");
}

int CallExternC(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  void* entry = const_cast<void*>(static_cast<Holder*>(self)->detail);
  return reinterpret_cast<TVMFFISafeCallType>(entry)(nullptr, args, count, result);
}

int CallMlir(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  void *entry = const_cast<void*>(static_cast<Holder*>(self)->detail), *handle = nullptr;
  int status = 0;
  void* addresses[] = {&handle, &args, &count, &result, &status};
  reinterpret_cast<void (*)(void**)>(entry)(addresses);
  return status;
}

const void* Identity(const TVMFFIAny& key) {
  if (key.type_index == kTVMFFIOpaquePyObject)
    return TVMFFIOpaqueObjectGetCellPtr(key.v_obj)->handle;
  bool callback = key.type_index == kTVMFFIFunction && IsCallback(key.v_obj);
  return callback ? HeldObject(key.v_obj) : key.v_ptr;
}

// With one argument it is the hash hook, and with two the equality hook.
int KeyHook(void*, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  if (count != 1 && count != 2) return impl::Raise("TypeError", "Expected one or two keys");
  *result = count == 1 ? impl::PointerValue(kTVMFFIInt, Identity(args[0]))
                       : impl::MakeValue(kTVMFFIBool, Identity(args[0]) == Identity(args[1]));
  return 0;
}

}  // namespace

bool InitHolders(PyObject*) {
  Py_AtExit([] { finalised_here = true; });
  void* function = nullptr;
  if (!Succeeded(TVMFFIFunctionCreate(nullptr, KeyHook, nullptr, &function))) return false;
  Owned hook;
  hook.value = impl::ObjectValue(static_cast<TVMFFIObject*>(function));
  for (int32_t type_index : {kTVMFFIFunction, kTVMFFIOpaquePyObject}) {
    for (TVMFFIByteArray column : {impl::Span("__any_hash__"), impl::Span("__any_equal__")}) {
      if (!Succeeded(TVMFFITypeRegisterAttr(type_index, &column, &hook.value))) return false;
    }
  }
  return true;
}

TVMFFIObject* NewCallback(PyObject* callable, const DLPackExchangeAPI* exchange) {
  return NewHolder(kTVMFFIFunction, callable, CallPython, exchange);
}

void DropCallback(TVMFFIObject* owned) {
  if (!kHasGil || spare != nullptr || !impl::IsUnique(owned)) return impl::Release(owned);
  spare = reinterpret_cast<Holder*>(owned);
  Py_DECREF(spare->held);
}

TVMFFIObject* NewOpaque(PyObject* object) {
  return NewHolder(kTVMFFIOpaquePyObject, object, nullptr, nullptr);
}

TVMFFIObject* NewForeignFunction(void* entry, bool mlir, PyObject* keeper) {
  return NewHolder(kTVMFFIFunction, keeper, mlir ? CallMlir : CallExternC, entry);
}

PyObject* HeldObject(const TVMFFIObject* object) {
  return object->deleter == kDeleter ? reinterpret_cast<const Holder*>(object)->held : nullptr;
}

bool IsCallback(const TVMFFIObject* function) {
  return function->type_index == kTVMFFIFunction &&
         reinterpret_cast<const Holder*>(function)->function.safe_call == CallPython;
}

}  // namespace tvm::ffi::python
