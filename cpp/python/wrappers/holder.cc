#include "wrappers/holder.h"

#include <tvm/ffi/impl/lifetime.h>

#include "interpreter/entry.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

void DestroyHolder(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    DropFromAnyThread(static_cast<Holder*>(handle)->held);
  }
  impl::FreeObject(handle, flags);
}

constexpr impl::Deleter kDeleter = &impl::FlatDeleter<&DestroyHolder>;

const void* Identity(const TVMFFIAny& key) {
  if (key.type_index == kTVMFFIOpaquePyObject) {
    return TVMFFIOpaqueObjectGetCellPtr(key.v_obj)->handle;
  }
  bool callback = key.type_index == kTVMFFIFunction && IsCallback(key.v_obj);
  return callback ? HeldObject(key.v_obj) : key.v_ptr;
}

// With one argument it is the hash hook, and with two the equality hook.
int KeyHook(void*, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  if (count != 1 && count != 2) return impl::Raise("TypeError", "Expected one or two keys");
  *result = count == 1 ? impl::PointerValue(kTVMFFIInt, Identity(args[0]))
                       : impl::MakeValue(kTVMFFIBool, Identity(args[0]) == Identity(args[1]));
  return 0;
}

}  // namespace

TVMFFIObject* NewHolder(int32_t type_index, PyObject* held, TVMFFISafeCallType call,
                        const void* detail) {
  void* memory = kHasGil ? std::exchange(state.spare.holder, nullptr) : nullptr;
  auto* holder = static_cast<Holder*>(memory != nullptr ? memory : impl::Allocate(sizeof(Holder)));
  impl::InitHeader(&holder->header, type_index, kDeleter);
  holder->function = {call, nullptr};
  if (type_index == kTVMFFIOpaquePyObject) holder->opaque = {held};
  holder->held = Py_NewRef(held);
  holder->detail = detail;
  return &holder->header;
}

void DropCallback(TVMFFIObject* owned) noexcept {
  if (!kHasGil || state.spare.holder != nullptr || !impl::IsUnique(owned)) {
    return impl::Release(owned);
  }
  state.spare.holder = owned;
  Py_DECREF(reinterpret_cast<Holder*>(owned)->held);
}

PyObject* HeldObject(const TVMFFIObject* object) {
  return object->deleter == kDeleter ? reinterpret_cast<const Holder*>(object)->held : nullptr;
}

// Each conversion makes a new holder, so this makes holders of one Python object equal as keys.
void BindHolders(nb::module_&) {
  void* function = nullptr;
  impl::CheckStatus(TVMFFIFunctionCreate(nullptr, KeyHook, nullptr, &function));
  Any hook = Own(function);
  for (int32_t type_index : {kTVMFFIFunction, kTVMFFIOpaquePyObject}) {
    for (TVMFFIByteArray column : {impl::Span("__any_hash__"), impl::Span("__any_equal__")}) {
      impl::CheckStatus(TVMFFITypeRegisterAttr(type_index, &column, &hook.raw()));
    }
  }
}

}  // namespace tvm::ffi::python
