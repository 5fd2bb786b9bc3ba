// Tensors that keep a framework's array alive by its Python object. Exporting it through DLPack or
// the buffer protocol would cost more than a whole call.
//
// Most die with their call. So a call borrows them in a list, and they go back when it ends, for
// the next call to use. One that the callee kept lives on as any tensor does.
#ifndef TVM_FFI_PYTHON_CONVERSION_VIEWS_H_
#define TVM_FFI_PYTHON_CONVERSION_VIEWS_H_

#include <tvm/ffi/impl/lifetime.h>

#include <algorithm>

#include "interpreter/state.h"

namespace tvm::ffi::python {

// For an array that can be given other memory: how to hold what it has now. `hold` may give null.
struct StorageHolder {
  void* (*hold)(PyObject* array);
  void (*release)(void* storage);
};

// The extents and strides follow, with room for at least kUsualRank of each.
struct View {
  static constexpr int kUsualRank = 6;

  TVMFFIObject header;
  DLTensor tensor;
  PyObject* array;  // or null, once `storage` is held instead
  void* storage;
  const StorageHolder* holder;
  View* next;
};

void DestroyView(void* handle, int flags);

// The strides of `found` are in units of 2 ** `shift` per element.
HOT View* NewView(PyObject* array, const DLTensor& found, int shift = 0,
                  const StorageHolder* holder = nullptr) {
  auto& spare = state.spare;
  int rank = found.ndim;
  size_t room = 2 * std::max(rank, View::kUsualRank) * sizeof(int64_t);
  auto* view = static_cast<View*>(LIKELY(rank <= View::kUsualRank && spare.view_count > 0)
                                      ? spare.views[--spare.view_count]
                                      : impl::Allocate(sizeof(View) + room));
  impl::InitHeader(&view->header, kTVMFFITensor, &impl::FlatDeleter<&DestroyView>);
  auto* numbers = reinterpret_cast<int64_t*>(view + 1);
  view->tensor = {found.data,     found.device,     rank, found.dtype, numbers,
                  numbers + rank, found.byte_offset};
  for (int i = 0; i < rank; ++i) {
    numbers[i] = found.shape[i];
    numbers[rank + i] = found.strides[i] >> shift;
  }
  view->array = Py_NewRef(array);
  view->holder = holder;
  return view;
}

// Makes a tensor, if it is a view, fit to outlive its call.
void HoldStorage(TVMFFIObject* tensor) noexcept;
void EndViews(View* list) noexcept;

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_VIEWS_H_
