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

// Follows the filling in of what the author gave.
TVM_FFI_OUTLINE void Prepare(Contract& contract) {
  Parser(contract).Parse();
  contract.is_read_only = FindReadOnlyTest();
  contract.required = contract.count;
  while (contract.required > 0 && contract.parameters[contract.required - 1].has_default) {
    --contract.required;
  }
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowBadCount(const Contract& contract, int count) {
  std::string names, fault = Join({"Expected at most ", Decimal(contract.count)});
  for (int i = 0; i < contract.count; ++i) {
    names += Join({i == 0 ? "" : ", ", contract.parameters[i].name});
  }
  for (int i = contract.required; i-- > count && i >= 0;) {
    if (contract.parameters[i].has_default) continue;
    fault = Join({"`", contract.parameters[i].name, "` is missing. Expected at least ",
                  Decimal(contract.required)});
  }
  Throw("TypeError", {"Mismatched number of arguments when calling: `", contract.label, "(", names,
                      ")`. ", fault, " but got ", Decimal(count), " arguments"});
}

// Copies the arguments to `all`, followed by the defaults of those that the call lacks.
TVM_FFI_LOCAL inline const TVMFFIAny* WithDefaults(const Contract& contract, const TVMFFIAny* args,
                                                   int count, TVMFFIAny* all) {
  if (count < contract.required || count > contract.count) ThrowBadCount(contract, count);
  for (int i = 0; i < contract.count; ++i) {
    all[i] = i < count ? args[i] : contract.parameters[i].fallback.raw();
  }
  return all;
}

// Returns the function's own result, unless it is void, and then the tensors that were allocated:
// one value as it is, and several in an Array.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline int CallAllocating(const Check& check,
                                                          TVMFFISafeCallType body, void* self,
                                                          TVMFFIAny* result) {
  const Contract& contract = check.contract;
  TVMFFIAny all[kMostParameters];
  WithDefaults(contract, check.args, contract.count, all);
  ObjectPtr<Object> owner = Adopt(NewArray(1 + contract.results.size));
  TVMFFISeqCell& returned = SeqCell(Header(owner.get()));
  for (const Parameter* rule : contract.results) {
    TVMFFIAny& value = all[rule->position];
    if (value.type_index != kTVMFFINone) continue;
    PushOwned(returned, value = ObjectValue(AllocateResult(check, *rule)));
  }
  // An allocator may give less alignment than the contract asks for.
  Check again(contract, all);
  Require(again);
  Any own;
  if (int status = body(self, all, contract.count, own.slot())) return status;
  if (contract.returns_value || own.raw().type_index != kTVMFFINone) {
    *OpenGap(returned, 0, 1) = own.Detach();
  }
  Retain(*result = returned.size == 1 ? Items(returned)[0] : ObjectValue(Header(owner.get())));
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
