#include <tvm/ffi/impl/table.h>

#include "containers.h"
#include "error.h"
#include "to_native.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

using impl::kNoPosition;
using impl::Table;

PyTypeObject* iterator_type;

enum class Part { kKeys, kValues, kItems };

struct MappingIterator : Iterator {
  Part part;
  uint64_t position, remaining;
  // The table as it was at the start.
  const void* data;
  uint64_t size, slots;
};

HOT Table* TableIn(PyObject* self) {
  TVMFFIObject* handle = AsWrapper(self)->handle();
  if (LIKELY(handle != nullptr &&
             (handle->type_index == kTVMFFIMap || handle->type_index == kTVMFFIDict))) {
    return &impl::TableOf(handle);
  }
  return RaiseBadHandle(self, kTVMFFIMap);
}

// Runs `change` on the Dict's table. It may throw.
template <typename Change>
bool ChangeDict(PyObject* self, Change change) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIDict)) return RaiseBadHandle(self, kTVMFFIDict), false;
  Lock lock;
  return Guard([&] { return change(impl::TableOf(loan.get())); });
}

std::nullptr_t RaiseKeyError(PyObject* key) {
  // In a tuple of its own, or a key that is a tuple would be taken for the arguments.
  if (Ref args{PyTuple_Pack(1, key)}) PyErr_SetObject(PyExc_KeyError, args.get());
  return nullptr;
}

// Returns 1 if the key is there, with the value retained in `*found`; 0 if not; -1 on failure.
HOT int Look(PyObject* self, PyObject* key, TVMFFIAny* found) {
  Owned native;
  if (UNLIKELY(!native.Convert(key))) return -1;
  Loan loan(self);
  Lock lock;
  Table* table = TableIn(self);
  uint64_t at = kNoPosition;
  if (table == nullptr || !Guard([&] { return at = impl::Find(*table, native.value), true; })) {
    return -1;
  }
  if (at != kNoPosition) impl::Retain(*found = table->at(at).value);
  return at != kNoPosition;
}

PyObject* Pair(impl::TableEntry owned, const DLPackExchangeAPI* exchange) {
  Ref key(Adopt(owned.key, exchange));
  if (UNLIKELY(!key)) return impl::Release(owned.value), nullptr;
  Ref value(Adopt(owned.value, exchange));
  PyObject* pair = value ? PyTuple_New(2) : nullptr;
  if (UNLIKELY(pair == nullptr)) return nullptr;
  PyTuple_SET_ITEM(pair, 0, key.release());
  PyTuple_SET_ITEM(pair, 1, value.release());
  return pair;
}

Py_ssize_t Length(PyObject* self) {
  Lock lock;
  Table* table = TableIn(self);
  return table != nullptr ? static_cast<Py_ssize_t>(table->size) : -1;
}

PyObject* GetItem(PyObject* self, PyObject* key) {
  TVMFFIAny value;
  int found = Look(self, key, &value);
  return found == 1 ? Adopt(value, ExchangeOf(self)) : found == 0 ? RaiseKeyError(key) : nullptr;
}

int Contains(PyObject* self, PyObject* key) {
  Owned value;
  return Look(self, key, &value.value);
}

// Reads `(key, default=None)`.
bool ParseKeyAndDefault(PyObject* args, PyObject* keywords, PyObject** key, PyObject** fallback) {
  const char* parameters[] = {"key", "default", nullptr};
  return PyArg_ParseTupleAndKeywords(args, keywords, "O|O", const_cast<char**>(parameters), key,
                                     fallback);
}

PyObject* Get(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = Py_None;
  TVMFFIAny value;
  int found = ParseKeyAndDefault(args, keywords, &key, &fallback) ? Look(self, key, &value) : -1;
  return found == 1 ? Adopt(value, ExchangeOf(self)) : found == 0 ? Py_NewRef(fallback) : nullptr;
}

template <Part kPart>
PyObject* Iterate(PyObject* self, PyObject* = nullptr) {
  Ref made(iterator_type->tp_alloc(iterator_type, 0));
  Lock lock;
  Table* table = made ? TableIn(self) : nullptr;
  if (table == nullptr) return nullptr;
  auto* iterator = reinterpret_cast<MappingIterator*>(made.get());
  iterator->container = Py_NewRef(self);
  iterator->part = kPart;
  iterator->position = table->begin();
  iterator->remaining = iterator->size = table->size;
  iterator->data = table->data;
  iterator->slots = table->slots;
  return made.release();
}

