// Works out, before any call, which names the arguments settle and which tensors can be left out.
#ifndef TVM_FFI_IMPL_CONTRACT_INFERENCE_H_
#define TVM_FFI_IMPL_CONTRACT_INFERENCE_H_

#include <tvm/ffi/impl/contract/rules.h>

namespace tvm::ffi::impl::contract {

// How many runs of the shape have a length that is not known. With two, it cannot be read.
TVM_FFI_OUTLINE int OpenRuns(const Shape& shape, Names known) {
  int open = 0;
  for (const Axis& axis : shape) {
    open += axis.kind == Axis::kRun && (axis.name < 0 || !(known & Bit(axis.name)));
  }
  return open;
}

// Which tensors a call has. kEvery lacks the optional ones, and counts no choice of shapes.
enum class Calls { kEvery, kWithInputs, kWithAll };

TVM_FFI_OUTLINE Names Settled(const Contract& contract, Calls calls) {
  Names known = 0;
  for (const Variable* each : contract.sources) {
    if (each->kind == Variable::kDType || (calls == Calls::kEvery && each->source->optional))
      continue;
    known |= Bit(each->index);
  }
  for (Names before = ~known; known != before;) {
    before = known;
    for (const Parameter* tensor : contract.tensors) {
      if (calls != Calls::kWithAll && tensor->is_inferred) continue;
      if (calls == Calls::kEvery && (tensor->optional || tensor->has_choice || tensor->is_list)) {
        continue;
      }
      for (const Shape* group = tensor->shapes; group != nullptr; group = group->otherwise) {
        if (group->condition != nullptr && (group->condition->names & ~known)) break;
        for (const Shape* shape = group; shape != nullptr; shape = shape->alternative) {
          if (OpenRuns(*shape, known) > 1) continue;
          for (const Axis& axis : *shape) {
            if (axis.formula == nullptr) continue;
            if (axis.kind == Axis::kRun || axis.formula->Decidable(known))
              known |= axis.formula->names;
          }
        }
      }
    }
  }
  return known;
}

TVM_FFI_OUTLINE bool CanInfer(const Contract& contract, const Parameter& tensor) {
  bool has_dtype = tensor.dtypes.size == 1, has_shape = false;
  if (tensor.dtype_variable >= 0) {
    const Variable& variable = *contract.dtype_variables[tensor.dtype_variable];
    has_dtype |= variable.source != nullptr || (variable.bound && variable.bound->dtypes.size == 1);
    for (const Parameter* given : contract.tensors) {
      has_dtype |= !given->is_inferred && given->dtype_variable == tensor.dtype_variable;
    }
  }
  Names known = Settled(contract, Calls::kWithInputs);
  for (const Shape* group = tensor.shapes; group != nullptr; group = group->otherwise) {
    if (group->condition != nullptr && (group->condition->names & ~known)) break;
    for (const Shape* shape = group; shape != nullptr; shape = shape->alternative) {
      has_shape |= !shape->is_open && !(shape->names & ~known);
    }
  }
  return has_dtype && has_shape && !tensor.is_list;
}

// Marks the tensors that can be left out. One that cannot is given, and so settles the later ones.
TVM_FFI_OUTLINE void Infer(Contract& contract) {
  for (Parameter* tensor : contract.allocated) tensor->is_inferred = true;
  for (Parameter* tensor : contract.allocated) tensor->is_inferred = CanInfer(contract, *tensor);
  for (Parameter* tensor : contract.tensors) {
    if (tensor->mode >= Mode::kOut) tensor->has_default = tensor->is_inferred || tensor->optional;
  }
  contract.certain = Settled(contract, Calls::kEvery);
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_INFERENCE_H_
