#include "conversion/views.h"

#include "interpreter/entry.h"

namespace tvm::ffi::python {

void DestroyView(void* handle, int flags) {
  auto* view = static_cast<View*>(handle);
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    view->array != nullptr ? DropFromAnyThread(view->array) : view->holder->release(view->storage);
  }
  impl::FreeObject(handle, flags);
}

void HoldStorage(TVMFFIObject* tensor) noexcept {
  auto* view = reinterpret_cast<View*>(tensor);
  if (tensor->deleter != &impl::FlatDeleter<&DestroyView> || view->holder == nullptr) return;
  // Threads may come here at once, each with a reference to the view.
  PyObject* array = __atomic_exchange_n(&view->array, nullptr, __ATOMIC_ACQ_REL);
  if (array == nullptr) return;
  view->storage = view->holder->hold(array);
  view->storage != nullptr ? Py_DECREF(array) : StoreShared(view->array, array);
}

void EndViews(View* list) noexcept {
  auto& spare = state.spare;
  while (View* view = list) {
    list = view->next;
    if (UNLIKELY(!impl::IsUnique(&view->header) || view->array == nullptr)) {
      HoldStorage(&view->header);
      impl::Release(&view->header);
      continue;
    }
    Py_DECREF(view->array);
    if (kHasGil && spare.view_count < int{std::size(spare.views)}) {
      spare.views[spare.view_count++] = view;
    } else {
      std::free(view);
    }
  }
}

}  // namespace tvm::ffi::python
