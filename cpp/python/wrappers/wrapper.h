// The layout of CObject, the Python object that owns a reference to a native one, and its loans.
#ifndef TVM_FFI_PYTHON_WRAPPERS_WRAPPER_H_
#define TVM_FFI_PYTHON_WRAPPERS_WRAPPER_H_

#include <dlpack/dlpack.h>

#include "interpreter/locks.h"

namespace tvm::ffi::python {

// Calls borrow a wrapper's reference instead of taking their own, which is faster and leaves a
// sole owner recognisable. So that nothing frees or moves the object under them, the wrapper counts
// its loans, and keeps its handle while there is one.
struct Wrapper {
  PyObject ob_base;
  TVMFFIObject* object;
  intptr_t loans;  // negative for the moment in which Exchange writes the handle

  // Null if empty. Without a loan it is good only with the GIL, and until Python code runs.
  TVMFFIObject* handle() const { return LoadShared(object); }
  bool lent() const { return LoadShared(loans) != 0; }

  static constexpr intptr_t kForGood = intptr_t{1} << 60;
  bool lent_for_good() const { return !kHasGil && LoadShared(loans) >= kForGood / 2; }

#ifdef Py_GIL_DISABLED
  // Ends the counting, which slows threads that share a wrapper, as they do a named function.
  void LendForGood() { __atomic_or_fetch(&loans, kForGood, __ATOMIC_ACQ_REL); }
  TVMFFIObject* Lend() {
    if (lent_for_good()) return handle();
    intptr_t count = __atomic_add_fetch(&loans, 1, __ATOMIC_ACQUIRE);
    while (UNLIKELY(count < 0)) count = LoadShared(loans);
    return handle();
  }
  void EndLoan() {
    if (!lent_for_good()) __atomic_sub_fetch(&loans, 1, __ATOMIC_RELEASE);
  }
#else
  void LendForGood() {}
  TVMFFIObject* Lend() { return ++loans, object; }
  void EndLoan() { --loans; }
#endif

  // Swaps the owned reference for `*other`, unless it is on loan.
  bool Exchange(TVMFFIObject** other) noexcept;
};

struct Container : Wrapper {
  const DLPackExchangeAPI* exchange;  // what its tensors are converted with, or null
};

inline Wrapper* AsWrapper(nb::handle object) { return reinterpret_cast<Wrapper*>(object.ptr()); }
inline bool IsWrapper(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), state.types.wrapper);
}
inline const DLPackExchangeAPI*& ExchangeOf(nb::handle container) {
  return reinterpret_cast<Container*>(container.ptr())->exchange;
}

// Releases a reference. The last one, which temporaries usually are, needs no atomic write.
HOT void Drop(TVMFFIObject* owned) {
  if (!impl::IsUnique(owned)) return impl::Release(owned);
  __atomic_store_n(&owned->combined_ref_count, impl::kWeakOne, __ATOMIC_RELAXED);
  if (owned->deleter != nullptr) owned->deleter(owned, kTVMFFIObjectDeleterFlagBitMaskBoth);
}

// For a wrapper that is empty, or that holds something other than `wanted`.
[[noreturn]] __attribute__((cold)) void ThrowBadHandle(nb::handle wrapper, int32_t wanted);
[[noreturn]] __attribute__((cold)) void ThrowInUse(nb::handle wrapper);

// Keeps a wrapper's object in place for a scope.
class Loan {
 public:
  HOT explicit Loan(nb::handle wrapper) : wrapper_(AsWrapper(wrapper)), handle_(wrapper_->Lend()) {}
  // Requires an object of exactly that type.
  HOT Loan(nb::handle wrapper, int32_t type_index) : Loan(wrapper) {
    if (UNLIKELY(!holds(type_index))) ThrowBadHandle(wrapper, type_index);
  }
  Loan(const Loan&) = delete;
  HOT ~Loan() { wrapper_->EndLoan(); }

  TVMFFIObject* get() const { return handle_; }
  bool holds(int32_t type_index) const {
    return handle_ != nullptr && handle_->type_index == type_index;
  }

 private:
  Wrapper* wrapper_;
  TVMFFIObject* handle_;
};

// Lets a scope read a wrapper's object, which may be null, until it next runs Python code.
#ifdef Py_GIL_DISABLED
struct Reading : Loan, ReadLock {
  explicit Reading(nb::handle wrapper) : Loan(wrapper), ReadLock(get()) {}
};
#else
struct Reading {
  HOT explicit Reading(nb::handle wrapper) : handle_(AsWrapper(wrapper)->object) {}
  TVMFFIObject* get() const { return handle_; }

 private:
  TVMFFIObject* handle_;
};
#endif

// Lets a scope change a wrapper's object, which must be of that type.
struct Writing : Loan, WriteLock {
  HOT Writing(nb::handle wrapper, int32_t type_index)
      : Loan(wrapper, type_index), WriteLock(get()) {}
};

// A reference of the caller's own to the object of a wrapper, which must not be empty.
Any ShareHandle(nb::handle wrapper);
// The same for any Python object, which must be a wrapper that holds an object of that type.
Any RequireObject(nb::handle object, int32_t type_index);

// Gives the wrapper an owned reference, which may be null, in place of the one it has.
// Like NewWrapper, it consumes the reference also when it fails.
void SetHandle(nb::handle wrapper, TVMFFIObject* owned);

HOT nb::object FillWrapper(PyObject* wrapper, TVMFFIObject* owned) {
  if (UNLIKELY(wrapper == nullptr)) impl::Release(owned), ThrowPending();
  AsWrapper(wrapper)->object = owned;
  AsWrapper(wrapper)->loans = 0;
  return nb::steal(wrapper);
}

// A new instance of `cls`, made without its __new__ and __init__.
HOT nb::object NewWrapper(PyTypeObject* cls, TVMFFIObject* owned) {
  return FillWrapper(cls->tp_alloc(cls, 0), owned);
}

// Type slots that the classes derived from CObject share.
PyObject* NewEmptyWrapper(PyTypeObject* cls, PyObject* args, PyObject* keywords);
void DeallocWrapper(PyObject* self);
int ClearWrapper(PyObject* self);

// Whether a class adds nothing to the instances of Object. Those of such classes are recycled.
HOT bool IsBare(PyTypeObject* cls) {
  return cls->tp_dealloc == DeallocWrapper && cls->tp_basicsize == sizeof(Wrapper) &&
         PyType_IS_GC(cls) && cls->tp_finalize == nullptr;
}

// NewWrapper for a bare class, and an object that the collector would not look into.
HOT nb::object NewUntrackedWrapper(PyTypeObject* cls, TVMFFIObject* owned) {
  auto& spare = state.spare;
  return FillWrapper(LIKELY(spare.wrapper_count > 0)
                         ? PyObject_Init(spare.wrappers[--spare.wrapper_count], cls)
                         : PyObject_GC_New(PyObject, cls),
                     owned);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_WRAPPER_H_
