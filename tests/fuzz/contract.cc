// Any text is refused with a ValueError, or gives a contract under which any tensors are either
// refused with a clear error, or settle results that keep the contract too.
//
// The input is a line of text for each tensor, and then the bytes of the extents.
#include <tvm/ffi/impl/contract/call.h>

#include <array>
#include <memory>
#include <vector>

#include "fuzz.h"

using namespace tvm::ffi;
namespace contract = impl::contract;

constexpr int kTensors = 3;

void Fuzz(std::string_view input) {
  contract::Contract rules("f", kTensors + 1);
  for (int i = 0; i < kTensors; ++i) {
    std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), line.size() + 1));
    contract::Parameter& tensor = rules.parameters[i];
    tensor.name = 'x' + i;
    tensor.type = contract::Type::kUnknown;
    tensor.has_text = true;
    tensor.text = line;
  }
  rules.parameters[kTensors].name = "k";
  rules.parameters[kTensors].type = contract::Type::kInteger;
  if (!Accepts({"ValueError"}, [&] { contract::Prepare(rules); })) return;

  auto number = [&]() -> int64_t {
    uint8_t byte = input.empty() ? 2 : input[0];
    input.remove_prefix(!input.empty());
    return byte < 128 ? byte % 8 : INT64_MAX >> byte % 64;
  };
  std::array<std::vector<int64_t>, kTensors> shapes;
  DLTensor tensors[kTensors];
  TVMFFIAny args[kTensors + 1] = {};
  args[kTensors] = impl::MakeValue(kTVMFFIInt, number());
  for (int i = 0; i < kTensors; ++i) {
    const contract::Parameter& rule = rules.parameters[i];
    if (rule.is_result() || (rule.optional && number() == 0)) continue;
    shapes[i].resize(rule.sizes.size + (rule.leading ? number() % 3 : 0));
    for (int64_t& extent : shapes[i]) extent = number();
    DLDataType dtype = rule.dtypes.size == 0 ? DLDataType{kDLInt, 8, 1} : rule.dtypes[0];
    auto rank = static_cast<int32_t>(shapes[i].size());
    tensors[i] = {nullptr, {kDLCPU, 0}, rank, dtype, shapes[i].data(), nullptr, 0};
    args[i] = impl::PointerValue(kTVMFFIDLTensorPtr, &tensors[i]);
  }

  std::vector<std::unique_ptr<contract::Prototype>> results;
  contract::Check check(rules, args);
  bool settled = Accepts({"ValueError", "TypeError"}, [&] {
    contract::Require(check);
    for (const contract::Parameter* rule : rules.results) {
      results.push_back(std::make_unique<contract::Prototype>(check, *rule));
      args[rule->position] =
          impl::PointerValue(kTVMFFIDLTensorPtr, static_cast<DLTensor*>(&*results.back()));
    }
  });
  if (settled) TVM_FFI_ICHECK(contract::Check(rules, args).Run() == contract::Fault::kNone);
}
