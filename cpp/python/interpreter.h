// What the module needs of CPython: owned references, locking, and entering from any thread.
//
// Functions of this module follow CPython's convention: null or false means that an exception is
// set, and the caller holds the GIL unless a comment says otherwise.
#ifndef TVM_FFI_PYTHON_INTERPRETER_H_
#define TVM_FFI_PYTHON_INTERPRETER_H_

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>
#include <tvm/ffi/impl/value.h>
#include <unistd.h>

#include <initializer_list>
#include <utility>

#define HOT __attribute__((always_inline)) inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

namespace tvm::ffi::python {

class Ref {
 public:
  explicit Ref(PyObject* owned = nullptr) : object_(owned) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  static Ref Share(PyObject* borrowed) { return Ref(Py_XNewRef(borrowed)); }
  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_;
};

#ifdef Py_GIL_DISABLED
constexpr bool kHasGil = false;

// Stands in for the GIL. A critical section is let go whenever its thread blocks, as the GIL is.
class Lock {
 public:
  Lock() : Lock(sentinel) {}
  explicit Lock(PyObject* object) {
    // Before CPython 3.14, entering a section again would wait until it is suspended.
    uintptr_t innermost = PyThreadState_Get()->critical_section;
    nested_ = innermost != 0 && innermost % 4 == 0 &&
              reinterpret_cast<PyCriticalSection*>(innermost)->_cs_mutex == &object->ob_mutex;
    if (!nested_) PyCriticalSection_Begin(&section_, object);
  }
  Lock(const Lock&) = delete;
  ~Lock() {
    if (!nested_) PyCriticalSection_End(&section_);
  }
  static inline PyObject* sentinel = nullptr;

 private:
  PyCriticalSection section_;
  bool nested_;
};
#else
constexpr bool kHasGil = true;

struct Lock {
  Lock() {}
  explicit Lock(PyObject*) {}
};
#endif

// While it finalises, CPython ends a daemon thread that asks for the GIL by unwinding its stack,
// which C++ frames may answer with an abort. Such a thread sleeps for good instead, as in 3.14.
// `step` must not throw.
template <typename Step>
HOT void ParkIfEnded(Step step) {
  struct Park {
    bool ended = true;
    ~Park() {
      while (UNLIKELY(ended)) pause();
    }
  } park;
  step();
  park.ended = false;
}

inline bool HoldsGil(PyThreadState* own) {
#if PY_VERSION_HEX >= 0x030D0000
  return own != nullptr && own == PyThreadState_GetUnchecked();
#else
  return own != nullptr && own == _PyThreadState_UncheckedGet();
#endif
}

// Runs `step` with the GIL, from any thread. False if the interpreter is gone.
template <typename Step>
HOT bool WithGil(Step step) {
  PyThreadState* own = PyGILState_GetThisThreadState();
  if (own == nullptr && !Py_IsInitialized()) return false;
  ParkIfEnded([&] {
    bool held = HoldsGil(own);
    PyGILState_STATE before{};
    if (own == nullptr) {
      before = PyGILState_Ensure();
    } else if (!held) {
      PyEval_RestoreThread(own);
    }
    step();
    if (own == nullptr) {
      PyGILState_Release(before);
    } else if (!held) {
      PyEval_SaveThread();
    }
  });
  return true;
}

// Releases a reference from any thread. Once the interpreter finalises, other threads leak it.
void DropFromAnyThread(PyObject* object);

// Takes the pending exception, with its traceback attached, and the reverse.
Ref TakeException();
void RestoreException(Ref exception);

// An attribute of a class as its instances find it, or null. Raises nothing.
inline Ref LookUp(PyTypeObject* type, PyObject* name) {
#if PY_VERSION_HEX >= 0x030D0000
  return Ref(_PyType_LookupRef(type, name));
#else
  return Ref::Share(_PyType_Lookup(type, name));
#endif
}

// An item of a dict whose keys are strings or classes, or null. Raises nothing.
inline Ref DictItem(PyObject* dict, PyObject* key) {
  Lock lock(dict);
  Ref item = Ref::Share(PyDict_GetItemWithError(dict, key));
  if (!item) PyErr_Clear();
  return item;
}

inline PyObject* Decode(std::string_view text, const char* errors = nullptr) {
  return PyUnicode_DecodeUTF8(text.data(), text.size(), errors);
}

// Reads an int of one digit without a call.
HOT bool ReadSmallInt(PyObject* exact_int, int64_t* out) {
  auto* number = reinterpret_cast<PyLongObject*>(exact_int);
#if PY_VERSION_HEX >= 0x030C0000
  if (!PyUnstable_Long_IsCompact(number)) return false;
  *out = PyUnstable_Long_CompactValue(number);
#else
  Py_ssize_t sign = Py_SIZE(number);
  if (static_cast<size_t>(sign + 1) > 2) return false;
  *out = sign == 0 ? 0 : sign * static_cast<int64_t>(number->ob_digit[0]);
#endif
  return true;
}

struct Slot : PyType_Slot {
  template <typename T>
  Slot(int id, T* value) : PyType_Slot{id, (void*)value} {}
};

template <typename F>
PyCFunction AsMethod(F* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// Creates a class and adds it to the module. `name` is a literal that starts with the module's.
PyTypeObject* AddClass(PyObject* module, const char* name, size_t size, unsigned long flags,
                       PyTypeObject* base, std::initializer_list<Slot> slots);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_H_
