#include "conversion/arrays.h"

#include <tvm/ffi/impl/lifetime.h>

#include "conversion/dlpack.h"
#include "interpreter/builtins.h"
#include "interpreter/entry.h"
#include "interpreter/state.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {

// The extents and strides follow, with room for at least kUsualRank of each.
struct ArrayTensor {
  TVMFFIObject header;
  DLTensor view;
  PyObject* array;
  ArrayTensor* next;  // in a list of views
};

namespace {

// The leading fields of PyArray_Descr and PyArrayObject. They are part of numpy's C ABI, and are
// the same in numpy 1 and 2, the only versions for which `routes.py` chooses this route.
struct Descriptor {
  PyObject ob_base;
  PyTypeObject* scalar_class;
  char kind, letter, byte_order, unused;
  int number;
};

struct Array {
  PyObject ob_base;
  char* data;
  int rank;
  intptr_t *extents, *strides;
  PyObject* base;
  Descriptor* descriptor;
  int flags;
};

constexpr int kWritable = 0x400;

struct Element {
  uint8_t code;
  int8_t log_size;  // negative if DLPack has no such type
};

// By numpy's type number: bool; char, short, int, long and long long, each signed and unsigned;
// float, double and long double; the same three as complex; six other kinds; half.
constexpr Element kNone{0, -1};
constexpr Element kElements[] = {
    {kDLBool, 0},  {kDLInt, 0}, {kDLUInt, 0},    {kDLInt, 1},     {kDLUInt, 1}, {kDLInt, 2},
    {kDLUInt, 2},  {kDLInt, 3}, {kDLUInt, 3},    {kDLInt, 3},     {kDLUInt, 3}, {kDLFloat, 2},
    {kDLFloat, 3}, kNone,       {kDLComplex, 3}, {kDLComplex, 4}, kNone,        kNone,
    kNone,         kNone,       kNone,           kNone,           kNone,        {kDLFloat, 1}};
static_assert(sizeof(long) == 8);

constexpr int kUsualRank = 6;

void DestroyArrayTensor(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    DropFromAnyThread(static_cast<ArrayTensor*>(handle)->array);
  }
  impl::FreeObject(handle, flags);
}

// The strides of `view` are in units of 2 ** `shift` per element.
HOT ArrayTensor* NewArrayTensor(PyObject* owner, const DLTensor& view, int shift) {
  auto& spare = state.spare;
  size_t room = 2 * std::max(view.ndim, kUsualRank) * sizeof(int64_t);
  auto* tensor = static_cast<ArrayTensor*>(view.ndim <= kUsualRank && spare.tensor_count > 0
                                               ? spare.tensors[--spare.tensor_count]
                                               : impl::Allocate(sizeof(ArrayTensor) + room));
  impl::InitHeader(&tensor->header, kTVMFFITensor, &impl::FlatDeleter<&DestroyArrayTensor>);
  auto* numbers = reinterpret_cast<int64_t*>(tensor + 1);
  tensor->view = {view.data, view.device,         view.ndim,       view.dtype,
                  numbers,   numbers + view.ndim, view.byte_offset};
  for (int i = 0; i < view.ndim; ++i) {
    numbers[i] = view.shape[i];
    numbers[view.ndim + i] = view.strides[i] >> shift;
  }
  tensor->array = Py_NewRef(owner);
  return tensor;
}

// The runtime keeps the flag, so that it also holds for views and for exports from C++.
TVMFFIObject* MarkReadOnly(Any tensor) {
  DLManagedTensorVersioned* managed = nullptr;
  impl::CheckStatus(TVMFFITensorToDLPackVersioned(tensor.raw().v_obj, &managed));
  managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  return ImportManaged(managed);
}

bool IsWritable(PyObject* array) { return reinterpret_cast<Array*>(array)->flags & kWritable; }

