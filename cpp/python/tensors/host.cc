#include "tensors/host.h"

#include <nanobind/stl/vector.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/impl/tensor_alloc.h>

#include <cstring>
#include <memory>

#include "conversion/dlpack.h"
#include "wrappers/classes.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

nb::handle Checked(nb::handle tensor) {
  if (!IsWrapper(tensor)) Throw(PyExc_TypeError, "Expected a Tensor, not %R", tensor.ptr());
  return tensor;
}

const DLTensor& ViewOf(const Loan& tensor) { return *TVMFFITensorGetDLTensorPtr(tensor.get()); }

char* FirstElement(const DLTensor& view) {
  DLDeviceType type = view.device.device_type;
  if (type != kDLCPU && type != kDLCUDAHost && type != kDLROCMHost) {
    Throw(PyExc_BufferError, "The tensor is not on the CPU. Copy it there with its own library");
  }
  return static_cast<char*>(view.data) + view.byte_offset;
}

// The `struct` module's name for a dtype, with PEP 3118's for complex numbers.
const char* FormatOf(DLDataType dtype) {
  static constexpr struct {
    uint8_t code, bits;
    const char* format;
  } kFormats[] = {{kDLBool, 8, "?"},      {kDLInt, 8, "b"},       {kDLInt, 16, "h"},
                  {kDLInt, 32, "i"},      {kDLInt, 64, "l"},      {kDLUInt, 8, "B"},
                  {kDLUInt, 16, "H"},     {kDLUInt, 32, "I"},     {kDLUInt, 64, "L"},
                  {kDLFloat, 16, "e"},    {kDLFloat, 32, "f"},    {kDLFloat, 64, "d"},
                  {kDLComplex, 64, "Zf"}, {kDLComplex, 128, "Zd"}};
  static_assert(sizeof(long) == 8);
  for (auto [code, bits, format] : kFormats) {
    if (dtype.code == code && dtype.bits == bits && dtype.lanes == 1) return format;
  }
  Throw(PyExc_BufferError, "The buffer protocol has no format for the tensor's dtype");
}

// A buffer has a reference of its own, since the wrapper can lose its tensor.
struct Exported {
  ~Exported() {
    if (managed != nullptr) managed->deleter(managed);
  }
  DLManagedTensorVersioned* managed = nullptr;
  std::vector<Py_ssize_t> shape, strides;
};

int64_t SizeOf(const DLTensor& view) {
  int64_t size = impl::BytesOfTensor(view);
  if (size < 0) Throw(PyExc_ValueError, "The tensor's shape is negative or too large");
  return size;
}

// Writes the elements in row-major order.
void Gather(const DLTensor& view, char* out) {
  const char* first = FirstElement(view);
  int64_t size = SizeOf(view), bits = view.dtype.bits * view.dtype.lanes;
  if (size == 0) return;
  if (IsContiguous(view)) return void(std::memcpy(out, first, size));
  if (bits % 8 != 0) Throw(PyExc_BufferError, "A tensor of packed bits must be contiguous");
  // The axes from `rank` on form one run of memory.
  int64_t item = bits / 8, run = 1;
  int32_t rank = view.ndim;
  while (view.strides[rank - 1] == run) run *= view.shape[--rank];
  std::vector<int64_t> position(rank);
  for (int64_t at = 0, done = 0; done < size; done += run * item) {
    std::memcpy(out + done, first + at * item, run * item);
    for (int32_t axis = rank; axis-- > 0;) {
      at += view.strides[axis];
      if (++position[axis] < view.shape[axis]) break;
      at -= view.strides[axis] * std::exchange(position[axis], 0);
    }
  }
}

Any CopyOf(DLTensor view) {
  FirstElement(view);
  view.device = {kDLCPU, 0};
  Any copy = Own(impl::NewCpuTensor(view));
  Gather(view, FirstElement(*TVMFFITensorGetDLTensorPtr(copy.raw().v_obj)));
  return copy;
}

nb::object ExportCopy(nb::handle tensor, bool versioned) {
  Any copy = CopyOf(ViewOf(Loan(Checked(tensor), kTVMFFITensor)));
  nb::object capsule = ExportCapsule(copy.raw().v_obj, versioned);
  if (versioned) {
    void* managed = PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned");
    static_cast<DLManagedTensorVersioned*>(managed)->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  }
  return capsule;
}

