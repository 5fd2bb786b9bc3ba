// Calls a packed function under a contract.
#ifndef TVM_FFI_IMPL_CONTRACT_CALL_H_
#define TVM_FFI_IMPL_CONTRACT_CALL_H_

#include <tvm/ffi/impl/contract/parser.h>
#include <tvm/ffi/impl/contract/results.h>
#include <tvm/ffi/impl/sequence.h>

namespace tvm::ffi::impl::contract {

// Our runtime's test for a read-only tensor. Apache's has no such tensors, and so no test.
TVM_FFI_OUTLINE Contract::TensorTest FindReadOnlyTest() {
  TVMFFIByteArray name = Span("ffi._ReadOnlyTest");
  void* handle = nullptr;
  CheckStatus(TVMFFIFunctionGetGlobal(&name, &handle));
  if (handle == nullptr) return nullptr;
  ObjectPtr<Object> owner = Adopt(handle);
  TVMFFIAny address{};
  CheckStatus(TVMFFIFunctionCall(handle, nullptr, 0, &address));
  return reinterpret_cast<Contract::TensorTest>(address.v_ptr);
}

// Follows the filling in of what the author gave. The parser can then read conditions.
TVM_FFI_OUTLINE Parser Prepare(Contract& contract) {
  Parser parser(contract);
  parser.ParseParameters();
  contract.is_read_only = FindReadOnlyTest();
  contract.required = contract.count;
  while (contract.required > 0 && contract.parameters[contract.required - 1].has_default) {
    --contract.required;
  }
  return parser;
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowBadCount(const Contract& contract, int count) {
  Writer write;
  write("Mismatched number of arguments when calling: `%s(", contract.label.c_str());
  const Parameter* missing = nullptr;
  for (int i = 0; i < contract.count; ++i) {
    const Parameter& each = contract.parameters[i];
    write(i == 0 ? "%p" : ", %p", &each);
    if (missing == nullptr && i >= count && !each.has_default) missing = &each;
  }
  if (missing == nullptr) write(")`. Expected at most %d", contract.count);
  if (missing != nullptr)
    write(")`. `%p` is missing. Expected at least %d", missing, contract.required);
  write(" but got %d arguments", count);
  write.Raise("TypeError");
}

// Copies the arguments to `all`, followed by the defaults of those that the call lacks.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline const TVMFFIAny* WithDefaults(const Contract& contract,
                                                                     const TVMFFIAny* args,
                                                                     int count, TVMFFIAny* all) {
  if (count < contract.required || count > contract.count) ThrowBadCount(contract, count);
  for (int i = 0; i < contract.count; ++i) {
    all[i] = i < count ? args[i] : contract.parameters[i].fallback.raw();
  }
  return all;
}

// Owns tensors that were allocated for a call, with room for its own result.
struct TVM_FFI_LOCAL Allocated {
  TVM_FFI_OUTLINE explicit Allocated(const Contract& contract)
      : array(NewArray(1 + contract.allocated.size)), cell(SeqCell(array)) {}
  Allocated(const Allocated&) = delete;
  TVM_FFI_OUTLINE ~Allocated() { Release(array); }

  TVMFFIObject* array;
  TVMFFISeqCell& cell;
};

// Returns the function's own result, unless it is void, and then the results that were allocated:
// one value as it is, and several in an Array.
TVM_FFI_OUTLINE int CallAllocating(const Check& check, TVMFFISafeCallType body, void* self,
                                   TVMFFIAny* result) {
  const Contract& contract = check.contract;
  TVMFFIAny all[kMostParameters];
  WithDefaults(contract, check.args, contract.count, all);
  Allocated returned(contract), workspaces(contract);
  if (contract.returns_value) PushOwned(returned.cell, {});
  for (const Parameter* rule : contract.allocated) {
    TVMFFIAny& value = all[rule->position];
    if (value.type_index != kTVMFFINone) continue;
    value = ObjectValue(AllocateResult(check, *rule));
    PushOwned(rule->is_result() ? returned.cell : workspaces.cell, value);
  }
  // An allocator may give less alignment than the contract asks for.
  Check again(contract, all);
  Require(again);
  if (int status = body(self, all, contract.count, result)) return status;
  if (returned.cell.size == contract.returns_value) return 0;
  if (!contract.returns_value && result->type_index != kTVMFFINone) OpenGap(returned.cell, 0, 1);
  if (Items(returned.cell)[0].type_index == kTVMFFINone) Items(returned.cell)[0] = *result;
  Retain(*result = returned.cell.size == 1 ? Items(returned.cell)[0] : ObjectValue(returned.array));
  return 0;
}

// `body` gets an argument for each parameter, and only ones that keep the contract.
TVM_FFI_INLINE int CallChecked(const Contract& contract, TVMFFISafeCallType body, void* self,
                               const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  TVMFFIAny all[kMostParameters];
  if (count != contract.count) args = WithDefaults(contract, args, count, all);
  Check check(contract, args);
  Require(check);
  if (check.has_missing) return CallAllocating(check, body, self, result);
  return body(self, args, contract.count, result);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_CALL_H_
