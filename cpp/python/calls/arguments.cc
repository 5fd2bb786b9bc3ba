#include "calls/arguments.h"

namespace tvm::ffi::python {

void Arguments::Pack(size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    PyObject* value = holdings_.args[at];
    Conversion how = CachedConversion(Py_TYPE(value));
    if (View* view = Borrow(value, how, 1)) {
      values_[at] = impl::PointerValue(kTVMFFITensor, view);
      continue;
    }
    if (at < Holdings::kMost ? holdings_.Put(at) : ConvertPlain(value, &values_[at])) continue;
    PutOther(at_ = at, ConversionOf(Py_TYPE(value)));
  }
}

void Arguments::PutOther(size_t at, Conversion how) {
  PyObject* value = holdings_.args[at];
  TVMFFIAny* out = &values_[at];
  if (at >= Holdings::kMost) return Convert(value, how, out), Hold(Any::Adopt(*out));
  // Its class may have been unknown until now.
  if ((how.kind == Kind::kWrapper || how.kind == Kind::kContainer) && holdings_.Put(at)) return;
  if (how.kind != Kind::kMoved) {
    Convert(value, how, out);
    if (!impl::HoldsObject(*out)) return;
  } else {
    // The wrapper is empty during the call. An object that another call is using is shared instead.
    nb::object wrapper = MovedWrapper(value);
    auto& moved = moved_[at] = {AsWrapper(wrapper), nullptr};
    moved.wrapper->Exchange(&moved.object);
    *out = moved.object == nullptr ? ShareHandle(wrapper).Detach()
                                   : impl::PointerValue(kTVMFFIObjectRValueRef, &moved.object);
    if (moved.object != nullptr) wrapper.release();
  }
  owned_ |= uint32_t{1} << at;
}

void Arguments::DropOwned() {
  for (uint32_t left = owned_; left != 0; left &= left - 1) {
    int at = __builtin_ctz(left);
    if (impl::HoldsObject(values_[at])) {
      Drop(values_[at].v_obj);
    } else {
      // An object that the callee did not take goes back, unless the wrapper has got another.
      auto& [wrapper, object] = moved_[at];
      if (object != nullptr && wrapper->handle() == nullptr) wrapper->Exchange(&object);
      if (object != nullptr) impl::Release(object);
      Py_DECREF(&wrapper->ob_base);
    }
  }
}

uint32_t Arguments::FamiliesAsked() {
  if (!AsFunction(function_)->typed) return kAnything;
  auto of = [&](const Plan& plan) {
    size_t index = plan.IndexAt(holdings_.args, at_);
    return index < plan.wants.size() ? FamiliesIn(plan.wants[index]) : plan.open * kAnything;
  };
  const Plan& plan = PlanOf(function_);
  uint32_t families = plan.overloads.empty() ? of(plan) : 0;
  for (PyObject* overload : plan.overloads) {
    if (PlanOf(overload).Counts(count_)) families |= of(PlanOf(overload));
  }
  return families;
}

// A contract checks its own tensors, and the runtime's functions write to none.
void Arguments::RefuseReadOnly() {
  for (size_t at = 0; at < count_ && !AsFunction(function_)->builtin; ++at) {
    if (!HoldsReadOnly(values_[at])) continue;
    if (AsFunction(function_)->typed &&
        Governs(PlanOf(function_), {holdings_.args, values(), count_}, at))
      continue;
    ThrowReadOnly(
        nb::str("Argument #{} of `{}`").format(at, nb::getattr(function_, "__qualname__")));
  }
}

// The tensors' library lends the call its stream and its allocator.
bool Arguments::Call(Outcome* outcome) {
  auto set_stream = [&](void* next, void** earlier) {
    return has_stream ? TVMFFIEnvSetStream(device.device_type, device.device_id, next, earlier) : 0;
  };
  if (UNLIKELY(ReadOnlyTensorsExist())) RefuseReadOnly();
  if (UNLIKELY(has_producers())) SettleStream();
  Loan callee(function_, kTVMFFIFunction);
  void* earlier = nullptr;
  impl::CheckStatus(set_stream(stream, &earlier));
  BorrowedAllocator allocator(outcome->exchange = exchange);
  int status = Run(function_, callee.get(), values(), count_, &outcome->value);
  set_stream(earlier, nullptr);
  if (UNLIKELY(status != 0)) RaiseFailure(status, function_, {holdings_.args, values(), count_});
  if (UNLIKELY(has_producers()) && status == 0) {
    Any result = Any::Adopt(outcome->value);
    ReleaseStream();
    result.Detach();
  }
  return status == 0;
}

bool CallWithRest(PyObject* function, PyObject* const* args, size_t count, const TVMFFIAny* values,
                  size_t packed, Outcome* outcome) {
  Arguments rest(function, args, count);
  for (size_t at = 0; at < packed; ++at) rest.values()[at] = values[at];
  rest.Pack(packed, count);
  return rest.Call(outcome);
}

}  // namespace tvm::ffi::python