nb::object ToBytes(nb::handle tensor) {
  Loan loan(Checked(tensor), kTVMFFITensor);
  FirstElement(ViewOf(loan));
  nb::object bytes = Steal(PyBytes_FromStringAndSize(nullptr, SizeOf(ViewOf(loan))));
  Gather(ViewOf(loan), PyBytes_AS_STRING(bytes.ptr()));
  return bytes;
}

nb::object FromBytes(const std::vector<int64_t>& shape, uint8_t code, uint8_t bits, uint16_t lanes,
                     nb::bytes data) {
  DLTensor view{const_cast<char*>(data.c_str()),
                {kDLCPU, 0},
                static_cast<int32_t>(shape.size()),
                {code, bits, lanes},
                const_cast<int64_t*>(shape.data()),
                nullptr,
                0};
  if (static_cast<size_t>(SizeOf(view)) != data.size()) {
    Throw(PyExc_ValueError, "The tensor's data does not match its shape and dtype");
  }
  return Wrap(CopyOf(view).Detach().v_obj);
}

// The same memory, as another dtype of the same width.
nb::object Reinterpret(nb::handle tensor, uint8_t code) {
  Loan loan(Checked(tensor), kTVMFFITensor);
  DLTensor view = ViewOf(loan);
  view.dtype.code = code;
  void* made = nullptr;
  impl::CheckStatus(TVMFFITensorCreateUnsafeView(loan.get(), &view, &made));
  return Wrap(static_cast<TVMFFIObject*>(made));
}

}  // namespace

void GetBuffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  auto exported = std::make_unique<Exported>();
  impl::CheckStatus(
      TVMFFITensorToDLPackVersioned(Loan(self, kTVMFFITensor).get(), &exported->managed));
  const DLTensor& view = exported->managed->dl_tensor;
  Py_buffer full{};
  full.buf = FirstElement(view);
  full.format = const_cast<char*>(FormatOf(view.dtype));
  full.len = SizeOf(view);
  full.itemsize = view.dtype.bits / 8;
  full.readonly = (exported->managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  full.ndim = view.ndim;
  for (int32_t axis = 0; axis < view.ndim; ++axis) {
    exported->shape.push_back(view.shape[axis]);
    exported->strides.push_back(view.strides[axis] * full.itemsize);
  }
  full.shape = exported->shape.data();
  full.strides = exported->strides.data();

  auto wants = [&](int request) { return (flags & request) == request; };
  if (wants(PyBUF_WRITABLE) && full.readonly) Throw(PyExc_BufferError, "The tensor is read-only");
  char order = !wants(PyBUF_STRIDES) || wants(PyBUF_C_CONTIGUOUS) ? 'C'
               : wants(PyBUF_F_CONTIGUOUS)                        ? 'F'
               : wants(PyBUF_ANY_CONTIGUOUS)                      ? 'A'
                                                                  : 0;
  if (order != 0 && !PyBuffer_IsContiguous(&full, order)) {
    Throw(PyExc_BufferError, "The tensor is not contiguous");
  }
  if (!wants(PyBUF_FORMAT)) full.format = nullptr;
  if (!wants(PyBUF_STRIDES)) full.strides = nullptr;
  if (!wants(PyBUF_ND)) full.shape = nullptr, full.ndim = 1;
  full.obj = Py_NewRef(self);
  full.internal = exported.release();
  *buffer = full;
}

void ReleaseBuffer(PyObject*, Py_buffer* buffer) {
  delete static_cast<Exported*>(buffer->internal);
}

void BindHostTensors(nb::module_& module) {
  module.def("_export_copy", ExportCopy, "tensor"_a, "versioned"_a);
  module.def("_tensor_to_bytes", ToBytes, "tensor"_a);
  module.def("_tensor_from_bytes", FromBytes, "shape"_a, "code"_a, "bits"_a, "lanes"_a, "data"_a);
  module.def("_reinterpret", Reinterpret, "tensor"_a, "code"_a);
}

}  // namespace tvm::ffi::python
