#include "calls/plan.h"

#include <tvm/ffi/impl/contract/rules.h>

#include <algorithm>

namespace tvm::ffi::python {

Plan::Plan(nb::handle described) {
  for (auto [list, name] :
       {std::pair{&names, "names"}, {&defaults, "defaults"}, {&overloads, "overloads"}}) {
    for (nb::handle item : nb::cast<nb::tuple>(described.attr(name))) list->push_back(item.ptr());
  }
  for (nb::handle want : nb::object(described.attr("wants"))) wants.emplace_back(want);
  positional = defaults.size();
  for (required = positional; required > 0 && defaults[required - 1] != Py_Ellipsis;) --required;
  open = nb::cast<bool>(described.attr("open"));
  from_fields = nb::cast<bool>(described.attr("from_fields"));
  chooses = nb::cast<bool>(described.attr("chooses"));
  compares = nb::cast<bool>(described.attr("compares"));
  if (auto* shared = nb::cast<SharedContract*>(described.attr("contract")))
    contract = shared->rules;
}

size_t Plan::IndexOfText(PyObject* keyword) const {
  auto is_equal = [&](PyObject* name) {
    return name != Py_None && PyUnicode_Check(keyword) && PyUnicode_Compare(name, keyword) == 0;
  };
  return std::find_if(names.begin(), names.end(), is_equal) - names.begin();
}

// A generated constructor takes its keywords after a marker, each followed by its value.
size_t Plan::IndexAt(PyObject* const* args, size_t at) const {
  size_t marker = at + 1;
  if (from_fields) marker = std::find(args, args + marker, state.keyword_marker.ptr()) - args;
  if (at < marker) return at < positional ? at : names.size();
  return at > marker && (at - marker) % 2 == 0 ? IndexOf(args[at - 1]) : names.size();
}

const Plan& MakePlan(PyObject* function) {
  nb::object described = state.hooks.make_plan(nb::handle(function));
  auto made = std::make_unique<Plan>(described);
  nb::ft_object_guard lock(function);
  FunctionObject& self = *AsFunction(function);
  if (self.plan == nullptr) {
    self.described = described.release().ptr();
    StoreShared(self.plan, made.release());
  }
  return *self.plan;
}

}  // namespace tvm::ffi::python
