#include "operators/stable_abi.h"

#include <memory>

#include "conversion/torch.h"

namespace tvm::ffi::python {

const StableAbi* StableAbi::Find() {
  auto find = [](auto& function, const char* name) {
    using Pointer = std::remove_reference_t<decltype(function)>;
    return (function = reinterpret_cast<Pointer>(torch::Find(name))) != nullptr;
  };
  auto abi = std::make_unique<StableAbi>();
  // Before torch 2.13, its headers free an optional's cell in this way.
  if (!find(abi->delete_optional, "torch_delete_stable_ivalue")) {
    abi->delete_optional = [](Boxed* cell) { return delete cell, 0; };
  }
  bool whole = find(abi->open_library, "aoti_torch_library_init_impl") &&
               find(abi->implement, "aoti_torch_library_impl") &&
               find(abi->copy_tensor, "aoti_torch_new_tensor_handle") &&
               find(abi->delete_tensor, "aoti_torch_delete_tensor_object") &&
               find(abi->list_size, "torch_list_size") &&
               find(abi->list_item, "torch_list_get_item") &&
               find(abi->delete_list, "torch_delete_list") &&
               find(abi->string_size, "torch_string_length") &&
               find(abi->string_data, "torch_string_c_str") &&
               find(abi->delete_string, "torch_delete_string") &&
               find(abi->borrow_dtype, "_ZN5torch11getTHPDtypeEN3c1010ScalarTypeE") &&
               find(abi->unpack_integers, "_Z20THPUtils_unpackLongsP7_object");
  return whole ? abi.release() : nullptr;
}

}  // namespace tvm::ffi::python
