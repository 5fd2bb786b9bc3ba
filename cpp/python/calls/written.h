// What a framework must be told, or asked, about the tensors that a contract writes.
#ifndef TVM_FFI_PYTHON_CALLS_WRITTEN_H_
#define TVM_FFI_PYTHON_CALLS_WRITTEN_H_

#include <tvm/ffi/impl/contract/rules.h>

#include "calls/plan.h"
#include "conversion/kinds.h"
#include "conversion/torch.h"

namespace tvm::ffi::python {

// Visits each `(rule, tensor, its conversion)` among the arguments, also in a list.
template <typename Visit>
HOT void ForEachWritten(const contract::Contract& rules, PyObject* const* args, size_t count,
                        Visit visit) {
  for (const contract::Parameter* rule : rules.written) {
    if (static_cast<size_t>(rule->position) >= count) continue;
    PyObject* given = args[rule->position];
    if (LIKELY(!PyList_Check(given) && !PyTuple_Check(given))) {
      if (given != Py_None) visit(*rule, given, ConversionOf(Py_TYPE(given)));
      continue;
    }
    for (nb::handle item : nb::tuple(nb::handle(given))) {
      visit(*rule, item.ptr(), ConversionOf(Py_TYPE(item.ptr())));
    }
  }
}

HOT void RefuseImmutable(const contract::Contract& rules, PyObject* const* args, size_t count) {
  ForEachWritten(rules, args, count, [&](const auto& rule, PyObject* tensor, Conversion how) {
    if (LIKELY(how.kind != Kind::kImmutable)) return;
    Throw(PyExc_ValueError, "%s: %s is read-only, as every `%s` is, but must be writable",
          rules.label.c_str(), rule.name.c_str(), Py_TYPE(tensor)->tp_name);
  });
}

// So that autograd notices if it has saved one of them.
HOT void RaiseVersions(const contract::Contract& rules, PyObject* const* args, size_t count) {
  ForEachWritten(rules, args, count, [](const auto&, PyObject* tensor, Conversion how) {
    if (!how.is_torch()) return;
    if (how.kind != Kind::kOldTorch && torch::IsReady(tensor)) return torch::RaiseVersion(tensor);
    state.hooks.raise_version(nb::handle(tensor));
  });
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_WRITTEN_H_
