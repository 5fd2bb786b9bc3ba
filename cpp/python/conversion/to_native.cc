#include "conversion/to_native.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/impl/table.h>

#include <unordered_map>
#include <vector>

#include "conversion/dlpack.h"
#include "conversion/producers.h"
#include "conversion/scalars.h"
#include "conversion/shape.h"
#include "conversion/to_python.h"
#include "wrappers/error.h"
#include "wrappers/globals.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {
namespace {

// Shared and cyclic lists are looked for only below this depth, so flat data pays nothing.
constexpr uint32_t kShallow = 3;
// A replacement that needs replacing this often in a row is taken to do so for ever.
constexpr int kMostReplacements = 1000;

[[noreturn]] void ThrowTooDeep(const char* what) {
  Throw(PyExc_RecursionError, "maximum recursion depth exceeded while converting %s", what);
}

Any MoveHandle(PyObject* reference) {
  nb::object wrapper = MovedWrapper(reference);
  TVMFFIObject* moved = nullptr;
  AsWrapper(wrapper)->Exchange(&moved);
  return moved != nullptr ? Own(moved) : ShareHandle(wrapper);
}

__attribute__((noinline)) void ConvertInt(nb::handle value, TVMFFIAny* out) {
  int overflow;
  int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return void(*out = impl::MakeValue(kTVMFFIInt, number));
  nb::handle cls(&PyLong_Type);  // whose methods a subclass cannot have replaced
  size_t size = nb::cast<size_t>(cls.attr("bit_length")(value)) / 64 * 8 + 8;
  nb::object words = cls.attr("to_bytes")(value, size, "little", "signed"_a = true);
  TVMFFIByteArray span{PyBytes_AS_STRING(words.ptr()), size};
  impl::CheckStatus(TVMFFIBigIntFromByteArray(&span, out));
}

void ConvertDataType(nb::handle value, TVMFFIAny* out) {
  if (!PyObject_TypeCheck(value.ptr(), state.types.data_type)) {
    Throw(PyExc_TypeError, "Expected a DataType, not `%s`", Py_TYPE(value.ptr())->tp_name);
  }
  *out = impl::MakeValue(kTVMFFIDataType);
  out->v_dtype = reinterpret_cast<DataTypeObject*>(value.ptr())->dtype;
}

// An int, or None for null.
void* ReadAddress(nb::handle number) {
  void* address = number.is_none() ? nullptr : PyLong_AsVoidPtr(number.ptr());
  Check(address != nullptr || !PyErr_Occurred());
  return address;
}

// A container comes back as it would from Array or Map, and an opaque object stays wrapped.
nb::object RoundTrip(nb::handle value) {
  TVMFFIAny native = ToNative(value).Detach();
  bool opaque = native.type_index == kTVMFFIOpaquePyObject;
  return opaque ? NewWrapper(state.types.opaque, native.v_obj) : Adopt(native);
}

// Reading the value of a SymInt or its like would tie the graph that is being traced to it.
bool IsTorchSymbol(PyObject* value) {
  return std::string_view(Py_TYPE(value)->tp_name).substr(0, 3) == "Sym" &&
         nb::getattr(nb::handle(value).type(), "__module__", nb::none()).equal(nb::str("torch"));
}

}  // namespace

// The result for each list, tuple and dict met so far: None while it is still being converted.
struct Converter::Seen {
  struct Entry {
    nb::object source;
    Any result;
  };
  std::unordered_map<PyObject*, Entry> entries;
  std::vector<Producer> producers;
  std::vector<Any> held;
};

void Converter::Forget() {
  delete seen_;
  EndViews(borrowed_);
}

void Converter::Hold(Any value) {
  if (!impl::HoldsObject(value.raw())) return;
  if (seen_ == nullptr) seen_ = new Seen;
  seen_->held.push_back(std::move(value));
}

nb::object MovedWrapper(PyObject* reference) {
  nb::object wrapper = nb::getattr(reference, state.names.obj);
  if (IsWrapper(wrapper)) return wrapper;
  Throw(PyExc_TypeError, "Only an object can be moved, not `%s`", Py_TYPE(wrapper.ptr())->tp_name);
}

bool Converter::ConvertAsked(PyObject* value, uint32_t own, TVMFFIAny* out,
                             const TVMFFIAny& tensor) {
  uint32_t families = FamiliesAsked();
  if (families & (own | kAnything | kObject)) return false;
  nb::object other = Asked(families, value, ToPython(tensor));
  if (other) Convert(other.ptr(), out), replaced = true;
  return other.is_valid();
}

