// The GPU tensors of a call whose libraries do not dictate its stream, and the order of their work.
#ifndef TVM_FFI_PYTHON_CONVERSION_PRODUCERS_H_
#define TVM_FFI_PYTHON_CONVERSION_PRODUCERS_H_

#include <optional>
#include <vector>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The devices for which this thread is inside `use_raw_stream`, which may have chosen stream 0.
std::vector<DLDevice>& ChosenDevices();
// The stream that the program or an enclosing call has set. Managed memory follows CUDA's.
std::optional<void*> ChosenStream(DLDevice device);

struct Producer {
  nb::object tensor;
  DLDevice device;
  std::optional<void*> own;  // its library's current stream
  void* ordered;             // the stream that comes after its pending work
};

// Exporting is the only way to make a producer order its work before a stream.
nb::object CapsuleFor(nb::handle tensor, DLDevice device, void* stream);
void OrderBefore(const std::vector<Producer>& producers, DLDevice device, void* stream);
void OrderAfter(const std::vector<Producer>& producers, DLDevice device, void* stream);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_PRODUCERS_H_
