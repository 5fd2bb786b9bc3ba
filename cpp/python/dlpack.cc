// The capsule protocol and the C exchange table of DLPack.
#include <tvm/ffi/extra/c_env_api.h>

#include <cstring>

#include "classes.h"
#include "error.h"
#include "tensor.h"

namespace tvm::ffi::python {
namespace {

template <typename Managed>
struct Protocol;

template <>
struct Protocol<DLManagedTensor> {
  static constexpr const char *kFresh = "dltensor", *kUsed = "used_dltensor";
  static constexpr auto Import = TVMFFITensorFromDLPack;
  static constexpr auto Export = TVMFFITensorToDLPack;
};

template <>
struct Protocol<DLManagedTensorVersioned> {
  static constexpr const char *kFresh = "dltensor_versioned", *kUsed = "used_dltensor_versioned";
  static constexpr auto Import = TVMFFITensorFromDLPackVersioned;
  static constexpr auto Export = TVMFFITensorToDLPackVersioned;
};

template <typename Managed>
TVMFFIObject* Consume(PyObject* capsule, int32_t alignment, bool contiguous) {
  auto* loan = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Protocol<Managed>::kFresh));
  void* tensor = nullptr;
  if (!Succeeded(Protocol<Managed>::Import(loan, alignment, contiguous, &tensor))) return nullptr;
  PyCapsule_SetName(capsule, Protocol<Managed>::kUsed);
  return static_cast<TVMFFIObject*>(tensor);
}

template <typename Managed>
void ReturnIfUnused(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, Protocol<Managed>::kFresh)) return;
  auto* loan = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Protocol<Managed>::kFresh));
  if (loan->deleter != nullptr) loan->deleter(loan);
}

template <typename Managed>
PyObject* Produce(TVMFFIObject* tensor) {
  Managed* loan = nullptr;
  if (!Succeeded(Protocol<Managed>::Export(tensor, &loan))) return nullptr;
  PyObject* capsule = PyCapsule_New(loan, Protocol<Managed>::kFresh, ReturnIfUnused<Managed>);
  if (capsule == nullptr) loan->deleter(loan);
  return capsule;
}

// DLPack does not say whether a conversion that fails has returned its loan, so this one counts.
struct CountedLoan {
  DLManagedTensorVersioned outer;
  DLManagedTensorVersioned* inner;
  int holders;

  static void Return(DLManagedTensorVersioned* loan) {
    auto* self = reinterpret_cast<CountedLoan*>(loan);
    if (__atomic_sub_fetch(&self->holders, 1, __ATOMIC_ACQ_REL) != 0) return;
    self->inner->deleter(self->inner);
    delete self;
  }
};

// Null with no exception if the library cannot take this tensor.
PyObject* HandOver(TVMFFIObject* tensor, const DLPackExchangeAPI* table) {
  DLManagedTensorVersioned* inner = nullptr;
  if (!Succeeded(TVMFFITensorToDLPackVersioned(tensor, &inner))) return PyErr_Clear(), nullptr;
  // torch has no read-only tensors, and would ignore the flag.
  bool writable = (inner->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0;
  auto* loan = writable ? new (std::nothrow) CountedLoan{*inner, inner, 2} : nullptr;
  if (loan == nullptr) return inner->deleter(inner), nullptr;
  loan->outer.deleter = CountedLoan::Return;
  void* made = nullptr;
  if (table->managed_tensor_to_py_object_no_sync(&loan->outer, &made) != 0) {
    PyErr_Clear();
    made = nullptr;
    loan->holders = 1;
  }
  CountedLoan::Return(&loan->outer);
  return static_cast<PyObject*>(made);
}

int TestTensorOut(void* object, DLManagedTensorVersioned** out) {
  Ref tensor(PyObject_GetAttrString(static_cast<PyObject*>(object), "tensor"));
  if (!tensor) return -1;
  if (!IsWrapper(tensor.get())) return PyErr_Format(PyExc_TypeError, "Expected a Tensor"), -1;
  Loan loan(tensor.get());
  if (!loan.holds(kTVMFFITensor)) return RaiseBadHandle(tensor.get(), kTVMFFITensor), -1;
  return Succeeded(TVMFFITensorToDLPackVersioned(loan.get(), out)) ? 0 : -1;
}

int TestTensorIn(DLManagedTensorVersioned* loan, void** object) {
  void* tensor = nullptr;
  if (!Succeeded(TVMFFITensorFromDLPackVersioned(loan, 0, 0, &tensor))) return -1;
  return (*object = Wrap(static_cast<TVMFFIObject*>(tensor))) != nullptr ? 0 : -1;
}

int TestStream(DLDeviceType type, int32_t id, void** stream) {
  *stream = TVMFFIEnvGetStream(type, id);
  return 0;
}

}  // namespace

