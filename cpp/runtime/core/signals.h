// Lets the host interrupt a long loop, as with Ctrl-C.
#ifndef TVM_FFI_RUNTIME_CORE_SIGNALS_H_
#define TVM_FFI_RUNTIME_CORE_SIGNALS_H_

#include <cstdint>

namespace tvm::ffi::runtime {

// Whether this thread is in the host's interpreter, and so holds its GIL if there is one.
bool IsInHost();

// Runs the host's signal handlers, which may do whatever a callback can, and returns whether one
// raised. A thread without the GIL does nothing: its holder might be waiting for this very thread.
bool SignalHandlerRaised();

[[noreturn]] void ThrowHostError();

// Counts the steps of a loop, so that few of them pay for a look at the signals.
class SignalClock {
 public:
  bool IsDue() { return --steps_ == 0; }
  void Tick() {
    if (IsDue() && SignalHandlerRaised()) ThrowHostError();
  }

 private:
  uint16_t steps_ = 0;  // wraps round
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_SIGNALS_H_