void Converter::Convert(PyObject* value, Conversion how, TVMFFIAny* out) {
  if (how.kind == Kind::kAdapted) return ConvertAdapted(value, how.adapter(), out);
  // Such as a proxy of torch.fx.
  if (torch_needs != TorchNeeds::kNotAsked &&
      (how.kind == Kind::kCallable || how.kind == Kind::kOpaque) &&
      (LookUp(Py_TYPE(value), state.names.torch_function) || IsTorchSymbol(value))) {
    torch_needs = TorchNeeds::kOperator;
    return void(*out = {});
  }
  bool is_class = how.kind == Kind::kCallable && PyType_Check(value);
  if (how.kind == Kind::kOpaque || how.kind == Kind::kIndexed || is_class) {
    uint32_t own = is_class ? kFunction : how.kind == Kind::kIndexed ? kClass : kAnything;
    if (ConvertAsked(value, own, out)) return;
    // Unlike the other protocols, this one is often an attribute of the instance.
    if (how.kind == Kind::kOpaque && FamiliesAsked() & kTensor &&
        nb::hasattr(value, "__cuda_array_interface__")) {
      how.kind = Kind::kDLPack;
    }
  }
  const DLPackExchangeAPI* earlier = exchange;
  ConvertAsItIs(value, how, out);
  if (LIKELY(out->type_index != kTVMFFITensor || !IsScalarTensor(out->v_obj))) return;
  Any tensor = Any::Adopt(std::exchange(*out, {}));
  if (!ConvertAsked(value, kTensor, out, tensor.raw())) {
    *out = tensor.Detach();
  } else {
    exchange = earlier;
  }
}

HOT void Converter::ConvertAsItIs(PyObject* value, Conversion how, TVMFFIAny* out) {
  auto give = [out](Any native) { *out = native.Detach(); };
  if (View* view = Borrow(value, how, 0)) {
    ++view->header.combined_ref_count;  // no other thread knows it yet
    return void(*out = impl::PointerValue(kTVMFFITensor, view));
  }
  switch (how.kind) {
    case Kind::kWrapper:
    case Kind::kIndexed:
      return give(ShareHandle(value));
    case Kind::kContainer:
      return give(ConvertContainer(value));
    case Kind::kMoved:
      return give(MoveHandle(value));
    case Kind::kDevice:
      *out = impl::MakeValue(kTVMFFIDevice);
      out->v_device = reinterpret_cast<DeviceObject*>(value)->device;
      return;
    case Kind::kDataType:
      return ConvertDataType(value, out);
    case Kind::kDType:
      return ConvertDataType(nb::getattr(value, state.names.dtype), out);
    case Kind::kInt:
      return ConvertInt(value, out);
    case Kind::kFloat:
      *out = impl::MakeValue(kTVMFFIFloat);
      out->v_float64 = PyFloat_AS_DOUBLE(value);
      return;
    case Kind::kStr:
      return ConvertStr(value, out);
    case Kind::kBytes:
      return CopyText(kTVMFFISmallBytes, kTVMFFIBytes, PyBytes_AS_STRING(value),
                      PyBytes_GET_SIZE(value), out);
    case Kind::kByteArray: {
      nb::ft_object_guard lock(value);
      return CopyText(kTVMFFISmallBytes, kTVMFFIBytes, PyByteArray_AS_STRING(value),
                      PyByteArray_GET_SIZE(value), out);
    }
    case Kind::kList:
    case Kind::kTuple:
    case Kind::kDict:
      return give(ConvertNested(value, how.kind == Kind::kDict));
    case Kind::kShape:
      return give(NativeShape(value));
    case Kind::kPointer:
      *out =
          impl::PointerValue(kTVMFFIOpaquePtr, ReadAddress(nb::getattr(value, state.names.value)));
      return;
    case Kind::kException:
      return give(Own(ErrorFromException(value)));
    case Kind::kNumpy:
      if (TVMFFIObject* tensor = ImportNumpy(value)) return give(Own(tensor));
      [[fallthrough]];
    case Kind::kCupy:
    case Kind::kDLPack:
    case Kind::kImmutable:
      if (how.kind == Kind::kCupy && in_call) return give(ConvertCupy(value, how.adapter()));
      has_immutable |= how.kind == Kind::kImmutable;
      return give(NoteProducer(ImportCapsule(CapsuleOf(value)), value));
    case Kind::kExchange:
      return give(NoteTensor(ImportExchanged(value, how.exchange_table()), how.exchange_table()));
    case Kind::kTorch:
    case Kind::kTorchSubclass:
    case Kind::kOldTorch:
      return give(ConvertTorch(value, how.exchange_table()));
    case Kind::kCallable:
      return give(Own(NewCallback(value, nullptr)));
    case Kind::kAdapted:
    case Kind::kOpaque:
    case Kind::kUnknown:
      return give(Own(NewOpaque(value)));
  }
}

