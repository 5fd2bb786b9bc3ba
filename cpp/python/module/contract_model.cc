// `core._Contract`: gives Python the parser of contracts, and the checker for tensors without data.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <tvm/ffi/impl/contract/call.h>

#include <algorithm>
#include <deque>

#include "calls/plan.h"
#include "conversion/to_native.h"
#include "conversion/to_python.h"

namespace tvm::ffi::python {
namespace {

using contract::Contract;
using contract::Formula;
using contract::kSymbolic;
using contract::Op;
using contract::Parameter;
using contract::Variable;

// In the order of contract::Type.
constexpr std::string_view kTypes[] = {"other",    "integer", "text", "dtype",  "object",
                                       "sequence", "tensor",  "list", "unknown"};

// As `Declared` in _reflection/contract.py.
using Declared =
    std::tuple<std::string_view, std::optional<std::string_view>, std::string_view, bool>;

void Parse(SharedContract* self, std::string_view label, const std::vector<Declared>& declared,
           const std::vector<std::string_view>& conditions, nb::dict defaults, bool returns_value) {
  auto rules = std::make_shared<Contract>(label, static_cast<int>(declared.size()));
  rules->returns_value = returns_value;
  for (int i = 0; i < rules->count; ++i) {
    const auto& [name, text, kind, optional] = declared[i];
    Parameter& parameter = rules->parameters[i];
    parameter.name = name;
    parameter.type =
        static_cast<contract::Type>(std::find(kTypes, std::end(kTypes) - 1, kind) - kTypes);
    parameter.optional = optional;
    parameter.has_text = text.has_value();
    parameter.text = text.value_or("");
    parameter.has_default = defaults.contains(i);
    if (parameter.has_default) parameter.fallback = ToNative(defaults[nb::int_(i)]);
  }
  contract::Parser parser = contract::Prepare(*rules);
  for (std::string_view text : conditions) parser.ParseCondition(text);
  new (self) SharedContract{std::move(rules)};
}

// Makes the classes of _reflection/contract.py.
struct Describer {
  nb::object Of(const Formula* formula) const {
    if (formula == nullptr) return nb::none();
    Op op = formula->op;
    if (op == Op::kNumber) return nb::int_(formula->number);
    nb::list operands;
    if (op == Op::kText) {
      operands.append(Decode(rules.strings[formula->number]));
    } else if (op <= Op::kProduct) {
      const Variable& variable = *rules.names[formula->number];
      if (variable.kind != Variable::kRun) return Decode(variable.name);
      operands.append(Decode(variable.name));
    } else if (op <= Op::kStride) {
      operands.append(Decode(rules.parameters[formula->number].name));
    }
    for (const Formula* each : {formula->a, formula->b, formula->condition}) {
      if (each != nullptr) operands.append(Of(each));
    }
    return operation(contract::kSigns[static_cast<int>(op)], nb::tuple(operands));
  }

  nb::tuple Of(const contract::Shape& shape) const {
    nb::list axes;
    for (const contract::Axis& axis : shape) {
      axes.append(axis.kind != contract::Axis::kRun ? Of(axis.formula)
                  : axis.name < 0                   ? run(nb::none())
                                                    : run(Decode(rules.names[axis.name]->name)));
    }
    return nb::tuple(axes);
  }

  nb::object Of(const Parameter& rule) const {
    if (!rule.has_text) return nb::none();
    constexpr const char* kLayouts[] = {"contiguous", "last_contiguous", "strided"};
    nb::list dtypes, groups, aliases;
    for (DLDataType dtype : rule.dtypes) dtypes.append(Decode(contract::DTypeName(dtype)));
    for (const Parameter* other : rule.aliases) aliases.append(Decode(other->name));
    for (const auto* first = rule.shapes; first != nullptr; first = first->otherwise) {
      nb::list shapes;
      for (const auto* each = first; each != nullptr; each = each->alternative) {
        shapes.append(Of(*each));
      }
      groups.append(group(Of(first->condition), nb::tuple(shapes)));
    }
    int variable = rule.dtype_variable;
    return tensor(Decode(rule.text), contract::kModes[static_cast<int>(rule.mode)], rule.optional,
                  rule.is_list, rule.is_inferred,
                  variable < 0 ? nb::none() : Decode(rules.dtype_variables[variable]->name),
                  nb::tuple(dtypes), nb::tuple(groups), kLayouts[static_cast<int>(rule.layout)],
                  rule.alignment, rule.row_alignment, nb::tuple(aliases), rule.host,
                  rules.device == nullptr ? nb::none() : Decode(rules.device->name));
  }

