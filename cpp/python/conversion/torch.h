// The adapter for torch, which calls no Python method. It is the one place that rests on facts
// about torch's libraries, which docs/architecture.md lists. Where a fact does not hold, its
// functions decline, and `_conversion/adapters/torch.py` takes the DLPack route.
#ifndef TVM_FFI_PYTHON_CONVERSION_TORCH_H_
#define TVM_FFI_PYTHON_CONVERSION_TORCH_H_

#include "conversion/views.h"

namespace tvm::ffi::python::torch {

// An `at::Tensor*`, which the stable C ABI calls an AtenTensorHandle.
using Handle = void*;

// A symbol of torch's libraries, or null. It is always null before a tensor has been classified.
void* Find(const char* symbol);

// Whether the adapter works. The rest needs that, unless it says that it declines.
bool IsReady(PyObject* tensor);

inline Handle HandleOf(PyObject* tensor) { return tensor + 1; }
// The Python object of a tensor. The handle stays the caller's.
nb::object Wrap(Handle tensor);

// Declines all but a dense tensor whose values are in its memory, and one with fewer axes.
View* ViewTensor(PyObject* tensor, int least_rank);

// Whether a mode, a transform or a tracer of this thread has to see each operation.
bool IsWatched();
bool NeedsGradient(PyObject* tensor);
void RaiseVersion(PyObject* tensor);

// These decline with null. The first makes a contiguous tensor that is not initialised. The second
// gives torch back a tensor in memory that `Tensor::FromEnvAlloc` got from it.
nb::object NewTensor(const DLTensor& like, size_t alignment);
nb::object Reclaim(TVMFFIObject* tensor, const DLPackExchangeAPI* receiver);

// The route through DLPack and Python methods, which needs no adapter and refuses a tensor whose
// values are not in its memory. The result is owned. An old torch has no table.
TVMFFIObject* Import(PyObject* tensor, const DLPackExchangeAPI* table);

}  // namespace tvm::ffi::python::torch

#endif  // TVM_FFI_PYTHON_CONVERSION_TORCH_H_