Any Converter::ConvertNested(PyObject* value, bool is_dict) {
  // Shared lists can stand for far more items than they hold.
  if (depth_ > 0) Check(PyErr_CheckSignals() == 0);
  Seen::Entry* entry = nullptr;
  if (depth_ >= kShallow) {
    if (impl::StackIsLow()) ThrowTooDeep("a nested value");
    if (seen_ == nullptr) seen_ = new Seen;
    entry = &seen_->entries[value];
    if (impl::HoldsObject(entry->result.raw())) return entry->result;
    if (entry->source) ThrowTooDeep("a value that contains itself");
    entry->source = nb::borrow(value);
  }
  ++depth_;
  Any result = is_dict ? ConvertEntries(value, kTVMFFIMap) : ConvertItems(value, kTVMFFIArray);
  --depth_;
  if (entry != nullptr) entry->result = result;
  return result;
}

Any Converter::ConvertItems(PyObject* items, int32_t type_index) {
  nb::ft_object_guard lock(items);
  Py_ssize_t size = PySequence_Fast_GET_SIZE(items);
  Any result = Own(impl::NewSequence(type_index, size));
  TVMFFISeqCell& cell = impl::SeqCell(result.raw().v_obj);
  TVMFFIAny* slots = impl::Items(cell);
  PyObject** source = PySequence_Fast_ITEMS(items);
  Py_ssize_t i = 0;
  for (; i < size; ++i) {
    if (LIKELY(ConvertPlain(source[i], slots + i))) continue;
    cell.size = i;
    ConvertAt(i, nb::borrow(source[i]).ptr(), slots + i);
    // That may have run Python code, and that code may have changed the list.
    size = std::min(size, PySequence_Fast_GET_SIZE(items));
    source = PySequence_Fast_ITEMS(items);
  }
  cell.size = i;
  return result;
}

Any Converter::ConvertEntries(PyObject* dict, int32_t type_index) {
  nb::ft_object_guard lock(dict);
  Py_ssize_t size = PyDict_GET_SIZE(dict), position = 0;
  Any result = Own(impl::NewMapping(type_index, size));
  Step step = 0;
  for (PyObject *key, *value; size-- > 0 && PyDict_Next(dict, &position, &key, &value);) {
    nb::object held_key = nb::borrow(key), held_value = nb::borrow(value);
    Any native_key, native_value;
    ConvertAt(--step, key, native_key.slot());
    ConvertAt(--step, value, native_value.slot());
    impl::Store(impl::TableOf(result.raw().v_obj), std::move(native_key), std::move(native_value));
  }
  return result;
}

void Converter::ConvertAdapted(PyObject* value, PyObject* adapter, TVMFFIAny* out) {
  if (impl::StackIsLow()) ThrowTooDeep("a nested value");
  nb::object current = nb::borrow(value);
  for (int round = 0; round < kMostReplacements; ++round) {
    current = Steal(PyUnicode_Check(adapter) ? PyObject_CallMethodNoArgs(current.ptr(), adapter)
                                             : PyObject_CallOneArg(adapter, current.ptr()));
    if (ConvertPlain(current.ptr(), out)) return;
    Conversion how = ConversionOf(Py_TYPE(current.ptr()));
    if (how.kind == Kind::kWrapper) {
      Any shared = ShareHandle(current);
      if (!IsScalarTensor(shared.raw().v_obj)) return void(*out = shared.Detach());
    }
    if (how.kind != Kind::kAdapted) return Convert(current.ptr(), how, out);
    adapter = how.adapter();
  }
  ThrowTooDeep("a value that stands for itself");
}

void Converter::NoteStream(const DLPackExchangeAPI* table, DLDevice where) {
  if (where.device_type == kDLCPU || table->current_work_stream == nullptr) return;
  void* current = nullptr;
  Check(table->current_work_stream(where.device_type, where.device_id, &current) == 0);
  UseStream(where, current);
}

