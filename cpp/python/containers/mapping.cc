// The hot half of Map and Dict. Its operations keep the order that sequence.cc explains.
#include <tvm/ffi/impl/table.h>

#include <optional>

#include "containers/iterator.h"
#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

using impl::kNoPosition;
using impl::Table;

enum class Part { kKeys, kValues, kItems };

struct MappingIterator : Iterator {
  Part part;
  bool watches_keys;
  uint64_t position, remaining;
  // The table as it was at the start.
  const void* data;
  uint64_t size, slots;
};

// `handle` is that of `self`.
HOT Table& TableIn(PyObject* self, TVMFFIObject* handle) {
  if (LIKELY(handle != nullptr &&
             (handle->type_index == kTVMFFIMap || handle->type_index == kTVMFFIDict))) {
    return impl::TableOf(handle);
  }
  ThrowBadHandle(self, kTVMFFIMap);
}

constexpr const char* kAdded = "A value for a `Dict`";

struct WritingDict : Writing {
  explicit WritingDict(PyObject* self) : Writing(self, kTVMFFIDict), table(impl::TableOf(get())) {}
  Table& table;
};

nb::object RaiseKeyError(PyObject* key) {
  // In a tuple of its own, or a key that is a tuple would be taken for the arguments.
  PyErr_SetObject(PyExc_KeyError, Steal(PyTuple_Pack(1, key)).ptr());
  return {};
}

// Whether the key is there. If so, `*found` is its value, retained.
HOT bool Look(PyObject* self, PyObject* key, TVMFFIAny* found) {
  Any native = ToNative(key);
  Loan loan(self);
  ReadLock lock(loan.get());
  Table& table = TableIn(self, loan.get());
  uint64_t at = impl::Find(table, native.raw());
  if (at != kNoPosition) impl::Retain(*found = table.at(at).value);
  return at != kNoPosition;
}

HOT nb::object Pair(impl::TableEntry owned, const DLPackExchangeAPI* exchange) {
  Any native_value = Any::Adopt(owned.value);
  nb::object key = Adopt(owned.key, exchange), value = Adopt(native_value.Detach(), exchange);
  nb::object pair = Steal(PyTuple_New(2));
  PyTuple_SET_ITEM(pair.ptr(), 0, key.release().ptr());
  PyTuple_SET_ITEM(pair.ptr(), 1, value.release().ptr());
  return pair;
}

Py_ssize_t Length(PyObject* self) { return TableIn(self, Reading(self).get()).size; }

nb::object GetItem(PyObject* self, PyObject* key) {
  TVMFFIAny value;
  return Look(self, key, &value) ? Adopt(value, ExchangeOf(self)) : RaiseKeyError(key);
}

bool Contains(PyObject* self, PyObject* key) {
  Any value;
  return Look(self, key, value.slot());
}

nb::object Get(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = Py_None;
  ParseArguments(args, keywords, "O|O:get", {"key", "default"}, &key, &fallback);
  TVMFFIAny value;
  return Look(self, key, &value) ? Adopt(value, ExchangeOf(self)) : nb::borrow(fallback);
}

template <Part kPart>
nb::object Iterate(PyObject* self) {
  nb::object made = NewIterator(state.types.mapping_iterator, self);
  Reading reading(self);
  Table& table = TableIn(self, reading.get());
  auto& iterator = AsIterator<MappingIterator>(made);
  iterator.part = kPart;
  iterator.position = table.begin();
  iterator.remaining = iterator.size = table.size;
  iterator.data = table.data;
  iterator.slots = table.slots;
  if (table.size != 0 && reading.get()->type_index == kTVMFFIDict) {
    impl::Retain(iterator.last_key = table.at(table.back()).key);
    iterator.watches_keys = true;
  }
  return made;
}

