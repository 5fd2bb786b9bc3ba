#include "conversion/dlpack.h"

#include <tvm/ffi/impl/lifetime.h>

#include <algorithm>

#include "interpreter/entry.h"
#include "wrappers/globals.h"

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

TVMFFIObject* RequireMemory(TVMFFIObject* owned) {
  const DLTensor& view = *TVMFFITensorGetDLTensorPtr(owned);
  if (LIKELY(view.data != nullptr) || std::count(view.shape, view.shape + view.ndim, 0) != 0) {
    return owned;
  }
  impl::Release(owned);
  ThrowNoMemory();
}

// A capsule that misses a requirement stays fresh.
template <typename Managed>
TVMFFIObject* Consume(PyObject* capsule, int32_t alignment, bool contiguous) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Protocol<Managed>::kFresh));
  void* tensor = nullptr;
  impl::CheckStatus(Protocol<Managed>::Import(managed, alignment, contiguous, &tensor));
  PyCapsule_SetName(capsule, Protocol<Managed>::kUsed);
  return RequireMemory(static_cast<TVMFFIObject*>(tensor));
}

template <typename Managed>
void DeleteIfUnused(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, Protocol<Managed>::kFresh)) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Protocol<Managed>::kFresh));
  if (managed->deleter != nullptr) managed->deleter(managed);
}

template <typename Managed>
nb::object Produce(TVMFFIObject* tensor) {
  Managed* managed = nullptr;
  impl::CheckStatus(Protocol<Managed>::Export(tensor, &managed));
  PyObject* capsule = PyCapsule_New(managed, Protocol<Managed>::kFresh, DeleteIfUnused<Managed>);
  if (capsule == nullptr) managed->deleter(managed);
  return Steal(capsule);
}

// DLPack does not say whether a conversion that fails has deleted its tensor, so this one counts.
struct CountedTensor {
  DLManagedTensorVersioned outer;
  DLManagedTensorVersioned* inner;
  int holders;

  static void Release(DLManagedTensorVersioned* managed) {
    auto* self = reinterpret_cast<CountedTensor*>(managed);
    if (__atomic_sub_fetch(&self->holders, 1, __ATOMIC_ACQ_REL) != 0) return;
    self->inner->deleter(self->inner);
    delete self;
  }
};

}  // namespace

nb::object HandOver(TVMFFIObject* tensor, const DLPackExchangeAPI* table) {
  DLManagedTensorVersioned* inner = nullptr;
  impl::CheckStatus(TVMFFITensorToDLPackVersioned(tensor, &inner));
  // torch would ignore that a tensor is read-only, and aborts on a negative stride.
  const DLTensor& view = inner->dl_tensor;
  auto is_negative = [](int64_t stride) { return stride < 0; };
  bool fits = (inner->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0 &&
              (!view.strides || std::none_of(view.strides, view.strides + view.ndim, is_negative));
  auto* counted = fits ? new (std::nothrow) CountedTensor{*inner, inner, 2} : nullptr;
  if (counted == nullptr) return inner->deleter(inner), nb::object();
  counted->outer.deleter = CountedTensor::Release;
  void* made = nullptr;
  bool refused = table->managed_tensor_to_py_object_no_sync(&counted->outer, &made) != 0;
  if (refused) counted->holders = 1;
  CountedTensor::Release(&counted->outer);
  if (refused) return ClearUnlessInterrupt(), nb::object();
  return nb::steal(static_cast<PyObject*>(made));
}

const DLPackExchangeAPI* ExchangeTableOf(nb::handle offer) {
  if (offer.is_none()) return nullptr;
  void* address = PyCapsule_CheckExact(offer.ptr())
                      ? PyCapsule_GetPointer(offer.ptr(), "dlpack_exchange_api")
                      : PyLong_AsVoidPtr(offer.ptr());
  Check(address != nullptr || !PyErr_Occurred());
  auto* table = static_cast<const DLPackExchangeAPIHeader*>(address);
  while (table != nullptr && table->version.major != DLPACK_MAJOR_VERSION) table = table->prev_api;
  return reinterpret_cast<const DLPackExchangeAPI*>(table);
}

TVMFFIObject* ImportCapsule(nb::handle capsule, int32_t alignment, bool contiguous) {
  if (!PyCapsule_CheckExact(capsule.ptr())) {
    Throw(PyExc_TypeError, "Expect from_dlpack to take either a compatible tensor or PyCapsule");
  }
  nb::ft_object_guard lock(capsule);
  if (PyCapsule_IsValid(capsule.ptr(), Protocol<DLManagedTensorVersioned>::kFresh)) {
    return Consume<DLManagedTensorVersioned>(capsule.ptr(), alignment, contiguous);
  }
  if (PyCapsule_IsValid(capsule.ptr(), Protocol<DLManagedTensor>::kFresh)) {
    return Consume<DLManagedTensor>(capsule.ptr(), alignment, contiguous);
  }
  Throw(PyExc_ValueError, "Expect a dltensor field: a DLPack capsule can be used once");
}

TVMFFIObject* ImportManaged(DLManagedTensorVersioned* managed) {
  void* tensor = nullptr;
  int status = TVMFFITensorFromDLPackVersioned(managed, 0, false, &tensor);
  if (status == 0) return static_cast<TVMFFIObject*>(tensor);
  Error error = impl::TakeRaised(status);
  if (managed->deleter != nullptr) managed->deleter(managed);
  throw error;
}

TVMFFIObject* ImportExchanged(PyObject* tensor, const DLPackExchangeAPI* table) {
  DLManagedTensorVersioned* managed = nullptr;
  if (table->managed_tensor_from_py_object_no_sync(tensor, &managed) != 0) {
    Check(!PyErr_Occurred());
    Throw(PyExc_BufferError, "The tensor cannot be exported");
  }
  return RequireMemory(ImportManaged(managed));
}

void ThrowNoMemory() {
  Throw(
      PyExc_BufferError,
      "The tensor has no memory for its elements. It may be a meta or fake tensor, a subclass that "
      "wraps others, or one whose storage was freed");
}

TVMFFIObject* ImportBorrowed(const DLTensor& view, nb::handle owner, bool read_only) {
  auto end = [](DLManagedTensorVersioned* self) {
    if (self->manager_ctx != nullptr) DropFromAnyThread(static_cast<PyObject*>(self->manager_ctx));
    delete self;
  };
  uint64_t flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  // The runtime copies the description.
  return ImportManaged(new DLManagedTensorVersioned{
      {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, owner.inc_ref().ptr(), end, flags, view});
}

nb::object ExportCapsule(TVMFFIObject* tensor, bool versioned) {
  return versioned ? Produce<DLManagedTensorVersioned>(tensor) : Produce<DLManagedTensor>(tensor);
}

}  // namespace tvm::ffi::python
