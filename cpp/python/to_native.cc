#include "to_native.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/impl/table.h>

#include <unordered_map>

#include "bindings.h"
#include "callback.h"
#include "error.h"
#include "globals.h"
#include "hooks.h"
#include "scalars.h"
#include "shape.h"
#include "tensor.h"

namespace tvm::ffi::python {
namespace {

// Shared and cyclic lists are looked for only below this depth, so flat data pays nothing.
constexpr int kShallow = 3;
// A replacement that needs replacing this often in a row is taken to do so for ever.
constexpr int kMostReplacements = 1000;

bool Hold(TVMFFIObject* owned, TVMFFIAny* out) {
  if (owned != nullptr) *out = impl::ObjectValue(owned);
  return owned != nullptr;
}

bool TooDeep(const char* why) {
  PyErr_Format(PyExc_RecursionError, "maximum recursion depth exceeded while converting %s", why);
  return false;
}

bool ShareHandle(PyObject* wrapper, TVMFFIAny* out) {
  Loan loan(wrapper);
  if (loan.get() == nullptr) return RaiseBadHandle(wrapper, kTVMFFIObject), false;
  impl::Retain(loan.get());
  return Hold(loan.get(), out);
}

bool MoveHandle(PyObject* reference, TVMFFIAny* out) {
  Ref wrapper = MovedWrapper(reference);
  if (!wrapper) return false;
  TVMFFIObject* moved = nullptr;
  AsWrapper(wrapper.get())->Exchange(&moved);
  return Hold(moved, out) || ShareHandle(wrapper.get(), out);
}

bool ConvertInt(PyObject* value, TVMFFIAny* out) {
  int overflow;
  int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) {
    *out = impl::MakeValue(kTVMFFIInt, number);
    return true;
  }
  Ref words(Guard([&] {
    nb::handle cls(reinterpret_cast<PyObject*>(&PyLong_Type)), self(value);
    size_t bits = nb::cast<size_t>(cls.attr("bit_length")(self));
    return cls.attr("to_bytes")(self, bits / 64 * 8 + 8, "little", nb::arg("signed") = true)
        .release()
        .ptr();
  }));
  char* data;
  Py_ssize_t size;
  if (!words || PyBytes_AsStringAndSize(words.get(), &data, &size) != 0) return false;
  TVMFFIByteArray span{data, static_cast<size_t>(size)};
  return Succeeded(TVMFFIBigIntFromByteArray(&span, out));
}

bool ConvertDataType(PyObject* value, TVMFFIAny* out) {
  if (value == nullptr) return false;
  if (!PyObject_TypeCheck(value, data_type_type)) {
    return PyErr_Format(PyExc_TypeError, "Expected a DataType, not `%s`", Py_TYPE(value)->tp_name);
  }
  *out = impl::MakeValue(kTVMFFIDataType);
  out->v_dtype = reinterpret_cast<DataTypeObject*>(value)->dtype;
  return true;
}

bool ConvertPointer(PyObject* pointer, TVMFFIAny* out) {
  Ref number(PyObject_GetAttr(pointer, names.value));
  if (!number) return false;
  void* address = number.get() == Py_None ? nullptr : PyLong_AsVoidPtr(number.get());
  if (address == nullptr && PyErr_Occurred()) return false;
  *out = impl::PointerValue(kTVMFFIOpaquePtr, address);
  return true;
}

}  // namespace

// The result for each list, tuple and dict met so far: None while it is still being converted.
struct Converter::Seen {
  struct Entry {
    Ref source;
    Owned result;
  };
  std::unordered_map<PyObject*, Entry> entries;
};

void Converter::Forget() { delete seen_; }

Ref MovedWrapper(PyObject* reference) {
  Ref wrapper(PyObject_GetAttr(reference, names.obj));
  if (!wrapper || IsWrapper(wrapper.get())) return wrapper;
  return Ref(PyErr_Format(PyExc_TypeError, "Only an object can be moved, not `%s`",
                          Py_TYPE(wrapper.get())->tp_name));
}