nb::object Next(PyObject* self) {
  auto& iterator = AsIterator<MappingIterator>(self);
  if (UNLIKELY(LoadShared(iterator.exhausted))) return {};
  Reading reading(iterator.container);
  Table& table = TableIn(iterator.container, reading.get());
  if (UNLIKELY(table.size != iterator.size)) {
    iterator.size = kNoPosition;  // stays broken, as a dict's iterator does
    Throw(PyExc_RuntimeError, "dictionary changed size during iteration");
  }
  // A new key goes last, so this notices a change that keeps the size.
  bool rekeyed =
      iterator.watches_keys && !impl::SameBits(table.at(table.back()).key, iterator.last_key);
  if (!rekeyed && iterator.position == kNoPosition && iterator.remaining == 0)
    return Exhaust(iterator);
  if (UNLIKELY(rekeyed || table.data != iterator.data || table.slots != iterator.slots ||
               iterator.remaining == 0 || !table.occupied(iterator.position))) {
    Throw(PyExc_RuntimeError, "dictionary keys changed during iteration");
  }
  impl::TableEntry entry = table.at(iterator.position);
  iterator.position = table.next(iterator.position);
  --iterator.remaining;
  const DLPackExchangeAPI* exchange = ExchangeOf(iterator.container);
  if (iterator.part != Part::kItems) {
    return ToPython(iterator.part == Part::kKeys ? entry.key : entry.value, exchange);
  }
  impl::Retain(entry.key);
  impl::Retain(entry.value);
  return Pair(entry, exchange);
}

// Takes a dict, or alternating keys and values in a tuple, whose keys Python need not hash.
Any ConvertMapping(PyObject* parts, int32_t type_index) {
  if (PyDict_CheckExact(parts)) return Converter().ConvertEntries(parts, type_index);
  if (!PyTuple_Check(parts)) Throw(PyExc_TypeError, "Expected a dict or a tuple");
  Converter converter;
  Any made = Own(impl::NewMapping(type_index, PyTuple_GET_SIZE(parts) / 2));
  for (Py_ssize_t i = 0; i + 1 < PyTuple_GET_SIZE(parts); i += 2) {
    Any key, value;
    converter.Convert(PyTuple_GET_ITEM(parts, i), key.slot());
    converter.Convert(PyTuple_GET_ITEM(parts, i + 1), value.slot());
    impl::Store(impl::TableOf(made.raw().v_obj), std::move(key), std::move(value));
  }
  return made;
}

template <int32_t kTypeIndex>
nb::object Fill(PyObject* self, PyObject* entries) {
  SetHandle(self, ConvertMapping(entries, kTypeIndex).Detach().v_obj);
  return nb::none();
}

// The value that was removed, if the key was there.
std::optional<Any> Remove(PyObject* self, PyObject* key) {
  Any native = ToNative(key), old_key;
  WritingDict dict(self);
  uint64_t at = impl::Find(dict.table, native.raw());
  if (at == kNoPosition) return std::nullopt;
  impl::TableEntry entry = impl::Extract(dict.table, at);
  old_key = Any::Adopt(entry.key);
  return std::optional<Any>(std::in_place, Any::Adopt(entry.value));
}

int SetItem(PyObject* self, PyObject* key, PyObject* value) {
  if (value == nullptr) return Remove(self, key) ? 0 : (RaiseKeyError(key), -1);
  Any native_key = ToNative(key), native_value = ToWritable(value, kAdded);
  WritingDict dict(self);
  impl::Store(dict.table, std::move(native_key), std::move(native_value));
  return 0;
}

nb::object Pop(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = nullptr;
  ParseArguments(args, keywords, "O|O:pop", {"key", "default"}, &key, &fallback);
  if (std::optional<Any> value = Remove(self, key)) return Adopt(value->Detach(), ExchangeOf(self));
  return fallback != nullptr ? nb::borrow(fallback) : RaiseKeyError(key);
}

nb::object PopItem(PyObject* self, PyObject*) {
  impl::TableEntry entry;
  {
    WritingDict dict(self);
    if (dict.table.size == 0) Throw(PyExc_KeyError, "popitem(): dictionary is empty");
    entry = impl::Extract(dict.table, dict.table.begin());
  }
  return Pair(entry, ExchangeOf(self));
}

nb::object SetDefault(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = Py_None;
  ParseArguments(args, keywords, "O|O:setdefault", {"key", "default"}, &key, &fallback);
  Any native_key = ToNative(key), given = ToWritable(fallback, kAdded);
  WritingDict dict(self);
  uint64_t at = impl::Find(dict.table, native_key.raw());
  if (at == kNoPosition) impl::Store(dict.table, std::move(native_key), Any(given));
  return ToPython(at == kNoPosition ? given.raw() : dict.table.at(at).value, ExchangeOf(self));
}