// The strides stay in bytes, and the result is their `shift`: -1 for an array that is one to leave
// to `__dlpack__`.
HOT int DescribeNumpy(PyObject* object, DLTensor* out) {
  const auto& array = *reinterpret_cast<Array*>(object);
  auto number = static_cast<size_t>(array.descriptor->number);
  if (number >= std::size(kElements) || array.descriptor->byte_order == '>') return -1;
  Element element = kElements[number];
  if (element.log_size < 0) return -1;
  // An array made by from_dlpack may be over pinned or managed memory, which only numpy can tell.
  PyObject* root = array.base;
  while (root != nullptr && Py_TYPE(root) == Py_TYPE(object)) {
    root = reinterpret_cast<Array*>(root)->base;
  }
  if (root != nullptr && PyCapsule_CheckExact(root)) return -1;
  for (int i = 0; i < array.rank; ++i) {
    if (array.strides[i] & ((1 << element.log_size) - 1)) return -1;
  }
  DLDataType dtype{element.code, static_cast<uint8_t>(8 << element.log_size), 1};
  *out = {array.data, {kDLCPU, 0}, array.rank, dtype, array.extents, array.strides, 0};
  return element.log_size;
}

// The table of numpy's C API, found as its `import_array` finds it.
void** NumpyApi() {
  if (void** known = LoadShared(state.numpy_api)) return known;
  bool is_old =
      nb::cast<std::string_view>(nb::module_::import_("numpy").attr("__version__"))[0] == '1';
  nb::object capsule = nb::module_::import_(is_old ? "numpy.core._multiarray_umath"
                                                   : "numpy._core._multiarray_umath")
                           .attr("_ARRAY_API");
  auto* table = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  Check(table != nullptr);
  StoreShared(state.numpy_api, table);
  return table;
}

// Calls a method of torch's that takes no arguments. Finding it by name would cost as much again.
HOT nb::object Ask(nb::handle object, TorchMethod& method) {
  PyMethodDescrObject* known = LoadShared(method.native);
  if (LIKELY(known != nullptr && PyObject_TypeCheck(object.ptr(), PyDescr_TYPE(known)))) {
    return Steal(known->d_method->ml_meth(object.ptr(), nullptr));
  }
  nb::object found = nb::getattr(object.type(), method.name);
  if (known == nullptr && Py_IS_TYPE(found.ptr(), &PyMethodDescr_Type)) {
    auto* descriptor = reinterpret_cast<PyMethodDescrObject*>(found.ptr());
    if (descriptor->d_method->ml_flags == METH_NOARGS) {
      found.inc_ref();
      StoreShared(method.native, descriptor);
    }
  }
  return found(object);
}

HOT int64_t AskNumber(nb::handle object, TorchMethod& method) {
  nb::object answer = Ask(object, method);
  int64_t number;
  if (LIKELY(PyLong_CheckExact(answer.ptr()) && ReadSmallInt(answer.ptr(), &number))) return number;
  number = PyLong_AsLongLong(answer.ptr());
  Check(number != -1 || !PyErr_Occurred());
  return number;
}

// A copy that applies the operation would lose what the function writes, so that is the caller's.
[[noreturn]] void ThrowLazy(const char* operation, const char* method) {
  Throw(PyExc_BufferError,
        "The torch tensor is a %s view, whose memory holds other values. Pass `tensor.%s()`",
        operation, method);
}

// torch describes a tensor that has no memory like any other, at its offset from address 0.
HOT bool FitsStorage(const DLTensor& view, int64_t offset, int64_t storage_size) {
  int64_t item = (view.dtype.bits * view.dtype.lanes + 7) / 8, last = offset;
  for (int i = 0; i < view.ndim; ++i) {
    if (view.shape[i] == 0) return true;
    last += (view.shape[i] - 1) * view.strides[i];
  }
  int64_t address = reinterpret_cast<intptr_t>(view.data) + view.byte_offset;
  return address != offset * item && (last + 1) * item <= storage_size;
}

}  // namespace

