// Any text is refused with a ValueError, or gives a contract under which any tensors are either
// refused with a clear error, or settle results whose shapes keep the contract too.
//
// The input is a line of text for each tensor, a line with a condition, and then the bytes of the
// numbers.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/impl/contract/call.h>

#include <array>
#include <memory>
#include <vector>

#include "fuzz.h"

using namespace tvm::ffi;
namespace contract = impl::contract;
using contract::Fault;
using contract::Type;

constexpr int kTensors = 3;
constexpr std::pair<const char*, Type> kOthers[] = {
    {"k", Type::kInteger}, {"s", Type::kText}, {"to", Type::kDType}, {"self", Type::kObject}};
constexpr int kCount = kTensors + std::size(kOthers);

void Fuzz(std::string_view input) {
  std::string_view text = input;
  auto line = [&] {
    std::string_view first = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), first.size() + 1));
    return first;
  };
  contract::Contract rules("f", kCount);
  for (int i = 0; i < kCount; ++i) {
    contract::Parameter& each = rules.parameters[i];
    each.has_text = i < kTensors;
    each.name = each.has_text ? std::string(1, 'x' + i) : kOthers[i - kTensors].first;
    each.type = each.has_text ? Type::kUnknown : kOthers[i - kTensors].second;
    if (each.has_text) each.text = line();
  }
  bool parsed = Accepts({"ValueError"}, [&] {
    contract::Parser parser = contract::Prepare(rules);
    if (std::string_view test = line(); !test.empty()) parser.ParseCondition(test);
  });
  if (!parsed) return;

  bool has_symbols = !input.empty() && input.back() == '?';
  auto number = [&]() -> int64_t {
    uint8_t byte = input.empty() ? 2 : input[0];
    input.remove_prefix(!input.empty());
    if (byte == '?' && has_symbols) return contract::kSymbolic;
    return byte < 128 ? byte % 8 : INT64_MAX >> byte % 64;
  };
  auto signed_number = [&] {
    int64_t value = number();
    return value == contract::kSymbolic || number() != 7 ? value : -value - 1;
  };
  auto small = [&](int bound) { return static_cast<uint64_t>(number()) % bound; };
  TVMFFIAny args[kCount] = {}, fields[2 * contract::kMostNames];
  for (TVMFFIAny& field : fields) field = impl::MakeValue(kTVMFFIInt, 2);
  args[kTensors] = impl::MakeValue(kTVMFFIInt, signed_number());
  args[kTensors + 1] = AnyView("a").raw();
  args[kTensors + 2] = AnyView(DLDataType{kDLInt, 8, 1}).raw();
  args[kTensors + 3] = impl::PointerValue(kTVMFFIOpaquePtr, fields);

  std::array<std::vector<int64_t>, kTensors> shapes, strides;
  DLTensor tensors[kTensors];
  std::vector<ObjectPtr<Object>> lists;
  for (int i = 0; i < kTensors; ++i) {
    const contract::Parameter& rule = rules.parameters[i];
    if (!rule.always_given() && small(4) != 1) continue;
    const contract::Shape* form = rule.shapes;
    for (int steps = rule.has_choice ? small(3) : 0; steps > 0; --steps) {
      form = form->alternative ? form->alternative : form->otherwise ? form->otherwise : form;
    }
    shapes[i].resize(form->single + (form->runs != 0 ? small(4) : 0));
    for (int64_t& extent : shapes[i]) extent = number();
    if (rule.layout != contract::Layout::kContiguous) strides[i].resize(shapes[i].size());
    for (int64_t& stride : strides[i]) stride = signed_number();
    DLDataType dtype = rule.dtypes.size == 0 ? DLDataType{kDLInt, 8, 1} : rule.dtypes[0];
    auto rank = static_cast<int32_t>(shapes[i].size());
    auto* data =
        reinterpret_cast<void*>(4096 * (rule.mode == contract::Mode::kRead ? 1 : small(3)));
    tensors[i] = {data, {kDLCPU, 0}, rank, dtype, shapes[i].data(), strides[i].data(), 0};
    args[i] = impl::PointerValue(kTVMFFIDLTensorPtr, &tensors[i]);
    if (!rule.is_list) continue;
    TVMFFIObject* list = impl::Header(lists.emplace_back(impl::Adopt(impl::NewArray(3))).get());
    for (int count = small(4); count > 0; --count) impl::PushOwned(impl::SeqCell(list), args[i]);
    args[i] = impl::ObjectValue(list);
  }

  auto start = [&] {
    contract::Check check(rules, args);
    check.has_symbols = has_symbols, check.takes_field_tables = true;
    return check;
  };
  std::vector<std::unique_ptr<contract::Prototype>> results;
  contract::Check check = start();
  bool settled = Accepts({"ValueError", "TypeError"}, [&] {
    contract::Require(check);
    for (const contract::Parameter* rule : rules.allocated) {
      if (args[rule->position].type_index != kTVMFFINone) continue;
      results.push_back(std::make_unique<contract::Prototype>(check, *rule));
    }
  });
  if (!settled) return;
  auto next = results.begin();
  for (const contract::Parameter* rule : rules.allocated) {
    if (args[rule->position].type_index != kTVMFFINone) continue;
    args[rule->position] =
        impl::PointerValue(kTVMFFIDLTensorPtr, static_cast<DLTensor*>(&**next++));
  }
  // A stride of a result has a value only now, and so has what rests on it.
  contract::Check again = start();
  Fault fault = again.Run();
  bool names_strides = text.find("stride(") != text.npos;
  if (fault != Fault::kNone && fault != Fault::kCondition && fault != Fault::kRowAlignment) {
    TVM_FFI_ICHECK(fault == Fault::kFormula || names_strides || has_symbols)
        << static_cast<int>(fault);
  }
  Accepts({"ValueError"},
          [&] { fault == Fault::kNone ? void() : contract::ThrowFault(again, fault); });
}