  const Contract& rules;
  nb::handle tensor, group, run, operation;
};

nb::tuple Describe(const SharedContract& self, nb::handle tensor, nb::handle group, nb::handle run,
                   nb::handle operation) {
  Describer describer{*self.rules, tensor, group, run, operation};
  nb::list tensors, conditions;
  for (int i = 0; i < self.rules->count; ++i)
    tensors.append(describer.Of(self.rules->parameters[i]));
  for (const Formula* condition : self.rules->conditions)
    conditions.append(describer.Of(condition));
  return nb::make_tuple(tensors, conditions);
}

// The arguments of a call that does not run. `...` stands for each symbol. A tensor is a tuple of
// its shape, strides, dtype, device type, device index and address, and an object may be a dict.
class Rehearsal {
 public:
  Rehearsal(const Contract& rules, nb::list args) : rules_(rules), values_(rules.count + 1) {
    for (const Parameter* rule : rules.tensors) {
      values_[rule->position] = Tensors(args[rule->position], rule->is_list);
    }
    for (const Variable* variable : rules.sources) {
      int at = variable->source->position;
      nb::object given = args[at];
      if (variable->source->has_text) continue;
      if (variable->field.empty() || !PyDict_Check(given.ptr())) {
        values_[at] = Value(given);
        continue;
      }
      values_[at] = impl::PointerValue(kTVMFFIOpaquePtr, fields_);
      nb::object field = given.attr("get")(Decode(variable->field), nb::ellipsis());
      has_symbols_ |= field.is(nb::ellipsis());
      if (!field.is(nb::ellipsis())) fields_[contract::FieldSlot(*variable)] = Value(field);
    }
    // `is None` may ask about any other.
    for (int at = 0; at < rules.count; ++at) {
      if (values_[at].type_index != kTVMFFINone || nb::object(args[at]).is_none()) continue;
      values_[at] = impl::MakeValue(kTVMFFIBool, true);
    }
  }

  // Returns the names that are settled, and each tensor that is left out. With symbols, those are
  // only the ones for which `forms` gives the index of a shape.
  nb::tuple Run(nb::dict forms) {
    contract::Check check = Checked();
    nb::dict known, made;
    for (const Variable* each : rules_.names) {
      if (!(check.known & contract::Bit(each->index)) || each->kind == Variable::kRun) continue;
      int64_t number = check.sizes[each->index];
      known[Decode(each->name)] = each->kind != Variable::kText ? nb::int_(number)
                                  : number < 0                  ? nb::none()
                                                                : Decode(rules_.strings[number]);
    }
    std::deque<contract::Prototype> missing;
    std::vector<int> positions;
    for (const Parameter* rule : rules_.allocated) {
      nb::int_ at(rule->position);
      if (values_[rule->position].type_index != kTVMFFINone) continue;
      if (has_symbols_ && !forms.contains(at)) continue;
      const DLTensor& like = missing.emplace_back(
          check, *rule, has_symbols_ ? Nth(*rule, nb::cast<int>(forms[at])) : nullptr);
      positions.push_back(rule->position);
      nb::list shape;
      for (int i = 0; i < like.ndim; ++i) {
        shape.append(like.shape[i] == kSymbolic ? nb::object(nb::ellipsis())
                                                : nb::int_(like.shape[i]));
      }
      made[at] = nb::make_tuple(shape, Decode(contract::DTypeName(like.dtype)));
    }
    // As in a real call, what was allocated is checked too.
    for (size_t i = 0; i < positions.size(); ++i) {
      values_[positions[i]] =
          impl::PointerValue(kTVMFFIDLTensorPtr, static_cast<DLTensor*>(&missing[i]));
    }
    if (!positions.empty()) Checked();
    return nb::make_tuple(has_symbols_, known, made);
  }

