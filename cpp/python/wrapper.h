// CObject: the Python object that owns a reference to a native one.
#ifndef TVM_FFI_PYTHON_WRAPPER_H_
#define TVM_FFI_PYTHON_WRAPPER_H_

#include <dlpack/dlpack.h>

#include "interpreter.h"

namespace tvm::ffi::python {

// Calls borrow a wrapper's reference instead of taking their own, which is faster and leaves a
// sole owner recognisable. So that nothing frees or moves the object under them, the wrapper counts
// its loans. The count shares a word with the handle, as addresses have 48 bits.
struct Wrapper {
  static constexpr uintptr_t kOneLoan = uintptr_t{1} << 48;
  static constexpr uintptr_t kManyLoans = uintptr_t{1} << 63;

  PyObject ob_base;
  uintptr_t word;

  static TVMFFIObject* HandleIn(uintptr_t word) {
    return reinterpret_cast<TVMFFIObject*>(word & (kOneLoan - 1));
  }
  uintptr_t load() const { return __atomic_load_n(&word, __ATOMIC_ACQUIRE); }
  // Null if empty. Without a loan it is good only under a Lock and until Python code runs.
  TVMFFIObject* handle() const { return HandleIn(load()); }
  bool lent() const { return load() >= kOneLoan; }

#ifdef Py_GIL_DISABLED
  uintptr_t Lend() { return __atomic_add_fetch(&word, kOneLoan, __ATOMIC_ACQUIRE); }
  void EndLoan() { __atomic_sub_fetch(&word, kOneLoan, __ATOMIC_RELEASE); }
#else
  uintptr_t Lend() { return word += kOneLoan; }
  void EndLoan() { word -= kOneLoan; }
#endif

  // Null, with no loan made, if the wrapper is empty or has too many.
  HOT TVMFFIObject* TryLend() {
    uintptr_t lent = Lend();
    if (LIKELY(lent < kManyLoans && HandleIn(lent) != nullptr)) return HandleIn(lent);
    EndLoan();
    return nullptr;
  }

  // Swaps the owned reference for `*other`, unless it is on loan.
  bool Exchange(TVMFFIObject** other);
};

struct Container : Wrapper {
  const DLPackExchangeAPI* exchange;  // what its tensors are converted with, or null
};

inline PyTypeObject *wrapper_type, *container_type, *opaque_type;

inline Wrapper* AsWrapper(PyObject* object) { return reinterpret_cast<Wrapper*>(object); }
inline bool IsWrapper(PyObject* object) { return PyObject_TypeCheck(object, wrapper_type); }

// Releases a reference. The last one, which temporaries usually are, needs no atomic write.
HOT void Drop(TVMFFIObject* owned) {
  if (!impl::IsUnique(owned)) return impl::Release(owned);
  owned->combined_ref_count = impl::kWeakOne;
  if (owned->deleter != nullptr) owned->deleter(owned, kTVMFFIObjectDeleterFlagBitMaskBoth);
}

// Raises the error for a wrapper that is empty, or that holds something other than `wanted`.
std::nullptr_t RaiseBadHandle(PyObject* wrapper, int32_t wanted);

// Keeps a wrapper's object in place for a scope.
class Loan {
 public:
  explicit Loan(PyObject* wrapper) : wrapper_(AsWrapper(wrapper)) {
    uintptr_t word = wrapper_->Lend();
    handle_ = Wrapper::HandleIn(word);
    if (UNLIKELY(word >= Wrapper::kManyLoans)) {
      // The count must not overflow, so from here on each borrower has a reference of its own.
      if (handle_ != nullptr) impl::Retain(handle_);
      std::exchange(wrapper_, nullptr)->EndLoan();
    }
  }
  Loan(const Loan&) = delete;
  HOT ~Loan() {
    if (LIKELY(wrapper_ != nullptr)) {
      wrapper_->EndLoan();
    } else if (handle_ != nullptr) {
      impl::Release(handle_);
    }
  }

  TVMFFIObject* get() const { return handle_; }
  bool holds(int32_t type_index) const {
    return handle_ != nullptr && handle_->type_index == type_index;
  }

 private:
  Wrapper* wrapper_;
  TVMFFIObject* handle_;
};

// Gives the wrapper an owned reference, which may be null, in place of the one it has.
// On failure the new one is released.
bool SetHandle(PyObject* wrapper, TVMFFIObject* owned);

// A new instance of `cls`, made without its __new__ and __init__. It consumes the reference.
HOT PyObject* NewWrapper(PyTypeObject* cls, TVMFFIObject* owned) {
  PyObject* wrapper = cls->tp_alloc(cls, 0);
  if (LIKELY(wrapper != nullptr)) {
    AsWrapper(wrapper)->word = reinterpret_cast<uintptr_t>(owned);
  } else {
    impl::Release(owned);
  }
  return wrapper;
}

// Type slots that the classes derived from CObject share.
PyObject* NewEmptyWrapper(PyTypeObject* cls, PyObject* args, PyObject* keywords);
void DeallocWrapper(PyObject* self);
int TraverseWrapper(PyObject* self, visitproc visit, void* arg);
int ClearWrapper(PyObject* self);

// Whether a class adds nothing to the instances of Object.
HOT bool IsBare(PyTypeObject* cls) {
  return cls->tp_dealloc == DeallocWrapper && cls->tp_basicsize == sizeof(Wrapper) &&
         PyType_IS_GC(cls) && cls->tp_finalize == nullptr;
}

// Instances of such classes are recycled. The GIL guards them.
struct SpareWrappers {
  static constexpr int kMost = kHasGil ? 64 : 0;
  int count;
  PyObject* items[kMost + 1];
};
inline SpareWrappers spare_wrappers;

// NewWrapper for a bare class, and an object that the collector would not look into.
HOT PyObject* NewUntrackedWrapper(PyTypeObject* cls, TVMFFIObject* owned) {
  PyObject* wrapper;
  if (LIKELY(spare_wrappers.count > 0)) {
    wrapper = PyObject_Init(spare_wrappers.items[--spare_wrappers.count], cls);
  } else if ((wrapper = PyObject_GC_New(PyObject, cls)) == nullptr) {
    return impl::Release(owned), nullptr;
  }
  AsWrapper(wrapper)->word = reinterpret_cast<uintptr_t>(owned);
  return wrapper;
}

// Whether the collector looks into objects of this type.
bool MayHoldPythonObjects(int32_t type_index);

bool InitWrappers(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPER_H_
