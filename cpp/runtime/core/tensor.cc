// Tensors to and from DLPack.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>

#include <atomic>

#include "core/builtins.h"
#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

// A deleter may be written in the caller's language, which then says how to run one.
using Shield = void (*)(void (*release)(void*), void* owner);
std::atomic<Shield> shield{[](void (*release)(void*), void* owner) { release(owner); }};

std::atomic<int64_t> read_only_count{0};

// A tensor over memory that something else owns. Its shape and strides follow it.
struct BorrowingTensor : TensorObj {
  BorrowingTensor(const DLTensor& description, void* lender, void (*give_back)(void*), bool frozen)
      : owner(lender), release(give_back), read_only(frozen) {
    impl::CopyDescription(description, *this, reinterpret_cast<int64_t*>(this + 1));
    if (read_only) ++read_only_count;
  }
  ~BorrowingTensor() {
    if (read_only) --read_only_count;
    shield.load()(release, owner);
  }

  void* owner;
  void (*release)(void*);
  bool read_only;
};

const BorrowingTensor* AsBorrowing(TVMFFIObjectHandle tensor) {
  bool is_ours = static_cast<TVMFFIObject*>(tensor)->deleter ==
                 &impl::FlatDeleter<&impl::Destroy<BorrowingTensor>>;
  return is_ours ? impl::FromHeader<BorrowingTensor>(tensor) : nullptr;
}

// The tensor layout has no flags, so only those made here can be read-only.
bool IsReadOnly(TVMFFIObjectHandle tensor) {
  return AsBorrowing(tensor) != nullptr && AsBorrowing(tensor)->read_only;
}

void Validate(const DLTensor& tensor, int32_t alignment, bool contiguous) {
  bool valid = tensor.ndim == 0 || (tensor.ndim > 0 && tensor.shape != nullptr);
  for (int32_t axis = 0; valid && axis < tensor.ndim; ++axis) valid = tensor.shape[axis] >= 0;
  if (!valid) impl::Throw("ValueError", {"FromDLPack: The shape is missing or negative."});
  if (alignment > 0 && !IsAligned(tensor, alignment)) {
    impl::Throw("RuntimeError", {"FromDLPack: Data is not aligned to ", impl::Decimal(alignment),
                                 " bytes, which the caller requires"});
  }
  if (contiguous && !IsContiguous(tensor))
    impl::Throw("RuntimeError",
                {"FromDLPack: Tensor is not contiguous, which the caller requires"});
}

TVMFFIObject* Borrow(const DLTensor& description, void* owner, void (*release)(void*),
                     bool read_only) {
  return impl::Detach(make_inplace_array_object<BorrowingTensor, int64_t>(
      2 * static_cast<size_t>(description.ndim), description, owner, release, read_only));
}

template <typename Loan>
void GiveBack(void* pointer) {
  auto* loan = static_cast<Loan*>(pointer);
  if (loan->deleter != nullptr) loan->deleter(loan);
}

void ReleaseViewed(void* tensor) { TVMFFIObjectDecRef(tensor); }

// What a tensor, or the one that it is a view of, was imported from. Null if it was not.
const DLManagedTensorVersioned* LoanOf(TVMFFIObjectHandle handle) {
  const BorrowingTensor* tensor = AsBorrowing(handle);
  while (tensor != nullptr && tensor->release == ReleaseViewed) tensor = AsBorrowing(tensor->owner);
  bool is_loan = tensor != nullptr && tensor->release == &GiveBack<DLManagedTensorVersioned>;
  return is_loan ? static_cast<DLManagedTensorVersioned*>(tensor->owner) : nullptr;
}

template <typename Loan>
Loan* Lend(TVMFFIObjectHandle tensor) {
  auto* loan = new Loan();
  loan->dl_tensor = *TVMFFITensorGetDLTensorPtr(tensor);
  TVMFFIObjectIncRef(loan->manager_ctx = tensor);
  loan->deleter = [](Loan* returned) {
    TVMFFIObjectDecRef(returned->manager_ctx);
    delete returned;
  };
  return loan;
}

void RequireTensor(TVMFFIObjectHandle handle) {
  impl::RequireStrictly<const TensorObj*>(impl::ObjectValue(static_cast<TVMFFIObject*>(handle)));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi._ReadOnlyTest",
          "Return the C function by which a contract asks whether a tensor is read-only.",
          [] { return reinterpret_cast<void*>(&IsReadOnly); });
  Builtin(
      "ffi._WatchTensors",
      "Set the C function that runs deleters, and return the addresses that the binding needs.",
      [](void* function) {
        shield = reinterpret_cast<Shield>(function);
        return Array<void*>{reinterpret_cast<void*>(&IsReadOnly), reinterpret_cast<void*>(&LoanOf),
                            &read_only_count};
      },
      "shield");
}

}  // namespace

TVM_FFI_C_EXPORT int TVMFFITensorFromDLPack(DLManagedTensor* loan, int32_t alignment,
                                            int32_t contiguous, TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  Validate(loan->dl_tensor, alignment, contiguous);
  *out = Borrow(loan->dl_tensor, loan, &GiveBack<DLManagedTensor>, false);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITensorFromDLPackVersioned(DLManagedTensorVersioned* loan,
                                                     int32_t alignment, int32_t contiguous,
                                                     TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (loan->version.major > DLPACK_MAJOR_VERSION) {
    impl::Throw("RuntimeError", {"FromDLPack: Version ", impl::Decimal(loan->version.major),
                                 " of DLPack is not supported."});
  }
  if (loan->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED) {
    impl::Throw("RuntimeError", {"FromDLPack: Padded sub-byte types are not supported."});
  }
  Validate(loan->dl_tensor, alignment, contiguous);
  *out = Borrow(loan->dl_tensor, loan, &GiveBack<DLManagedTensorVersioned>,
                loan->flags & DLPACK_FLAG_BITMASK_READ_ONLY);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITensorToDLPack(TVMFFIObjectHandle tensor, DLManagedTensor** out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  RequireTensor(tensor);
  if (IsReadOnly(tensor)) {
    impl::Throw("BufferError",
                {"A read-only tensor can be exported only through DLPack 1.0 or later"});
  }
  *out = Lend<DLManagedTensor>(tensor);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITensorToDLPackVersioned(TVMFFIObjectHandle tensor,
                                                   DLManagedTensorVersioned** out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  RequireTensor(tensor);
  *out = Lend<DLManagedTensorVersioned>(tensor);
  (*out)->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  (*out)->flags = IsReadOnly(tensor) ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFITensorCreateUnsafeView(TVMFFIObjectHandle owner, const DLTensor* view,
                                                  TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  RequireTensor(owner);
  Validate(*view, 0, false);
  *out = Borrow(*view, owner, ReleaseViewed, IsReadOnly(owner));
  TVMFFIObjectIncRef(owner);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