 private:
  struct Described : DLTensor {
    std::vector<int64_t> extents, steps;
  };

  contract::Check Checked() const {
    contract::Check check(rules_, values_.data());
    check.has_symbols = has_symbols_;
    check.takes_field_tables = true;
    contract::Require(check);
    return check;
  }

  static const contract::Shape* Nth(const Parameter& rule, int index) {
    for (const auto* group = rule.shapes; group != nullptr; group = group->otherwise) {
      for (const auto* each = group; each != nullptr; each = each->alternative) {
        if (index-- == 0) return each;
      }
    }
    throw nb::index_error();
  }

  TVMFFIAny Value(nb::handle given) {
    if (!given.is(nb::ellipsis())) return kept_.emplace_back(ToNative(given)).raw();
    return has_symbols_ = true, impl::MakeValue(kTVMFFIInt, kSymbolic);
  }

  std::vector<int64_t> Numbers(nb::handle given) {
    std::vector<int64_t> numbers;
    for (nb::handle each : given) {
      has_symbols_ |= each.is(nb::ellipsis());
      numbers.push_back(each.is(nb::ellipsis()) ? kSymbolic : nb::cast<int64_t>(each));
    }
    return numbers;
  }

  TVMFFIAny Tensors(nb::handle given, bool is_list) {
    if (is_list && PyList_Check(given.ptr())) {
      TVMFFIObject* array = impl::NewArray(nb::len(given));
      *kept_.emplace_back().slot() = impl::ObjectValue(array);
      for (nb::handle each : given) {
        TVMFFIAny item = Tensors(each, false);
        impl::Retain(item);
        impl::PushOwned(impl::SeqCell(array), item);
      }
      return impl::ObjectValue(array);
    }
    if (!PyTuple_Check(given.ptr())) return Value(given);
    auto [shape, strides, dtype, type, index, address] =
        nb::cast<std::tuple<nb::handle, nb::handle, std::string_view, int, int, uint64_t>>(given);
    Described& tensor = tensors_.emplace_back();
    tensor.extents = Numbers(shape);
    tensor.shape = tensor.extents.data();
    tensor.ndim = static_cast<int32_t>(tensor.extents.size());
    if (nb::len(strides) != 0)
      tensor.steps = Numbers(strides), tensor.strides = tensor.steps.data();
    if (tensor.strides != nullptr && tensor.steps.size() != tensor.extents.size()) {
      throw nb::value_error("A tensor needs a stride for each axis");
    }
    if (!contract::ReadDType(dtype, &tensor.dtype)) throw nb::type_error("No such dtype");
    tensor.device = {static_cast<DLDeviceType>(type), index};
    tensor.data = reinterpret_cast<void*>(address);
    return impl::PointerValue(kTVMFFIDLTensorPtr, static_cast<DLTensor*>(&tensor));
  }

  const Contract& rules_;
  std::vector<TVMFFIAny> values_;
  TVMFFIAny fields_[2 * contract::kMostNames] = {};
  std::deque<Any> kept_;
  std::deque<Described> tensors_;
  bool has_symbols_ = false;
};

}  // namespace

void BindContractModel(nb::module_& module) {
  nb::class_<SharedContract>(module, "_Contract")
      .def("__init__", Parse, "label"_a, "parameters"_a, "conditions"_a, "defaults"_a,
           "returns_value"_a)
      .def("describe", Describe, "tensor"_a, "group"_a, "run"_a, "operation"_a)
      .def(
          "rehearse",
          [](const SharedContract& self, nb::list args, nb::dict forms) {
            return Rehearsal(*self.rules, args).Run(forms);
          },
          "args"_a, "forms"_a);
}

}  // namespace tvm::ffi::python
