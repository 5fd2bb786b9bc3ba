#include <tvm/ffi/impl/key.h>
#include <tvm/ffi/impl/sequence.h>

#include <algorithm>

#include "containers.h"
#include "error.h"
#include "to_native.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

PyTypeObject* iterator_type;

struct SequenceIterator : Iterator {
  int64_t next;
};

HOT TVMFFISeqCell* CellOf(PyObject* self) {
  TVMFFIObject* handle = AsWrapper(self)->handle();
  if (LIKELY(handle != nullptr &&
             (handle->type_index == kTVMFFIArray || handle->type_index == kTVMFFIList))) {
    return &impl::SeqCell(handle);
  }
  return RaiseBadHandle(self, kTVMFFIArray);
}

// Runs `change` on the List's cell. It may throw.
template <typename Change>
bool ChangeList(PyObject* self, Change change) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIList)) return RaiseBadHandle(self, kTVMFFIList), false;
  Lock lock;
  return Guard([&] { return change(impl::SeqCell(loan.get())); });
}

PyObject* NoneIf(bool done) { return done ? Py_NewRef(Py_None) : nullptr; }

HOT bool ReadIndex(PyObject* index, int64_t* out) {
  if (LIKELY(PyLong_CheckExact(index) && ReadSmallInt(index, out))) return true;
  if (!PyIndex_Check(index)) {
    PyErr_Format(PyExc_TypeError, "indices must be integers or slices, not %s",
                 Py_TYPE(index)->tp_name);
    return false;
  }
  *out = PyNumber_AsSsize_t(index, nullptr);
  return *out != -1 || !PyErr_Occurred();
}

HOT TVMFFIAny* Locate(const TVMFFISeqCell& cell, int64_t index) {
  int64_t at = index < 0 ? index + cell.size : index;
  if (LIKELY(at >= 0 && at < cell.size)) return impl::Items(cell) + at;
  PyErr_Format(PyExc_IndexError, "Index out of range. size: %zd, got index %zd", cell.size, index);
  return nullptr;
}

Py_ssize_t Length(PyObject* self) {
  Lock lock;
  TVMFFISeqCell* cell = CellOf(self);
  return cell != nullptr ? cell->size : -1;
}

PyObject* GetSlice(PyObject* self, PyObject* slice) {
  Py_ssize_t start, stop, step;
  if (PySlice_Unpack(slice, &start, &stop, &step) != 0) return nullptr;
  Owned chosen;
  bool copied = Guard([&] {
    Lock lock;
    TVMFFISeqCell* cell = CellOf(self);
    if (cell == nullptr) return false;
    Py_ssize_t count = PySlice_AdjustIndices(cell->size, &start, &stop, step);
    chosen.value = impl::ObjectValue(impl::NewArray(count));
    for (Py_ssize_t i = 0; i < count; ++i) {
      impl::Retain(impl::Items(*cell)[start + i * step]);
      impl::PushOwned(impl::SeqCell(chosen.value.v_obj), impl::Items(*cell)[start + i * step]);
    }
    return true;
  });
  if (!copied) return nullptr;
  const TVMFFISeqCell& items = impl::SeqCell(chosen.value.v_obj);
  Ref list(PyList_New(0));
  for (int64_t i = 0; list && i < items.size; ++i) {
    Ref item(ToPython(impl::Items(items)[i], ExchangeOf(self)));
    if (!item || PyList_Append(list.get(), item.get()) != 0) return nullptr;
  }
  return list.release();
}

PyObject* GetItem(PyObject* self, PyObject* index) {
  if (UNLIKELY(PySlice_Check(index))) return GetSlice(self, index);
  int64_t at;
  if (UNLIKELY(!ReadIndex(index, &at))) return nullptr;
  Lock lock;
  TVMFFISeqCell* cell = CellOf(self);
  TVMFFIAny* item = cell != nullptr ? Locate(*cell, at) : nullptr;
  return item != nullptr ? ToPython(*item, ExchangeOf(self)) : nullptr;
}

PyObject* Iterate(PyObject* self) {
  if (Length(self) < 0) return nullptr;
  PyObject* made = iterator_type->tp_alloc(iterator_type, 0);
  if (made != nullptr) reinterpret_cast<Iterator*>(made)->container = Py_NewRef(self);
  return made;
}

