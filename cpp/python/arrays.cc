// Tensors that keep a numpy array or a torch tensor alive by its Python object, which takes one
// allocation. numpy's `__dlpack__` and buffer protocol each cost more than a whole call.
#include <tvm/ffi/impl/lifetime.h>

#include "error.h"
#include "tensor.h"

namespace tvm::ffi::python {
namespace {

// The leading fields of PyArray_Descr and PyArrayObject. They are part of numpy's C ABI, and are
// the same in numpy 1 and 2, the only versions for which `_conversion.py` chooses this route.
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

// The extents and strides follow.
struct ArrayTensor {
  TVMFFIObject header;
  DLTensor view;
  PyObject* array;
};

void DestroyArrayTensor(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    DropFromAnyThread(static_cast<ArrayTensor*>(handle)->array);
  }
  impl::FreeObject(handle, flags);
}

// The strides are in units of 2 ** `shift` per element.
TVMFFIObject* NewArrayTensor(PyObject* owner, const DLTensor& view, int shift) {
  auto* tensor =
      static_cast<ArrayTensor*>(std::malloc(sizeof(ArrayTensor) + 2 * view.ndim * sizeof(int64_t)));
  if (tensor == nullptr) return PyErr_NoMemory(), nullptr;
  impl::InitHeader(&tensor->header, kTVMFFITensor, &impl::FlatDeleter<&DestroyArrayTensor>);
  tensor->view = view;
  tensor->view.shape = reinterpret_cast<int64_t*>(tensor + 1);
  tensor->view.strides = tensor->view.shape + view.ndim;
  for (int i = 0; i < view.ndim; ++i) {
    tensor->view.shape[i] = view.shape[i];
    tensor->view.strides[i] = view.strides[i] >> shift;
  }
  tensor->array = Py_NewRef(owner);
  return &tensor->header;
}

// The runtime keeps the flag, so that it also holds for views and for exports from C++.
TVMFFIObject* MarkReadOnly(TVMFFIObject* owned) {
  DLManagedTensorVersioned* loan = nullptr;
  void* marked = nullptr;
  if (Succeeded(TVMFFITensorToDLPackVersioned(owned, &loan))) {
    loan->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
    if (!Succeeded(TVMFFITensorFromDLPackVersioned(loan, 0, 0, &marked))) loan->deleter(loan);
  }
  impl::Release(owned);
  return static_cast<TVMFFIObject*>(marked);
}

}  // namespace

bool ImportNumpy(PyObject* object, TVMFFIObject** out) {
  const auto& array = *reinterpret_cast<Array*>(object);
  auto number = static_cast<size_t>(array.descriptor->number);
  if (number >= std::size(kElements) || array.descriptor->byte_order == '>') return false;
  Element element = kElements[number];
  if (element.log_size < 0) return false;
  // An array made by from_dlpack may be over pinned or managed memory, which only numpy can tell.
  PyObject* root = array.base;
  while (root != nullptr && Py_TYPE(root) == Py_TYPE(object)) {
    root = reinterpret_cast<Array*>(root)->base;
  }
  if (root != nullptr && PyCapsule_CheckExact(root)) return false;
  for (int i = 0; i < array.rank; ++i) {
    if (array.strides[i] & ((1 << element.log_size) - 1)) return false;
  }
  DLDataType dtype{element.code, static_cast<uint8_t>(8 << element.log_size), 1};
  *out = NewArrayTensor(
      object, {array.data, {kDLCPU, 0}, array.rank, dtype, array.extents, array.strides, 0},
      element.log_size);
  if (*out != nullptr && !(array.flags & kWritable)) *out = MarkReadOnly(*out);
  return true;
}

TVMFFIObject* ImportTorch(PyObject* tensor, const DLPackExchangeAPI* table) {
  DLTensor view;
  if (table->dltensor_from_py_object_no_sync == nullptr) return ImportExchanged(tensor, table);
  if (table->dltensor_from_py_object_no_sync(tensor, &view) != 0) return nullptr;
  if (view.strides == nullptr) return ImportExchanged(tensor, table);
  return NewArrayTensor(tensor, view, 0);
}

}  // namespace tvm::ffi::python
