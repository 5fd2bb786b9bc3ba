#include "conversion/torch.h"

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/impl/tensor_alloc.h>

#include "conversion/dlpack.h"
#include "interpreter/builtins.h"
#include "interpreter/locks.h"
#include "interpreter/small_buffer.h"
#include "wrappers/globals.h"
// After Python.h and its settings.
#include <dlfcn.h>

namespace tvm::ffi::python::torch {
namespace {

template <typename T>
using Getter = int32_t (*)(Handle, T*);

// It is filled in once, before any tensor is classified as torch's.
struct {
  void* library;
  enum { kAbsent, kUnchecked, kReady } status;

  // Of the stable C ABI. They give 0 for success.
  Getter<void*> data;
  Getter<int64_t> rank, offset, storage_size;
  Getter<int64_t*> sizes, strides;
  Getter<int32_t> layout, dtype, device_type, device_index;
  int32_t (*empty)(int64_t, const int64_t*, const int64_t*, int32_t, int32_t, int32_t, Handle*);
  int32_t (*alias)(Handle, int64_t, const int64_t*, const int64_t*, int64_t, Handle*);
  int32_t (*release)(Handle);
  int32_t strided, cpu, cuda;
  DLDataType dtypes[64];  // by torch's number; without bits if unknown

  // Of C++.
  bool (*is_neg)(Handle), (*is_conj)(Handle), (*is_inference)(Handle);
  bool (*requires_grad)(void* tensor_impl);
  void (*bump_version)(Handle);
  PyObject* (*wrap)(Handle);
  bool (*records)(), (*has_function_mode)();
  int64_t (*function_modes)();
  PyObject** const* (*function_mode)(int64_t);  // a shared_ptr to a SafePyObject

