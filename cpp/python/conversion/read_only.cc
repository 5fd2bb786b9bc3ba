#include "conversion/read_only.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include <algorithm>
#include <unordered_set>

#include "interpreter/locks.h"

namespace tvm::ffi::python {

bool HoldsReadOnly(const TVMFFIAny& value) {
  std::vector<TVMFFIAny> pending;
  std::unordered_set<void*> seen;
  auto is_read_only = [&](TVMFFIAny item) {
    if (item.type_index == kTVMFFIObjectRValueRef) {
      item = impl::ObjectValue(*static_cast<TVMFFIObject**>(item.v_ptr));
    }
    if ((impl::IsSequence(item) || impl::IsMapping(item)) && seen.insert(item.v_obj).second) {
      pending.push_back(item);
    }
    return item.type_index == kTVMFFITensor && state.tensors.is_read_only(item.v_obj);
  };
  if (is_read_only(value)) return true;
  if (pending.empty()) return false;
  ProcessLock lock;
  while (!pending.empty()) {
    TVMFFIAny container = pending.back();
    pending.pop_back();
    if (impl::IsSequence(container)) {
      const TVMFFISeqCell& cell = impl::SeqCell(container.v_obj);
      if (std::any_of(impl::Items(cell), impl::Items(cell) + cell.size, is_read_only)) return true;
      continue;
    }
    const impl::Table& table = impl::TableOf(container.v_obj);
    for (uint64_t at = table.begin(); at != impl::kNoPosition; at = table.next(at)) {
      if (is_read_only(table.at(at).key) || is_read_only(table.at(at).value)) return true;
    }
  }
  return false;
}

void ThrowReadOnly(nb::handle place) {
  Throw(PyExc_BufferError,
        "%S is or holds a read-only tensor, to which native code could write. Pass a copy, or "
        "call a function whose contract says that it only reads the tensor (see `with_contract`)",
        place.ptr());
}

}  // namespace tvm::ffi::python