PyObject* Next(PyObject* self) {
  auto* iterator = reinterpret_cast<SequenceIterator*>(self);
  Lock lock;
  TVMFFISeqCell* cell = iterator->container != nullptr ? CellOf(iterator->container) : nullptr;
  if (UNLIKELY(cell == nullptr)) return nullptr;
  if (LIKELY(iterator->next < cell->size)) {
    return ToPython(impl::Items(*cell)[iterator->next++], ExchangeOf(iterator->container));
  }
  Py_CLEAR(iterator->container);
  return nullptr;
}

PyObject* HasKey(PyObject* self, PyObject* value) {
  Owned wanted;
  if (!wanted.Convert(value)) return nullptr;
  Loan loan(self);
  Lock lock;
  return Guard([&]() -> PyObject* {
    TVMFFISeqCell* cell = CellOf(self);
    if (cell == nullptr) return nullptr;
    for (int64_t i = 0; i < cell->size; ++i) {
      if (impl::KeyEqual(impl::Items(*cell)[i], wanted.value)) Py_RETURN_TRUE;
    }
    Py_RETURN_FALSE;
  });
}

// Converts the items of any iterable.
bool ConvertAll(PyObject* iterable, int32_t type_index, Owned* out) {
  Ref items(PyList_CheckExact(iterable) ? Py_NewRef(iterable) : PySequence_Tuple(iterable));
  return items && Converter().ConvertItems(items.get(), type_index, &out->value);
}

template <int32_t kTypeIndex>
PyObject* Fill(PyObject* self, PyObject* iterable) {
  Owned made;
  return NoneIf(ConvertAll(iterable, kTypeIndex, &made) && SetHandle(self, made.release().v_obj));
}

PyObject* TypeIndexAt(PyObject* self, PyObject* index) {
  int64_t at;
  if (!ReadIndex(index, &at)) return nullptr;
  Lock lock;
  TVMFFISeqCell* cell = CellOf(self);
  TVMFFIAny* item = cell != nullptr ? Locate(*cell, at) : nullptr;
  return item != nullptr ? PyLong_FromLong(item->type_index) : nullptr;
}

// Afterwards `removed` owns the item.
bool Take(TVMFFISeqCell& cell, int64_t index, Owned* removed) {
  TVMFFIAny* item = Locate(cell, index);
  if (item == nullptr) return false;
  removed->value = *item;
  std::copy(item + 1, impl::Items(cell) + cell.size--, item);
  return true;
}

// Swaps the items of an extended slice with those of `others`, or moves them there to delete them.
void SwapStrided(TVMFFISeqCell& cell, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count,
                 TVMFFISeqCell& others, bool remove) {
  TVMFFIAny* items = impl::Items(cell);
  if (!remove) {
    for (Py_ssize_t i = 0; i < count; ++i)
      std::swap(items[start + i * step], impl::Items(others)[i]);
    return;
  }
  if (step < 0) start += (count - 1) * step, step = -step;
  int64_t kept = 0;
  for (int64_t i = 0; i < cell.size; ++i) {
    if (others.size < count && i >= start && (i - start) % step == 0) {
      impl::PushOwned(others, items[i]);
    } else {
      items[kept++] = items[i];
    }
  }
  cell.size = kept;
}

// `values` is null to delete.
bool SetSlice(PyObject* self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step,
              PyObject* values) {
  Owned others;
  if (values != nullptr && !ConvertAll(values, kTVMFFIArray, &others)) return false;
  return ChangeList(self, [&](TVMFFISeqCell& cell) -> bool {
    Py_ssize_t count = PySlice_AdjustIndices(cell.size, &start, &stop, step);
    if (values == nullptr) others.value = impl::ObjectValue(impl::NewArray(step == 1 ? 0 : count));
    TVMFFISeqCell& given = impl::SeqCell(others.value.v_obj);
    if (step == 1) {
      impl::ReserveList(cell, impl::GrownCapacity(cell, given.size - count));
      impl::Splice(cell, start, start + count, impl::Items(given), given.size);
    } else if (values != nullptr && given.size != count) {
      return PyErr_Format(PyExc_ValueError,
                          "attempt to assign sequence of size %zd to extended slice of size %zd",
                          given.size, count);
    } else {
      SwapStrided(cell, start, step, count, given, values == nullptr);
    }
    return true;
  });
}

int SetItem(PyObject* self, PyObject* index, PyObject* value) {
  if (Py_ssize_t start, stop, step; PySlice_Check(index)) {
    if (PySlice_Unpack(index, &start, &stop, &step) != 0) return -1;
    return SetSlice(self, start, stop, step, value) ? 0 : -1;
  }
  int64_t at;
  Owned other;
  if (!ReadIndex(index, &at) || (value != nullptr && !other.Convert(value))) return -1;
  bool done = ChangeList(self, [&](TVMFFISeqCell& cell) {
    if (value == nullptr) return Take(cell, at, &other);
    TVMFFIAny* item = Locate(cell, at);
    if (item != nullptr) std::swap(*item, other.value);
    return item != nullptr;
  });
  return done ? 0 : -1;
}