PyObject* IterateKeys(PyObject* self) { return Iterate<Part::kKeys>(self); }

PyObject* Next(PyObject* self) {
  auto* iterator = reinterpret_cast<MappingIterator*>(self);
  Lock lock;
  Table* table = iterator->container != nullptr ? TableIn(iterator->container) : nullptr;
  if (UNLIKELY(table == nullptr)) return nullptr;
  if (UNLIKELY(table->size != iterator->size)) {
    iterator->size = kNoPosition;  // stays broken, as a dict's iterator does
    return PyErr_Format(PyExc_RuntimeError, "dictionary changed size during iteration");
  }
  if (iterator->position == kNoPosition && iterator->remaining == 0) {
    Py_CLEAR(iterator->container);
    return nullptr;
  }
  if (UNLIKELY(table->data != iterator->data || table->slots != iterator->slots ||
               iterator->remaining == 0 || !table->occupied(iterator->position))) {
    return PyErr_Format(PyExc_RuntimeError, "dictionary keys changed during iteration");
  }
  impl::TableEntry entry = table->at(iterator->position);
  iterator->position = table->next(iterator->position);
  --iterator->remaining;
  const DLPackExchangeAPI* exchange = ExchangeOf(iterator->container);
  if (iterator->part != Part::kItems) {
    return ToPython(iterator->part == Part::kKeys ? entry.key : entry.value, exchange);
  }
  impl::Retain(entry.key);
  impl::Retain(entry.value);
  return Pair(entry, exchange);
}

bool ConvertPairs(PyObject* parts, int32_t type_index, Owned* made) {
  if (!PyTuple_Check(parts)) return PyErr_Format(PyExc_TypeError, "Expected a dict or a tuple");
  Converter converter;
  made->value = impl::ObjectValue(impl::NewMapping(type_index, PyTuple_GET_SIZE(parts) / 2));
  for (Py_ssize_t i = 0; i + 1 < PyTuple_GET_SIZE(parts); i += 2) {
    Any key, value;
    if (!converter.Convert(PyTuple_GET_ITEM(parts, i), key.slot()) ||
        !converter.Convert(PyTuple_GET_ITEM(parts, i + 1), value.slot())) {
      return false;
    }
    impl::Store(impl::TableOf(made->value.v_obj), std::move(key), std::move(value));
  }
  return true;
}

// Takes a dict, or alternating keys and values in a tuple, whose keys Python need not hash.
template <int32_t kTypeIndex>
PyObject* Fill(PyObject* self, PyObject* entries) {
  Owned made;
  bool done = PyDict_CheckExact(entries)
                  ? Converter().ConvertEntries(entries, kTypeIndex, &made.value)
                  : Guard([&] { return ConvertPairs(entries, kTypeIndex, &made); });
  return done && SetHandle(self, made.release().v_obj) ? Py_NewRef(Py_None) : nullptr;
}

// Afterwards `value` owns what was removed. Returns as Look does.
int Remove(PyObject* self, PyObject* key, Owned* value) {
  Owned native, old_key;
  bool found = false;
  bool done = native.Convert(key) && ChangeDict(self, [&](Table& table) {
                uint64_t at = impl::Find(table, native.value);
                if ((found = at != kNoPosition)) {
                  impl::TableEntry entry = impl::Extract(table, at);
                  old_key.value = entry.key;
                  value->value = entry.value;
                }
                return true;
              });
  return done ? found : -1;
}

int SetItem(PyObject* self, PyObject* key, PyObject* value) {
  Owned native_key, native_value;
  if (value == nullptr) {
    int found = Remove(self, key, &native_value);
    if (found == 0) RaiseKeyError(key);
    return found == 1 ? 0 : -1;
  }
  bool done =
      native_key.Convert(key) && native_value.Convert(value) && ChangeDict(self, [&](Table& table) {
        impl::Store(table, Any::Adopt(native_key.release()), Any::Adopt(native_value.release()));
        return true;
      });
  return done ? 0 : -1;
}