  // From Python.
  DLDeviceType gpu;
  uint64_t harmless_keys, autocast_keys;
  nb::handle forward_ad, level_name, mode_at, device_mode;
  PyObject* known_device_mode;
  DLPackExchangeAPI table;  // torch's, with our allocator
  DLPackManagedTensorAllocator own_allocator;
} api;

constexpr const char* kLocalKeys = "_ZN3c104impl26raw_local_dispatch_key_setE";

template <typename Function>
bool Link(Function*& function, const std::string& symbol) {
  return (function = reinterpret_cast<Function*>(Find(symbol.c_str()))) != nullptr;
}

bool ReadConstant(int32_t& value, const std::string& symbol) {
  int32_t (*read)();
  return Link(read, symbol) && (value = read(), true);
}

bool LinkAll() {
  std::string get = "aoti_torch_get_", modes = "_ZN2at4impl22PythonTorchFunctionTLS";
  return Link(api.data, get + "data_ptr") && Link(api.rank, get + "dim") &&
         Link(api.offset, get + "storage_offset") && Link(api.storage_size, get + "storage_size") &&
         Link(api.sizes, get + "sizes") && Link(api.strides, get + "strides") &&
         Link(api.layout, get + "layout") && Link(api.dtype, get + "dtype") &&
         Link(api.device_type, get + "device_type") &&
         Link(api.device_index, get + "device_index") &&
         Link(api.empty, "aoti_torch_empty_strided") &&
         Link(api.alias, "aoti_torch__reinterpret_tensor") &&
         Link(api.release, "aoti_torch_delete_tensor_object") &&
         Link(api.records, "aoti_torch_grad_mode_is_enabled") &&
         ReadConstant(api.strided, "aoti_torch_layout_strided") &&
         ReadConstant(api.cpu, "aoti_torch_device_type_cpu") &&
         ReadConstant(api.cuda, "aoti_torch_device_type_cuda") &&
         Link(api.is_neg, "_ZN2at6native6is_negERKNS_6TensorE") &&
         Link(api.is_conj, "_ZN2at6native7is_conjERKNS_6TensorE") &&
         Link(api.is_inference, "_ZN2at6native12is_inferenceERKNS_6TensorE") &&
         Link(api.requires_grad, "_ZNK3c1010TensorImpl13requires_gradEv") &&
         Link(api.bump_version, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE") &&
         Link(api.wrap, "_Z16THPVariable_WrapRKN2at10TensorBaseE") &&
         Link(api.has_function_mode, "_ZN2at4impl27torch_function_mode_enabledEv") &&
         Link(api.function_modes, modes + "9stack_lenEv") &&
         Link(api.function_mode, modes + "12get_stack_atEl") && Find(kLocalKeys) != nullptr;
}

// A copy that applies the operation would lose what the function writes, so that is the caller's.
[[noreturn]] void ThrowLazy(const char* operation, const char* method) {
  Throw(PyExc_BufferError,
        "The torch tensor is a %s view, whose memory holds other values. Pass `tensor.%s()`",
        operation, method);
}

// torch describes a tensor that has no memory like any other, at its offset from address 0.
HOT bool FitsStorage(const DLTensor& view, int64_t offset, int64_t storage_size) {
  int64_t item = (view.dtype.bits * view.dtype.lanes + 7) / 8, last = offset;
  for (int i = 0; i < view.ndim; ++i) {
    if (view.shape[i] == 0) return true;
    last += (view.shape[i] - 1) * view.strides[i];
  }
  int64_t address = reinterpret_cast<intptr_t>(view.data) + view.byte_offset;
  return address != offset * item && (last + 1) * item <= storage_size;
}

void* Hold(PyObject* tensor) {
  Handle alias = nullptr;
  int64_t none = 0;
  return api.alias(HandleOf(tensor), 1, &none, &none, 0, &alias) == 0 ? alias : nullptr;
}

// `tensor.data = other` replaces a tensor's storage, but not that of an alias.
constexpr StorageHolder kHolder{Hold, [](void* alias) { api.release(alias); }};

struct Owned {
  ~Owned() {
    if (handle != nullptr) api.release(handle);
  }
  Handle handle = nullptr;
};

// Null if torch's allocator does not serve this, or has no room. `strides` gets those of the
// result.
Handle Allocate(const DLTensor& like, int64_t* strides) {
  bool on_cpu = like.device.device_type == kDLCPU;
  size_t dtype = std::find(api.dtypes, std::end(api.dtypes), like.dtype) - api.dtypes;
  if ((!on_cpu && like.device.device_type != api.gpu) || dtype == std::size(api.dtypes) ||
      like.dtype.bits == 0 || impl::BytesOfTensor(like) < 0) {
    return nullptr;
  }
  for (int64_t axis = like.ndim, step = 1; axis-- > 0;) {
    strides[axis] = step;
    step *= std::max<int64_t>(like.shape[axis], 1);
  }
  Handle made = nullptr;
  api.empty(like.ndim, like.shape, strides, dtype, on_cpu ? api.cpu : api.cuda,
            like.device.device_id, &made);
  return made;
}

void EndLoan(DLManagedTensorVersioned* loan) {
  api.release(loan->manager_ctx);
  std::free(loan);
}

// The table's own allocator hides the tensor that it makes, so torch could only borrow it back.
int Lend(DLTensor* like, DLManagedTensorVersioned** made, void* context,
         void (*report)(void*, const char*, const char*)) {
  size_t rank = std::max(like->ndim, 0);
  auto* loan = static_cast<DLManagedTensorVersioned*>(
      std::malloc(sizeof(DLManagedTensorVersioned) + 2 * rank * sizeof(int64_t)));
  auto* numbers = loan != nullptr ? reinterpret_cast<int64_t*>(loan + 1) : nullptr;
  Handle tensor = loan != nullptr && like->ndim >= 0 ? Allocate(*like, numbers + rank) : nullptr;
  if (tensor == nullptr) return std::free(loan), api.own_allocator(like, made, context, report);
  std::copy_n(like->shape, rank, numbers);
  DLTensor described{nullptr, like->device, like->ndim, like->dtype, numbers, numbers + rank, 0};
  api.data(tensor, &described.data);
  *loan = {{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, tensor, EndLoan, 0, described};
  return *made = loan, 0;
}

// Returns the exchange table to use for torch's tensors.
nb::object Adapt(const char* library, nb::object table, nb::dict dtypes, bool is_rocm,
                 uint64_t harmless_keys, uint64_t autocast_keys, nb::dict forward_ad,
                 nb::handle mode_at, nb::handle device_mode) {
  ProcessLock lock;
  if (api.library == nullptr) {
    api.library = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    const DLPackExchangeAPI* own = ExchangeTableOf(table);
    if (own == nullptr || !LinkAll()) return table;
    for (auto [name, dtype] : dtypes) {
      for (const char* prefix : {"aoti_torch_dtype_", "torch_dtype_"}) {
        int32_t number = -1;
        ReadConstant(number, prefix + std::string(nb::cast<std::string_view>(name)));
        if (static_cast<size_t>(number) >= std::size(api.dtypes)) continue;
        api.dtypes[number] = {nb::cast<uint8_t>(dtype[0]), nb::cast<uint8_t>(dtype[1]),
                              nb::cast<uint16_t>(dtype[2])};
      }
    }
    api.gpu = is_rocm ? kDLROCM : kDLCUDA;
    api.harmless_keys = harmless_keys;
    api.autocast_keys = autocast_keys;
    api.forward_ad = forward_ad.release();
    api.level_name = Steal(PyUnicode_InternFromString("_current_level")).release();
    api.mode_at = mode_at.inc_ref();
    api.device_mode = device_mode.inc_ref();
    api.table = *own;
    api.own_allocator = std::exchange(api.table.managed_tensor_allocator, Lend);
    StoreShared(api.status, api.kUnchecked);
  }
  return api.own_allocator != nullptr ? nb::int_(reinterpret_cast<uintptr_t>(&api.table)) : table;
}

__attribute__((noinline)) bool CheckLayout(PyObject* tensor) {
  if (LoadShared(api.status) == api.kAbsent) return false;
  auto address = nb::cast<uintptr_t>(nb::getattr(tensor, "_cdata"));
  bool holds = *static_cast<uintptr_t*>(HandleOf(tensor)) == address;
  StoreShared(api.status, holds ? api.kReady : api.kAbsent);
  return holds;
}

// A default device only completes the arguments of torch's own factories.
bool HasOnlyDeviceModes() {
  int64_t count = api.function_modes();
  if (count == 1 && **api.function_mode(0) == LoadShared(api.known_device_mode)) return true;
  nb::object mode;
  for (int64_t at = 0; at < count; ++at) {
    mode = api.mode_at(at);
    if (!mode.type().is(api.device_mode)) return false;
  }
  Py_XDECREF(__atomic_exchange_n(&api.known_device_mode, mode.release().ptr(), __ATOMIC_ACQ_REL));
  return true;
}

}  // namespace

void* Find(const char* symbol) {
  return api.library != nullptr ? dlsym(api.library, symbol) : nullptr;
}

bool IsReady(PyObject* tensor) {
  return LIKELY(LoadShared(api.status) == api.kReady) || CheckLayout(tensor);
}

nb::object Wrap(Handle tensor) { return Steal(api.wrap(tensor)); }

View* ViewTensor(PyObject* object, int least_rank) {
  if (!IsReady(object)) return nullptr;
  Handle tensor = HandleOf(object);
  int32_t layout, dtype, device, index = 0;
  // The other getters would fail for other layouts and devices, and torch logs that.
  if (UNLIKELY((api.layout(tensor, &layout) | api.dtype(tensor, &dtype) |
                api.device_type(tensor, &device)) != 0 ||
               layout != api.strided || static_cast<size_t>(dtype) >= std::size(api.dtypes) ||
               (device != api.cpu && (device != api.cuda || api.device_index(tensor, &index))))) {
    return nullptr;
  }
  DLTensor found{
      nullptr, {device == api.cpu ? kDLCPU : api.gpu, index}, 0, api.dtypes[dtype], {}, {}, 0};
  int64_t rank, offset, size;
  if (UNLIKELY(found.dtype.bits == 0 || api.rank(tensor, &rank) || rank < least_rank ||
               api.data(tensor, &found.data) || api.sizes(tensor, &found.shape) ||
               api.strides(tensor, &found.strides) || api.offset(tensor, &offset) ||
               api.storage_size(tensor, &size) || api.is_neg(tensor) ||
               (found.dtype.code == kDLComplex && api.is_conj(tensor)))) {
    return nullptr;
  }
  found.ndim = static_cast<int32_t>(rank);
  return LIKELY(FitsStorage(found, offset, size)) ? NewView(object, found, 0, &kHolder) : nullptr;
}

bool IsWatched() {
  // The keys that the thread includes and excludes, as bits that differ from the defaults.
  thread_local const uint64_t* keys = nullptr;
  if (UNLIKELY(keys == nullptr)) keys = static_cast<const uint64_t*>(Find(kLocalKeys));
  const uint64_t included = keys[0], excluded = keys[1];
  if ((included & ~api.harmless_keys) != 0 || (excluded & api.autocast_keys) != 0) return true;
  if (api.has_function_mode() && !HasOnlyDeviceModes()) return true;
  int64_t level = 0;
  nb::object dual = DictItem(api.forward_ad, api.level_name);
  return !dual || !PyLong_CheckExact(dual.ptr()) || !ReadSmallInt(dual.ptr(), &level) || level >= 0;
}

bool NeedsGradient(PyObject* tensor) {
  return api.requires_grad(*static_cast<void**>(HandleOf(tensor))) && api.records();
}

void RaiseVersion(PyObject* tensor) {
  if (!api.is_inference(HandleOf(tensor))) api.bump_version(HandleOf(tensor));
}

nb::object NewTensor(const DLTensor& like, size_t alignment) {
  if (LoadShared(api.status) != api.kReady) return {};
  SmallBuffer<int64_t, 16> strides(like.ndim);
  Owned made{Allocate(like, strides.data())};
  void* data = nullptr;
  if (made.handle == nullptr || (alignment > 1 && api.data(made.handle, &data) != 0)) return {};
  return reinterpret_cast<uintptr_t>(data) % alignment == 0 ? Wrap(made.handle) : nb::object();
}

nb::object Reclaim(TVMFFIObject* tensor, const DLPackExchangeAPI* receiver) {
  const DLManagedTensorVersioned* loan = state.tensors.loan_of(tensor);
  if (receiver != &api.table || loan == nullptr || loan->deleter != EndLoan) return {};
  const DLTensor &whole = loan->dl_tensor, &part = *TVMFFITensorGetDLTensorPtr(tensor);
  int64_t item = part.dtype.bits * part.dtype.lanes / 8, size = impl::BytesOfTensor(whole);
  int64_t bytes = reinterpret_cast<intptr_t>(part.data) + part.byte_offset -
                  reinterpret_cast<intptr_t>(whole.data);
  auto is_negative = [](int64_t stride) { return stride < 0; };
  if (!(part.dtype == whole.dtype) || bytes < 0 || bytes > size || bytes % item != 0 ||
      std::any_of(part.strides, part.strides + part.ndim, is_negative)) {
    return {};
  }
  // An alias, so that whatever Python does to it, C++ keeps its memory.
  Owned alias;
  api.alias(loan->manager_ctx, part.ndim, part.shape, part.strides, bytes / item, &alias.handle);
  return alias.handle != nullptr ? Wrap(alias.handle) : nb::object();
}

// torch's export checks none of this, and holds the tensor, whose storage `tensor.data = other`
// replaces. The questions come first because they may run other code, which could outdate a view.
TVMFFIObject* Import(PyObject* object, const DLPackExchangeAPI* table) {
  nb::handle tensor(object);
  if (tensor.attr("is_neg")().is(Py_True)) ThrowLazy("negated", "resolve_neg");
  if (tensor.attr("is_conj")().is(Py_True)) ThrowLazy("conjugated", "resolve_conj");
  if (tensor.attr("is_meta").is(Py_True)) ThrowNoMemory();
  nb::object storage = tensor.attr("untyped_storage")();
  auto number = [](nb::object answer) { return static_cast<int64_t>(nb::int_(answer)); };
  int64_t offset = number(tensor.attr("storage_offset")()), size = number(storage.attr("nbytes")());
  DLTensor view{};
  if (table != nullptr && table->dltensor_from_py_object_no_sync != nullptr) {
    Check(table->dltensor_from_py_object_no_sync(object, &view) == 0);
  }
  Any exported;
  if (view.strides == nullptr) {
    exported = Own(ImportCapsule(state.hooks.make_capsule(tensor)));
    view = *TVMFFITensorGetDLTensorPtr(exported.raw().v_obj);
  }
  if (!FitsStorage(view, offset, size)) ThrowNoMemory();
  return &NewView(storage.ptr(), view)->header;
}

}  // namespace tvm::ffi::python::torch

namespace tvm::ffi::python {

void BindTorch(nb::module_& module) {
  module.def("_adapt_torch", torch::Adapt, "library"_a, "table"_a, "dtypes"_a, "is_rocm"_a,
             "harmless_keys"_a, "autocast_keys"_a, "forward_ad"_a, "mode_at"_a, "device_mode"_a);
}

}  // namespace tvm::ffi::python
