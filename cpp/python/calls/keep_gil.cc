// What keeping the GIL means where there is none: which lock such a call takes.
#include <dlfcn.h>

#include "calls/run.h"

namespace tvm::ffi::python {
namespace {

// Whether values of a type never change, and refer to nothing that does.
bool IsConstant(int32_t type) {
  return (type >= kTVMFFINone && type < kTVMFFIObject && type != kTVMFFIObjectRValueRef) ||
         type == kTVMFFIStr || type == kTVMFFIBytes || type == kTVMFFIShape ||
         type == kTVMFFITensor || type == kTVMFFIBigInt;
}

bool HasOnlyConstantFields(int32_t type_index) {
  if (type_index < kTVMFFIDynObjectBegin) return false;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
  for (int32_t level = 1; level <= type->type_depth; ++level) {
    const TVMFFITypeInfo* owner = level < type->type_depth ? type->type_ancestors[level] : type;
    for (int32_t i = 0; i < owner->num_fields; ++i) {
      if (!IsConstant(owner->fields[i].field_static_type_index)) return false;
    }
  }
  return true;
}

const void* LibraryOf(const void* code) {
  Dl_info info;
  return dladdr(code, &info) != 0 ? info.dli_fbase : nullptr;
}

}  // namespace

Gil KeepingOf(nb::handle function) {
  Loan loan(function);
  if (kHasGil || !loan.holds(kTVMFFIFunction)) return Gil::kKeep;
  // The runtime's own functions also reach containers through its tables.
  static const void* const runtime = LibraryOf(state.keeping_entry);
  auto* entry = reinterpret_cast<void*>(TVMFFIFunctionGetCellPtr(loan.get())->safe_call);
  return LibraryOf(entry) == runtime ? Gil::kKeep : Gil::kKeepForArguments;
}

int RunLocked(Gil gil, TVMFFIObject* callee, const TVMFFIAny* args, size_t count,
              TVMFFIAny* result) {
  auto run = [&] {
    return TVMFFIFunctionGetCellPtr(callee)->safe_call(callee, args, static_cast<int32_t>(count),
                                                       result);
  };
  TVMFFIObject* changed = nullptr;
  bool walks = gil != Gil::kKeepForArguments;
  for (size_t i = 0; i < count && !(walks && changed != nullptr); ++i) {
    if (IsConstant(args[i].type_index)) continue;
    walks = walks || changed != nullptr || !HasOnlyConstantFields(args[i].type_index);
    if (changed == nullptr && impl::HoldsObject(args[i])) changed = args[i].v_obj;
  }
  if (walks) return WalkLock(changed), run();
  if (changed != nullptr) return WriteLock(changed), run();
  return run();
}

}  // namespace tvm::ffi::python