// Stores entries, which are given as for Fill, with no other thread coming between two of them.
nb::object Merge(PyObject* self, PyObject* entries) {
  Any added = ConvertMapping(entries, kTVMFFIMap);
  RequireWritable(added, kAdded);
  const Table& source = impl::TableOf(added.raw().v_obj);
  WritingDict dict(self);
  for (uint64_t at = source.begin(); at != kNoPosition; at = source.next(at)) {
    impl::Store(dict.table, impl::Read<Any>(source.at(at).key),
                impl::Read<Any>(source.at(at).value));
  }
  return nb::none();
}

nb::object Clear(PyObject* self, PyObject*) {
  impl::Clear(WritingDict(self).table);
  return nb::none();
}

// `list(view)` asks for the length after it has made the iterator. If that ran bytecode, another
// thread could change the mapping in between.
Py_ssize_t ViewLength(PyObject* view) { return nb::len(nb::getattr(view, "_mapping")); }

template <Part kPart>
nb::object IterateView(PyObject* view) {
  nb::object mapping = nb::getattr(view, "_mapping");
  if (!IsWrapper(mapping)) Throw(PyExc_TypeError, "A view needs a Map or a Dict");
  return Iterate<kPart>(mapping.ptr());
}

template <Part kPart>
void AddViewClass(const char* name) {
  AddClass(name, sizeof(PyObject), Py_TPFLAGS_BASETYPE, nullptr,
           {{Py_sq_length, Guarded<ViewLength>}, {Py_tp_iter, Guarded<IterateView<kPart>>}});
}

constexpr int kKeywords = METH_VARARGS | METH_KEYWORDS;

PyMethodDef mapping_methods[] = {
    {"_fill", Method<Fill<kTVMFFIMap>>(), METH_O, nullptr},
    {"get", Method<Get>(), kKeywords,
     "get($self, key, default=None)\n--\n\nThe value for `key`, or `default` if there is none."},
    {}};
PyMethodDef dict_methods[] = {
    {"_fill", Method<Fill<kTVMFFIDict>>(), METH_O, nullptr},
    {"_merge", Method<Merge>(), METH_O, nullptr},
    {"pop", Method<Pop>(), kKeywords,
     "Remove `key` and return its value, or `default` if one is given and the key is absent."},
    {"popitem", Method<PopItem>(), METH_NOARGS,
     "popitem($self)\n--\n\nRemove and return the oldest entry."},
    {"setdefault", Method<SetDefault>(), kKeywords,
     "setdefault($self, key, default=None)\n--\n\n"
     "The value for `key`, after storing `default` if there is none."},
    {"clear", Method<Clear>(), METH_NOARGS, "clear($self)\n--\n\nRemove all entries."},
    {}};

}  // namespace

void BindMappings(nb::module_&) {
  state.types.mapping_iterator =
      AddIteratorClass("tvm_ffi.core._MappingIterator", sizeof(MappingIterator), Guarded<Next>);
  PyTypeObject* base = AddClass("tvm_ffi.core._MappingBase", sizeof(Container), Py_TPFLAGS_BASETYPE,
                                state.types.container,
                                {{Py_tp_dealloc, DeallocWrapper},
                                 {Py_mp_length, Guarded<Length>},
                                 {Py_sq_length, Guarded<Length>},
                                 {Py_mp_subscript, Guarded<GetItem>},
                                 {Py_sq_contains, Guarded<Contains>},
                                 {Py_tp_iter, Guarded<Iterate<Part::kKeys>>},
                                 {Py_tp_methods, mapping_methods}});
  AddClass("tvm_ffi.core._DictBase", sizeof(Container), Py_TPFLAGS_BASETYPE, base,
           {{Py_tp_dealloc, DeallocWrapper},
            {Py_mp_ass_subscript, Guarded<SetItem>},
            {Py_tp_methods, dict_methods}});
  AddViewClass<Part::kKeys>("tvm_ffi.core._KeysBase");
  AddViewClass<Part::kValues>("tvm_ffi.core._ValuesBase");
  AddViewClass<Part::kItems>("tvm_ffi.core._ItemsBase");
}

}  // namespace tvm::ffi::python