nb::object NewNumpyArray(const DLTensor& like, size_t alignment) {
  if (like.dtype.lanes != 1 || alignment > alignof(std::max_align_t)) return {};
  for (int number = 0; number < static_cast<int>(std::size(kElements)); ++number) {
    Element element = kElements[number];
    if (element.code != like.dtype.code || element.log_size < 0 ||
        8 << element.log_size != like.dtype.bits)
      continue;
    // PyArray_DescrFromType, and PyArray_Empty, which consumes the descriptor.
    auto* describe = reinterpret_cast<PyObject* (*)(int)>(NumpyApi()[45]);
    auto* empty =
        reinterpret_cast<PyObject* (*)(int, const intptr_t*, PyObject*, int)>(NumpyApi()[184]);
    return Steal(empty(like.ndim, like.shape, describe(number), 0));
  }
  return {};
}

bool ViewNumpy(PyObject* object, ArrayTensor** views, TVMFFIAny* out) {
  DLTensor found;
  int shift = DescribeNumpy(object, &found);
  if (shift < 0 || !IsWritable(object) || found.ndim == 0) return false;
  ArrayTensor* tensor = NewArrayTensor(object, found, shift);
  tensor->next = std::exchange(*views, tensor);
  *out = impl::PointerValue(kTVMFFITensor, tensor);
  return true;
}

void EndViews(ArrayTensor* views) noexcept {
  auto& spare = state.spare;
  while (ArrayTensor* tensor = views) {
    views = tensor->next;
    if (!impl::IsUnique(&tensor->header)) {
      impl::Release(&tensor->header);
      continue;
    }
    Py_DECREF(tensor->array);
    if (kHasGil && spare.tensor_count < int{std::size(spare.tensors)}) {
      spare.tensors[spare.tensor_count++] = tensor;
    } else {
      std::free(tensor);
    }
  }
}

TVMFFIObject* ImportNumpy(PyObject* object) {
  DLTensor found;
  int shift = DescribeNumpy(object, &found);
  if (shift < 0) return nullptr;
  TVMFFIObject* tensor = &NewArrayTensor(object, found, shift)->header;
  return IsWritable(object) ? tensor : MarkReadOnly(Own(tensor));
}

// torch's export checks none of this, and holds the tensor, whose storage `tensor.data = other`
// replaces. The questions come first because they may run other code, which could outdate a view.
TVMFFIObject* ImportTorch(PyObject* tensor, const DLPackExchangeAPI* table) {
  auto& torch = state.torch;
  if (Ask(tensor, torch.is_neg).ptr() == Py_True) ThrowLazy("negated", "resolve_neg");
  nb::object storage = Ask(tensor, torch.untyped_storage);
  int64_t offset = AskNumber(tensor, torch.storage_offset), size = AskNumber(storage, torch.nbytes);
  DLTensor view{};
  if (table != nullptr && table->dltensor_from_py_object_no_sync != nullptr) {
    Check(table->dltensor_from_py_object_no_sync(tensor, &view) == 0);
  }
  Any exported;
  if (UNLIKELY(view.strides == nullptr)) {
    exported = Own(ImportCapsule(state.hooks.make_capsule(nb::handle(tensor))));
    view = *TVMFFITensorGetDLTensorPtr(exported.raw().v_obj);
  }
  if (UNLIKELY(!FitsStorage(view, offset, size))) ThrowNoMemory();
  Any made = Own(NewArrayTensor(storage.ptr(), view, 0));
  bool is_complex = view.dtype.code == kDLComplex || view.dtype.code == kDLBcomplex;
  if (is_complex && Ask(tensor, torch.is_conj).ptr() == Py_True) {
    ThrowLazy("conjugated", "resolve_conj");
  }
  return made.Detach().v_obj;
}

}  // namespace tvm::ffi::python