bool Converter::Convert(PyObject* value, Conversion how, TVMFFIAny* out) {
  const void* detail = conversion_details[how.detail];
  switch (how.kind) {
    case Kind::kFailed:
      return false;
    case Kind::kContainer:
      if (const auto* table = reinterpret_cast<Container*>(value)->exchange) {
        Loan loan(value);
        if (loan.get() != nullptr && !NoteContainer(table, loan.get())) return false;
      }
      [[fallthrough]];
    case Kind::kWrapper:
      return ShareHandle(value, out);
    case Kind::kMoved:
      return MoveHandle(value, out);
    case Kind::kDevice:
      *out = impl::MakeValue(kTVMFFIDevice);
      out->v_device = reinterpret_cast<DeviceObject*>(value)->device;
      return true;
    case Kind::kDataType:
      return ConvertDataType(value, out);
    case Kind::kDType:
      return ConvertDataType(Ref(PyObject_GetAttr(value, names.dtype)).get(), out);
    case Kind::kInt:
      return ConvertInt(value, out);
    case Kind::kFloat:
      *out = impl::MakeValue(kTVMFFIFloat);
      out->v_float64 = PyFloat_AS_DOUBLE(value);
      return true;
    case Kind::kStr:
      return ConvertStr(value, out);
    case Kind::kBytes:
      return CopyText(kTVMFFISmallBytes, kTVMFFIBytes, PyBytes_AS_STRING(value),
                      PyBytes_GET_SIZE(value), out);
    case Kind::kByteArray: {
      Lock lock(value);
      return CopyText(kTVMFFISmallBytes, kTVMFFIBytes, PyByteArray_AS_STRING(value),
                      PyByteArray_GET_SIZE(value), out);
    }
    case Kind::kList:
    case Kind::kTuple:
    case Kind::kDict:
      return ConvertNested(value, how.kind == Kind::kDict, out);
    case Kind::kShape:
      return Hold(NativeShape(value), out);
    case Kind::kPointer:
      return ConvertPointer(value, out);
    case Kind::kException:
      return Hold(ErrorFromException(value), out);
    case Kind::kNumpy:
      if (TVMFFIObject* tensor = nullptr; ImportNumpy(value, &tensor)) return Hold(tensor, out);
      [[fallthrough]];
    case Kind::kDLPack:
      return ConvertDLPack(value, out);
    case Kind::kExchange:
      return NoteTensor(ImportExchanged(value, ExchangeTable(how)), ExchangeTable(how), out);
    case Kind::kTorch:
      return NoteTensor(ImportTorch(value, ExchangeTable(how)), ExchangeTable(how), out);
    case Kind::kCallable:
      return Hold(NewCallback(value, nullptr), out);
    case Kind::kOpaque:
      return Hold(NewOpaque(value), out);
    case Kind::kAdapted:
      return ConvertAdapted(value, static_cast<PyObject*>(const_cast<void*>(detail)), out);
  }
  return false;
}

bool Converter::ConvertNested(PyObject* value, bool is_dict, TVMFFIAny* out) {
  Seen::Entry* entry = nullptr;
  if (depth_ >= kShallow) {
    if (impl::StackIsLow()) return TooDeep("a nested value");
    bool fresh = Guard([&] {
      if (seen_ == nullptr) seen_ = new Seen;
      auto [at, added] = seen_->entries.try_emplace(value);
      entry = &at->second;
      return added;
    });
    if (entry == nullptr) return false;
    if (!fresh) {
      if (!impl::HoldsObject(entry->result.value)) return TooDeep("a value that contains itself");
      impl::Retain(*out = entry->result.value);
      return true;
    }
    entry->source = Ref::Share(value);
  }
  ++depth_;
  bool done =
      is_dict ? ConvertEntries(value, kTVMFFIMap, out) : ConvertItems(value, kTVMFFIArray, out);
  --depth_;
  if (done && entry != nullptr) impl::Retain(entry->result.value = *out);
  return done;
}

bool Converter::ConvertItems(PyObject* items, int32_t type_index, TVMFFIAny* out) {
  Lock lock(items);
  Py_ssize_t size = PySequence_Fast_GET_SIZE(items);
  Owned result;
  if (!Hold(Guard([&] { return impl::NewSequence(type_index, size); }), &result.value))
    return false;
  TVMFFISeqCell& cell = impl::SeqCell(result.value.v_obj);
  TVMFFIAny* slots = impl::Items(cell);
  PyObject** source = PySequence_Fast_ITEMS(items);
  Py_ssize_t i = 0;
  for (; i < size; ++i) {
    if (LIKELY(ConvertPlain(source[i], slots + i))) continue;
    cell.size = i;
    if (!Convert(Ref::Share(source[i]).get(), slots + i)) return false;
    // That may have run Python code, and that code may have changed the list.
    size = std::min(size, PySequence_Fast_GET_SIZE(items));
    source = PySequence_Fast_ITEMS(items);
  }
  cell.size = i;
  *out = result.release();
  return true;
}

