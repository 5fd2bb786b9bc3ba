// The objects between the root and the current place of a recursive algorithm.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_TRAIL_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_TRAIL_H_

#include <tvm/ffi/impl/stack_guard.h>

#include "core/signals.h"

namespace tvm::ffi::runtime {

// Stops a descent that is too deep or goes round in a circle, and lets the algorithm borrow what
// it passes, with no atomic operation, for as long as no foreign code runs.
class Trail {
 public:
  // Lives on the stack while an object, or a pair being compared, is being handled.
  class Step {
   public:
    TVM_FFI_INLINE Step(Trail& trail, TVMFFIObject* first, TVMFFIObject* second)
        : trail_(trail), previous_(trail.last_), first_(first), second_(second) {
      if (previous_ != nullptr) {
        // Brent's method: a cycle soon meets the step at the last depth that is a power of two.
        const Step* mark = previous_->mark_;
        if (mark->first_ == first && mark->second_ == second) trail.ThrowCycle(first);
        depth_ = previous_->depth_ + 1;
        if ((depth_ & (depth_ - 1)) != 0) mark_ = mark;
      }
      if (depth_ % kStepsPerCheck == 1) impl::CheckStack(trail.during_);
      // GCC 12 and later do not see that the destructor takes the address back.
#pragma GCC diagnostic push
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
      trail.last_ = this;
#pragma GCC diagnostic pop
    }
    Step(Trail& trail, TVMFFIObject* object) : Step(trail, object, object) {}
    Step(const Step&) = delete;
    TVM_FFI_INLINE ~Step() {
      trail_.last_ = previous_;
      if (TVM_FFI_PREDICT_FALSE(pinned_)) Unpin();
    }

   private:
    friend class Trail;
    static constexpr uint32_t kStepsPerCheck = 16;

    TVM_FFI_NO_INLINE void Unpin() {
      impl::Release(first_);
      impl::Release(second_);
    }

    Trail& trail_;
    Step* previous_;
    TVMFFIObject* first_;
    TVMFFIObject* second_;
    const Step* mark_ = this;
    uint32_t depth_ = 1;
    bool pinned_ = false;
  };

  // `during` completes an error's message, as in "while hashing".
  explicit Trail(const char* during) : during_(during) {}

  // Call this before foreign code, which may drop the references that the steps were borrowed from.
  void PrepareForCallback() {
    impl::CheckStack(during_);
    for (Step* step = last_; step != nullptr && !step->pinned_; step = step->previous_) {
      impl::Retain(step->first_);
      impl::Retain(step->second_);
      step->pinned_ = true;
    }
  }

  // Call this once for each step. It may run foreign code.
  TVM_FFI_INLINE void CheckSignals() {
    if (TVM_FFI_PREDICT_FALSE(signals_.IsDue())) RunSignalHandlers();
  }

 private:
  TVM_FFI_COLD_CODE TVM_FFI_NO_INLINE void RunSignalHandlers() {
    PrepareForCallback();
    if (SignalHandlerRaised()) ThrowHostError();
  }

  // Python raises the same kind for lists that hold themselves.
  [[noreturn]] TVM_FFI_COLD_CODE TVM_FFI_NO_INLINE void ThrowCycle(TVMFFIObject* object) const {
    impl::Throw("RecursionError", {"Found a cycle ", during_, ": an object of type `",
                                   impl::TypeKey(object->type_index), "` contains itself"});
  }

  const char* during_;
  Step* last_ = nullptr;
  SignalClock signals_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_TRAIL_H_
