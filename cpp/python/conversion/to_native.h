// Converts Python values to native ones.
#ifndef TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_
#define TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_

#include "conversion/kinds.h"
#include "conversion/numpy.h"
#include "conversion/read_only.h"
#include "conversion/text.h"
#include "conversion/torch.h"
#include "conversion/wants.h"
#include "interpreter/builtins.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::python {

inline bool IsScalarTensor(TVMFFIObject* object) {
  return object->type_index == kTVMFFITensor && TVMFFITensorGetDLTensorPtr(object)->ndim == 0;
}

// What torch needs of a call with a contract, as far as its arguments have shown. After kOperator,
// tensors may have been left out.
enum class TorchNeeds : uint8_t { kNoTensorYet, kNothing, kGradient, kOperator, kNotAsked };

// Converts the values of one call, and notes what the tensors among them ask of that call.
class Converter {
 public:
  Converter() {}
  Converter(const Converter&) = delete;
  ~Converter() {
    if (UNLIKELY(seen_ != nullptr || borrowed_ != nullptr)) Forget();
  }

  // `*out` becomes an owned value, or holds none on failure.
  HOT void Convert(PyObject* value, TVMFFIAny* out) {
    if (ConvertPlain(value, out)) return;
    if (PyUnicode_CheckExact(value)) return ConvertStr(value, out);
    Convert(value, ConversionOf(Py_TYPE(value)), out);
  }
  void Convert(PyObject* value, Conversion how, TVMFFIAny* out);

  // Handles the values that need no allocation. False means only that `value` is none of them.
  static HOT bool ConvertPlain(PyObject* value, TVMFFIAny* out) {
    PyTypeObject* cls = Py_TYPE(value);
    if (int64_t number; cls == &PyLong_Type && LIKELY(ReadSmallInt(value, &number))) {
      *out = impl::MakeValue(kTVMFFIInt, number);
    } else if (cls == &PyFloat_Type) {
      *out = impl::MakeValue(kTVMFFIFloat);
      out->v_float64 = PyFloat_AS_DOUBLE(value);
    } else if (value == Py_None) {
      *out = impl::MakeValue(kTVMFFINone);
    } else if (cls == &PyBool_Type) {
      *out = impl::MakeValue(kTVMFFIBool, value == Py_True);
    } else {
      return false;
    }
    return true;
  }

  // An Array or List from a list or tuple, and a Map or Dict from a dict.
  Any ConvertItems(PyObject* items, int32_t type_index);
  Any ConvertEntries(PyObject* dict, int32_t type_index);

  // The table of the first argument that has one: it allocates and converts the results.
  const DLPackExchangeAPI* exchange = nullptr;
  // The stream of the first argument that is not on the CPU, if `has_stream`.
  bool has_stream = false;
  bool replaced = false;       // whether a value went as something else, which was asked for
  bool has_immutable = false;  // whether a tensor was of that kind
  TorchNeeds torch_needs = TorchNeeds::kNotAsked;
  DLDevice device;
  void* stream;

 protected:
  // What is wanted in the place of the value that is being converted.
  virtual uint32_t FamiliesAsked() { return kAnything; }
  uint32_t FamiliesIn(const Want& want) const {
    return depth_ > kMostSteps ? kAnything : want.FamiliesAt(steps_, depth_);
  }

  // A view that lives at least as long as the converter, or null if the value needs more.
  HOT View* Borrow(PyObject* value, Conversion how, int least_rank) {
    View* view = how.kind == Kind::kNumpy ? ViewNumpy(value, least_rank)
                 : how.is_torch()         ? ViewTorch(value, how, least_rank)
                                          : nullptr;
    if (view != nullptr) view->next = std::exchange(borrowed_, view);
    if (view != nullptr && how.is_torch()) NoteLibrary(how.exchange_table(), view->tensor.device);
    return view;
  }

  // Before a call, lets a tensor's library choose the stream if nothing else has. After it, makes
  // the other libraries' streams wait.
  bool in_call = false;
  bool has_producers() const { return seen_ != nullptr; }
  void SettleStream();
  void ReleaseStream();

  void Hold(Any value);

 private:
  struct Seen;
  static constexpr uint32_t kMostSteps = 32;  // as deep as a schema goes

  HOT View* ViewTorch(PyObject* tensor, Conversion how, int least_rank) {
    if (UNLIKELY(how.kind == Kind::kOldTorch)) return nullptr;
    if (torch_needs == TorchNeeds::kNotAsked) return torch::ViewTensor(tensor, least_rank);
    if (how.kind != Kind::kTorch || !torch::IsReady(tensor)) return nullptr;
    if (torch_needs == TorchNeeds::kNoTensorYet) {
      torch_needs = torch::IsWatched() ? TorchNeeds::kOperator : TorchNeeds::kNothing;
    }
    if (UNLIKELY(torch_needs == TorchNeeds::kOperator)) return nullptr;
    if (UNLIKELY(torch::NeedsGradient(tensor))) torch_needs = TorchNeeds::kGradient;
    return torch::ViewTensor(tensor, least_rank);
  }
  HOT void NoteLibrary(const DLPackExchangeAPI* table, DLDevice where) {
    if (exchange == nullptr) exchange = table;
    if (!has_stream && where.device_type != kDLCPU) NoteStream(table, where);
  }
  Any ConvertCupy(PyObject* array, nb::handle current_stream);
  Any ConvertTorch(PyObject* tensor, const DLPackExchangeAPI* table);
  inline void ConvertAsItIs(PyObject* value, Conversion how, TVMFFIAny* out);
  bool ConvertAsked(PyObject* value, uint32_t own, TVMFFIAny* out, const TVMFFIAny& tensor = {});
  HOT void ConvertAt(Step step, PyObject* item, TVMFFIAny* out) {
    if (ConvertPlain(item, out)) return;
    if (PyUnicode_CheckExact(item)) return ConvertStr(item, out);
    if (depth_ - 1 < kMostSteps) steps_[depth_ - 1] = step;
    Convert(item, ConversionOf(Py_TYPE(item)), out);
  }
  Any ConvertContainer(PyObject* wrapper);
  Any ConvertNested(PyObject* value, bool is_dict);
  void ConvertAdapted(PyObject* value, PyObject* adapter, TVMFFIAny* out);
  Any NoteProducer(TVMFFIObject* owned, PyObject* producer);
  Any NoteTensor(TVMFFIObject* owned, const DLPackExchangeAPI* table);
  void NoteStream(const DLPackExchangeAPI* table, DLDevice where);
  void UseStream(DLDevice where, void* chosen);
  nb::object CapsuleOf(nb::handle producer) const;
  void Forget();

  uint32_t depth_ = 0;
  Seen* seen_ = nullptr;
  View* borrowed_ = nullptr;
  Step steps_[kMostSteps];
};

// A value on its own, outside any call.
HOT Any ToNative(nb::handle value) {
  Any native;
  Converter().Convert(value.ptr(), native.slot());
  return native;
}

// The same for a value that native code will find in a field, a container or a result.
HOT Any ToWritable(nb::handle value, const char* place) {
  Any native = ToNative(value);
  RequireWritable(native, place);
  return native;
}

// The wrapper inside an ObjectRValueRef.
nb::object MovedWrapper(PyObject* reference);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_