PyObject* Pop(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = nullptr;
  Owned value;
  int found = ParseKeyAndDefault(args, keywords, &key, &fallback) ? Remove(self, key, &value) : -1;
  if (found != 0) return found == 1 ? Adopt(value.release(), ExchangeOf(self)) : nullptr;
  return fallback != nullptr ? Py_NewRef(fallback) : RaiseKeyError(key);
}

PyObject* PopItem(PyObject* self, PyObject*) {
  impl::TableEntry entry;
  bool done = ChangeDict(self, [&](Table& table) -> bool {
    if (table.size == 0) return PyErr_Format(PyExc_KeyError, "popitem(): dictionary is empty");
    entry = impl::Extract(table, table.begin());
    return true;
  });
  return done ? Pair(entry, ExchangeOf(self)) : nullptr;
}

PyObject* SetDefault(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *key, *fallback = Py_None;
  Owned native_key, given, found;
  bool done = ParseKeyAndDefault(args, keywords, &key, &fallback) && native_key.Convert(key) &&
              given.Convert(fallback) && ChangeDict(self, [&](Table& table) {
                uint64_t at = impl::Find(table, native_key.value);
                impl::Retain(found.value = at != kNoPosition ? table.at(at).value : given.value);
                if (at == kNoPosition) {
                  impl::Store(table, Any::Adopt(native_key.release()), Any::Adopt(given.release()));
                }
                return true;
              });
  return done ? Adopt(found.release(), ExchangeOf(self)) : nullptr;
}

PyObject* Clear(PyObject* self, PyObject*) {
  bool done = ChangeDict(self, [](Table& table) { return impl::Clear(table), true; });
  return done ? Py_NewRef(Py_None) : nullptr;
}

constexpr int kKeywords = METH_VARARGS | METH_KEYWORDS;

PyMethodDef mapping_methods[] = {
    {"_fill", Fill<kTVMFFIMap>, METH_O, nullptr},
    {"_iterate_values", Iterate<Part::kValues>, METH_NOARGS, nullptr},
    {"_iterate_items", Iterate<Part::kItems>, METH_NOARGS, nullptr},
    {"get", AsMethod(Get), kKeywords,
     "get($self, key, default=None)\n--\n\nThe value for `key`, or `default` if there is none."},
    {}};
PyMethodDef dict_methods[] = {
    {"_fill", Fill<kTVMFFIDict>, METH_O, nullptr},
    {"pop", AsMethod(Pop), kKeywords,
     "Remove `key` and return its value, or `default` if one is given and the key is absent."},
    {"popitem", PopItem, METH_NOARGS, "popitem($self)\n--\n\nRemove and return the oldest entry."},
    {"setdefault", AsMethod(SetDefault), kKeywords,
     "setdefault($self, key, default=None)\n--\n\n"
     "The value for `key`, after storing `default` if there is none."},
    {"clear", Clear, METH_NOARGS, "clear($self)\n--\n\nRemove all entries."},
    {}};

}  // namespace

bool InitMappings(PyObject* module) {
  iterator_type =
      AddIteratorClass(module, "tvm_ffi.core._MappingIterator", sizeof(MappingIterator), Next);
  if (iterator_type == nullptr) return false;
  PyTypeObject* base = AddClass(module, "tvm_ffi.core._MappingBase", sizeof(Container),
                                Py_TPFLAGS_BASETYPE, container_type,
                                {{Py_tp_dealloc, DeallocWrapper},
                                 {Py_mp_length, Length},
                                 {Py_sq_length, Length},
                                 {Py_mp_subscript, GetItem},
                                 {Py_sq_contains, Contains},
                                 {Py_tp_iter, IterateKeys},
                                 {Py_tp_methods, mapping_methods}});
  return base != nullptr &&
         AddClass(module, "tvm_ffi.core._DictBase", sizeof(Container), Py_TPFLAGS_BASETYPE, base,
                  {{Py_tp_dealloc, DeallocWrapper},
                   {Py_mp_ass_subscript, SetItem},
                   {Py_tp_methods, dict_methods}});
}

}  // namespace tvm::ffi::python
