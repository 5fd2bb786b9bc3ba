#include "conversion/numpy.h"

#include "conversion/dlpack.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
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

View* ViewNumpy(PyObject* object, int least_rank) {
  DLTensor found;
  int shift = DescribeNumpy(object, &found);
  if (shift < 0 || !IsWritable(object) || found.ndim < least_rank) return nullptr;
  return NewView(object, found, shift);
}

TVMFFIObject* ImportNumpy(PyObject* object) {
  DLTensor found;
  int shift = DescribeNumpy(object, &found);
  if (shift < 0) return nullptr;
  TVMFFIObject* tensor = &NewView(object, found, shift)->header;
  return IsWritable(object) ? tensor : MarkReadOnly(Own(tensor));
}

}  // namespace tvm::ffi::python