bool Converter::ConvertEntries(PyObject* dict, int32_t type_index, TVMFFIAny* out) {
  Lock lock(dict);
  return Guard([&] {
    Py_ssize_t size = PyDict_GET_SIZE(dict), position = 0;
    Owned result;
    Hold(impl::NewMapping(type_index, size), &result.value);
    for (PyObject *key, *value; size-- > 0 && PyDict_Next(dict, &position, &key, &value);) {
      Ref held_key = Ref::Share(key), held_value = Ref::Share(value);
      Any native_key, native_value;
      if (!Convert(key, native_key.slot()) || !Convert(value, native_value.slot())) return false;
      impl::Store(impl::TableOf(result.value.v_obj), std::move(native_key),
                  std::move(native_value));
    }
    *out = result.release();
    return true;
  });
}

bool Converter::ConvertAdapted(PyObject* value, PyObject* adapter, TVMFFIAny* out) {
  if (impl::StackIsLow()) return TooDeep("a nested value");
  Ref current = Ref::Share(value);
  for (int round = 0; round < kMostReplacements; ++round) {
    current = Ref(PyUnicode_Check(adapter) ? PyObject_CallMethodNoArgs(current.get(), adapter)
                                           : PyObject_CallOneArg(adapter, current.get()));
    if (!current) return false;
    if (ConvertPlain(current.get(), out)) return true;
    Conversion how = ConversionOf(Py_TYPE(current.get()));
    if (how.kind != Kind::kAdapted) return Convert(current.get(), how, out);
    adapter = static_cast<PyObject*>(const_cast<void*>(conversion_details[how.detail]));
  }
  return TooDeep("a value that stands for itself");
}

bool Converter::NoteStream(const DLPackExchangeAPI* table, DLDevice where) {
  if (has_stream || where.device_type == kDLCPU || table->current_work_stream == nullptr) {
    return true;
  }
  device = where;
  has_stream = table->current_work_stream(where.device_type, where.device_id, &stream) == 0;
  return has_stream;
}

bool Converter::NoteContainer(const DLPackExchangeAPI* table, TVMFFIObject* container) {
  if (exchange == nullptr) exchange = table;
  return has_stream || Guard([&] {
           static TVMFFIObject* find = RequireGlobal("ffi.ContainerFindFirstNonCPUDevice");
           Lock lock;
           return NoteStream(table,
                             CallNative(find, {impl::ObjectValue(container)}).raw().v_device);
         });
}

bool Converter::NoteTensor(TVMFFIObject* owned, const DLPackExchangeAPI* table, TVMFFIAny* out) {
  Owned tensor;
  if (!Hold(owned, &tensor.value)) return false;
  if (exchange == nullptr) exchange = table;
  if (!NoteStream(table, TVMFFITensorGetDLTensorPtr(tensor.value.v_obj)->device)) return false;
  *out = tensor.release();
  return true;
}

bool Converter::ConvertDLPack(PyObject* value, TVMFFIAny* out) {
  Ref capsule(PyObject_CallOneArg(hooks.make_capsule, value));
  Owned tensor;
  if (!capsule || !Hold(ImportCapsule(capsule.get(), 0, false), &tensor.value)) return false;
  DLDevice where = TVMFFITensorGetDLTensorPtr(tensor.value.v_obj)->device;
  if (!has_stream && where.device_type != kDLCPU) {
    Ref address(PyObject_CallOneArg(hooks.find_stream, value));
    if (!address) return false;
    if (address.get() != Py_None) {
      stream = PyLong_AsVoidPtr(address.get());
      if (stream == nullptr && PyErr_Occurred()) return false;
      device = where;
      has_stream = true;
    }
  }
  *out = tensor.release();
  return true;
}

}  // namespace tvm::ffi::python
