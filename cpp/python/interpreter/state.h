// All that the module keeps between calls. A process has one, and nothing in it is ever released,
// since native code may use Python's classes and functions until the very end.
#ifndef TVM_FFI_PYTHON_INTERPRETER_STATE_H_
#define TVM_FFI_PYTHON_INTERPRETER_STATE_H_

#include <atomic>
#include <deque>
#include <vector>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The Python class of the objects of one native type.
struct BoundClass {
  PyTypeObject* cls;        // null if there is none
  PyTypeObject* wrapper;    // the same, if that class derives from CObject
  PyTypeObject* untracked;  // the same, if NewUntrackedWrapper applies
};

struct State {
  // Set while the module is imported, and constant from then on.
  nb::handle module;
  struct {
    PyTypeObject *wrapper, *container, *opaque, *error, *device, *data_type, *tensor;
    PyTypeObject *function, *method, *constructor, *sequence_iterator, *mapping_iterator;
  } types;
  struct {
    nb::handle init, init_base, fspath, origin, dtype, obj, value, error, from_object, cached;
    nb::handle torch_function, ptr, dlpack;
    nb::handle stream, no_stream;  // the keywords, and the value, of `__dlpack__(stream=-1)`
  } names;
  nb::handle class_by_kind, kind_by_class;  // the dicts that `register_error` fills
  bool release_by_default;
  void* keeping_entry;             // of the runtime's nameless functions that must keep the GIL
  TVMFFISafeCallType call_python;  // calls/callback.cc, which the layers below it cannot name
  const TVMFFITypeAttrColumn* value_fields;  // says which fields the collector may follow
  struct {                                   // of the runtime
    bool (*is_read_only)(void* tensor);
    const DLManagedTensorVersioned* (*loan_of)(void* tensor);
    const std::atomic<int64_t>* read_only_count;
  } tensors;

  // Set by `core._complete`, which `_handover.py` calls before any other code uses the module.
  struct {
    nb::handle string_class, bytes_class, shape_class;
    nb::handle classify = Py_None;      // (class) -> the route that its instances take
    nb::handle make_class = Py_None;    // (type index) binds a class to that type
    nb::handle make_dtype = Py_None;    // ((code, bits, lanes)) -> dtype
    nb::handle make_pointer = Py_None;  // (address) -> c_void_p
    nb::handle make_capsule = Py_None;  // (tensor of any library[, device, stream]) -> capsule
    nb::handle find_stream = Py_None;   // (such a tensor) -> (stream, leads), or None
    nb::handle make_array = Py_None;    // (tensor, shape, dtype, alignment) -> its like, or None
    nb::handle make_plan = Py_None;     // (function) -> what a Plan is made from
    nb::handle field_want = Py_None;    // (metadata of a field) -> what a Want is made from
    nb::handle make_scalar = Py_None;   // (value, it as a Tensor or None) -> number, dtype or None
    nb::handle explain = Py_None;       // (TypeError, function, arguments, misfit[, keywords])
    // The first two serve the torch tensors that conversion/torch.h declines.
    nb::handle torch_needs = Py_None;       // (tensor) -> TorchNeeds
    nb::handle raise_version = Py_None;     // (tensor)
    nb::handle through_operator = Py_None;  // (function, arguments, only for a gradient) -> result
  } hooks;
  void** numpy_api;  // null until a numpy array is allocated
  nb::handle missing, keyword_marker;

  // Written under the ProcessLock or atomically, and read with no lock.
  PyTypeObject* device_class;
  uint32_t class_count;
  BoundClass* classes;                                // by type index
  std::deque<std::vector<BoundClass>>* class_tables;  // `classes` and those that it outgrew
  uint64_t conversions[4096];                         // see conversion/kinds.h
  const void* conversion_details[256];
  PyTypeObject* tag_witness;  // likewise, for Python 3.10
  uint32_t witness_tag;

  struct {
    nb::handle objects[kHasGil ? 1 : 1024], process;
  } locks;

  // Dicts that serve as caches.
  nb::handle dtypes, frames;

  // Freed memory, kept for the next call. The GIL guards it, and without one there is none.
  struct {
    int wrapper_count;
    PyObject* wrappers[64];
    TVMFFIObject* texts[16];  // one block of each size
    TVMFFIObject* holder;
    int view_count;
    void* views[64];
  } spare;
};
inline State state{};

// For variables that threads share, which need atomic access only where there is no GIL.
template <typename T>
HOT T LoadShared(const T& variable) {
  if (kHasGil) return variable;
  T value;
  __atomic_load(&variable, &value, __ATOMIC_ACQUIRE);
  return value;
}

template <typename T>
HOT void StoreShared(T& variable, std::common_type_t<T> value) {
  __atomic_store(&variable, &value, __ATOMIC_RELEASE);
}

HOT BoundClass ClassBoundTo(int32_t type_index) {
  if (UNLIKELY(static_cast<uint32_t>(type_index) >= LoadShared(state.class_count))) return {};
  const BoundClass& entry = LoadShared(state.classes)[type_index];
  return {LoadShared(entry.cls), LoadShared(entry.wrapper), LoadShared(entry.untracked)};
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_STATE_H_