TVMFFIObject* ImportCapsule(PyObject* capsule, int32_t alignment, bool contiguous) {
  if (!PyCapsule_CheckExact(capsule)) {
    PyErr_SetString(PyExc_TypeError,
                    "Expect from_dlpack to take either a compatible tensor or PyCapsule");
    return nullptr;
  }
  Lock lock(capsule);
  if (PyCapsule_IsValid(capsule, Protocol<DLManagedTensorVersioned>::kFresh)) {
    return Consume<DLManagedTensorVersioned>(capsule, alignment, contiguous);
  }
  if (PyCapsule_IsValid(capsule, Protocol<DLManagedTensor>::kFresh)) {
    return Consume<DLManagedTensor>(capsule, alignment, contiguous);
  }
  PyErr_SetString(PyExc_ValueError, "Expect a dltensor field: a DLPack capsule can be used once");
  return nullptr;
}

TVMFFIObject* ImportExchanged(PyObject* tensor, const DLPackExchangeAPI* table, int32_t alignment,
                              bool contiguous) {
  DLManagedTensorVersioned* loan = nullptr;
  if (table->managed_tensor_from_py_object_no_sync(tensor, &loan) != 0) {
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_BufferError, "The tensor cannot be exported");
    return nullptr;
  }
  void* made = nullptr;
  int status = TVMFFITensorFromDLPackVersioned(loan, alignment, contiguous, &made);
  if (status != 0 && loan->deleter != nullptr) loan->deleter(loan);
  return Succeeded(status) ? static_cast<TVMFFIObject*>(made) : nullptr;
}

TVMFFIObject* ImportBorrowed(const DLTensor& view) {
  // The description is copied, so only the data depends on the caller.
  size_t rank = view.ndim < 0 ? 0 : view.ndim;
  auto* loan = static_cast<DLManagedTensor*>(
      std::malloc(sizeof(DLManagedTensor) + 2 * rank * sizeof(int64_t)));
  if (loan == nullptr) return PyErr_NoMemory(), nullptr;
  *loan = {view, nullptr, [](DLManagedTensor* self) { std::free(self); }};
  auto* numbers = reinterpret_cast<int64_t*>(loan + 1);
  for (size_t i = 0; i < rank; ++i) {
    numbers[i] = view.shape[i];
    if (view.strides != nullptr) numbers[rank + i] = view.strides[i];
  }
  loan->dl_tensor.shape = numbers;
  loan->dl_tensor.strides = view.strides != nullptr ? numbers + rank : nullptr;
  void* made = nullptr;
  if (!Succeeded(TVMFFITensorFromDLPack(loan, 0, 0, &made))) std::free(loan);
  return static_cast<TVMFFIObject*>(made);
}

PyObject* AdoptTensor(TVMFFIObject* owned, const DLPackExchangeAPI* exchange) {
  if (exchange != nullptr && exchange->managed_tensor_to_py_object_no_sync != nullptr) {
    if (PyObject* theirs = HandOver(owned, exchange)) return impl::Release(owned), theirs;
  }
  return Wrap(owned);
}

PyObject* ExportCapsule(TVMFFIObject* tensor, bool versioned) {
  return versioned ? Produce<DLManagedTensorVersioned>(tensor) : Produce<DLManagedTensor>(tensor);
}

PyObject* ExchangeTableForTests() {
  static DLPackExchangeAPI table{{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, nullptr},
                                 nullptr,
                                 TestTensorOut,
                                 TestTensorIn,
                                 nullptr,
                                 TestStream};
  return PyCapsule_New(&table, "dlpack_exchange_api", nullptr);
}

}  // namespace tvm::ffi::python