void Converter::UseStream(DLDevice where, void* chosen) {
  device = where;
  stream = chosen;
  has_stream = true;
}

void Converter::SettleStream() {
  const std::vector<Producer>& producers = seen_->producers;
  for (auto each = producers.begin(); each != producers.end() && !has_stream; ++each) {
    if (std::optional<void*> chosen = ChosenStream(each->device)) {
      return OrderBefore(producers, each->device, *chosen);
    }
    if (each->own) UseStream(each->device, *each->own);
  }
  if (has_stream) OrderBefore(producers, device, stream);
}

void Converter::ReleaseStream() {
  if (has_stream) OrderAfter(seen_->producers, device, stream);
}

nb::object Converter::CapsuleOf(nb::handle producer) const {
  if (has_stream) return CapsuleFor(producer, device, stream);
  return state.hooks.make_capsule(producer, nb::none(),
                                  in_call ? nb::none() : nb::object(nb::int_(0)));
}

// Its work is ordered later, and only if the call runs on another stream.
Any Converter::ConvertCupy(PyObject* array, nb::handle current_stream) {
  PyObject* args[] = {array, state.names.no_stream.ptr()};
  Any tensor = Own(ImportCapsule(Steal(
      PyObject_VectorcallMethod(state.names.dlpack.ptr(), args, 1, state.names.stream.ptr()))));
  DLDevice where = TVMFFITensorGetDLTensorPtr(tensor.raw().v_obj)->device;
  if (seen_ == nullptr) seen_ = new Seen;
  std::vector<Producer>& all = seen_->producers;
  bool is_known = !all.empty() && all.back().own &&
                  Py_IS_TYPE(all.back().tensor.ptr(), Py_TYPE(array)) &&
                  all.back().device.device_id == where.device_id;
  void* own = is_known ? *all.back().own
                       : ReadAddress(nb::getattr(current_stream(where.device_id), state.names.ptr));
  all.reserve(8);
  all.push_back({nb::borrow(array), where, own, own});
  return tensor;
}

// Its tensors may have come from a library with an exchange table.
Any Converter::ConvertContainer(PyObject* wrapper) {
  Any container = ShareHandle(wrapper);
  const DLPackExchangeAPI* table = ExchangeOf(wrapper);
  if (exchange == nullptr) exchange = table;
  if (table != nullptr && !has_stream) {
    static auto* find = RequireGlobal("ffi.ContainerFindFirstNonCPUDevice").Detach().v_obj;
    ProcessLock lock;
    NoteStream(table, CallNative(find, {container.raw()}).raw().v_device);
  }
  return container;
}

Any Converter::ConvertTorch(PyObject* tensor, const DLPackExchangeAPI* table) {
  if (torch_needs < TorchNeeds::kOperator) {
    auto needs = nb::cast<int>(state.hooks.torch_needs(nb::handle(tensor)));
    torch_needs = std::max(torch_needs, static_cast<TorchNeeds>(needs));
  }
  if (torch_needs == TorchNeeds::kOperator) return {};
  TVMFFIObject* owned = torch::Import(tensor, table);
  return table != nullptr ? NoteTensor(owned, table) : NoteProducer(owned, tensor);
}

Any Converter::NoteTensor(TVMFFIObject* owned, const DLPackExchangeAPI* table) {
  Any tensor = Own(owned);
  NoteLibrary(table, TVMFFITensorGetDLTensorPtr(owned)->device);
  return tensor;
}

Any Converter::NoteProducer(TVMFFIObject* owned, PyObject* producer) {
  Any tensor = Own(owned);
  DLDevice where = TVMFFITensorGetDLTensorPtr(owned)->device;
  if (where.device_type == kDLCPU) return tensor;
  nb::object found = state.hooks.find_stream(nb::handle(producer));
  std::optional<void*> own;
  if (!found.is_none()) own = ReadAddress(nb::object(found[0]));
  if (own && nb::cast<bool>(found[1])) {
    if (!has_stream) UseStream(where, *own);
  } else {
    if (seen_ == nullptr) seen_ = new Seen;
    void* ordered = has_stream ? stream : ChosenStream(where).value_or(own.value_or(nullptr));
    seen_->producers.push_back({nb::borrow(producer), where, own, ordered});
  }
  return tensor;
}

void BindConversion(nb::module_& module) { module.def("_round_trip", RoundTrip, "value"_a.none()); }

}  // namespace tvm::ffi::python