PyObject* InsertAt(PyObject* self, int64_t index, PyObject* value) {
  Owned added;
  return NoneIf(added.Convert(value) && ChangeList(self, [&](TVMFFISeqCell& cell) {
                  int64_t at =
                      std::clamp<int64_t>(index < 0 ? index + cell.size : index, 0, cell.size);
                  impl::ReserveList(cell, impl::GrownCapacity(cell, 1));
                  *impl::OpenGap(cell, at, 1) = added.release();
                  return true;
                }));
}

PyObject* Append(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  Py_ssize_t named = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
  if (count + named != 1 ||
      (named == 1 && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "value"))) {
    return PyErr_Format(PyExc_TypeError, "append() takes the one argument `value`");
  }
  return InsertAt(self, INT64_MAX, args[0]);
}

PyObject* Insert(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"index", "value", nullptr};
  PyObject *index, *value;
  int64_t at;
  bool parsed = PyArg_ParseTupleAndKeywords(args, keywords, "OO:insert",
                                            const_cast<char**>(parameters), &index, &value);
  return parsed && ReadIndex(index, &at) ? InsertAt(self, at, value) : nullptr;
}

PyObject* Pop(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"index", nullptr};
  PyObject* index = nullptr;
  int64_t at = -1;
  Owned removed;
  bool done = PyArg_ParseTupleAndKeywords(args, keywords, "|O:pop", const_cast<char**>(parameters),
                                          &index) &&
              (index == nullptr || ReadIndex(index, &at)) &&
              ChangeList(self, [&](TVMFFISeqCell& cell) -> bool {
                if (cell.size == 0) return PyErr_Format(PyExc_IndexError, "pop from empty list");
                return Take(cell, at, &removed);
              });
  return done ? Adopt(removed.release(), ExchangeOf(self)) : nullptr;
}

PyObject* Reverse(PyObject* self, PyObject*) {
  return NoneIf(ChangeList(self, [](TVMFFISeqCell& cell) {
    std::reverse(impl::Items(cell), impl::Items(cell) + cell.size);
    return true;
  }));
}

PyMethodDef sequence_methods[] = {{"_fill", Fill<kTVMFFIArray>, METH_O, nullptr},
                                  {"_has_key", HasKey, METH_O, nullptr},
                                  {"_type_index_at", TypeIndexAt, METH_O, nullptr},
                                  {}};
PyMethodDef list_methods[] = {
    {"_fill", Fill<kTVMFFIList>, METH_O, nullptr},
    {"append", AsMethod(Append), METH_FASTCALL | METH_KEYWORDS,
     "append($self, value)\n--\n\nAdd a value at the end."},
    {"insert", AsMethod(Insert), METH_VARARGS | METH_KEYWORDS,
     "insert($self, index, value)\n--\n\nAdd a value before `index`."},
    {"pop", AsMethod(Pop), METH_VARARGS | METH_KEYWORDS,
     "pop($self, index=-1)\n--\n\nRemove the item at `index` and return it."},
    {"reverse", Reverse, METH_NOARGS, "reverse($self)\n--\n\nReverse the items in place."},
    {}};

}  // namespace

bool InitSequences(PyObject* module) {
  iterator_type =
      AddIteratorClass(module, "tvm_ffi.core._SequenceIterator", sizeof(SequenceIterator), Next);
  if (iterator_type == nullptr) return false;
  PyTypeObject* base = AddClass(module, "tvm_ffi.core._SequenceBase", sizeof(Container),
                                Py_TPFLAGS_BASETYPE, container_type,
                                {{Py_tp_dealloc, DeallocWrapper},
                                 {Py_sq_length, Length},
                                 {Py_mp_length, Length},
                                 {Py_mp_subscript, GetItem},
                                 {Py_tp_iter, Iterate},
                                 {Py_tp_methods, sequence_methods}});
  return base != nullptr &&
         AddClass(module, "tvm_ffi.core._ListBase", sizeof(Container), Py_TPFLAGS_BASETYPE, base,
                  {{Py_tp_dealloc, DeallocWrapper},
                   {Py_mp_ass_subscript, SetItem},
                   {Py_tp_methods, list_methods}});
}

}  // namespace tvm::ffi::python
