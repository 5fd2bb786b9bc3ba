// The hot half of Array and List; `container.py` has the rest.
//
// Any conversion or release can run Python code that changes the container. So an operation
// converts its arguments first, reads the layout afterwards, and releases what it removed last.
#include <tvm/ffi/impl/sequence.h>

#include <algorithm>

#include "containers/iterator.h"
#include "containers/wanted.h"
#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

struct SequenceIterator : Iterator {
  int64_t next, step;
};

// `handle` is that of `self`.
HOT TVMFFISeqCell& CellOf(PyObject* self, TVMFFIObject* handle) {
  if (LIKELY(handle != nullptr &&
             (handle->type_index == kTVMFFIArray || handle->type_index == kTVMFFIList))) {
    return impl::SeqCell(handle);
  }
  ThrowBadHandle(self, kTVMFFIArray);
}

constexpr const char* kAdded = "A value for a `List`";

struct WritingList : Writing {
  explicit WritingList(PyObject* self) : Writing(self, kTVMFFIList), cell(impl::SeqCell(get())) {}
  TVMFFISeqCell& cell;
};

HOT int64_t ReadIndex(PyObject* index) {
  int64_t number;
  if (LIKELY(PyLong_CheckExact(index) && ReadSmallInt(index, &number))) return number;
  if (!PyIndex_Check(index)) {
    Throw(PyExc_TypeError, "indices must be integers or slices, not %s", Py_TYPE(index)->tp_name);
  }
  number = PyNumber_AsSsize_t(index, nullptr);
  Check(number != -1 || !PyErr_Occurred());
  return number;
}

HOT TVMFFIAny& Locate(const TVMFFISeqCell& cell, int64_t index) {
  int64_t at = index < 0 ? index + cell.size : index;
  if (LIKELY(at >= 0 && at < cell.size)) return impl::Items(cell)[at];
  Throw(PyExc_IndexError, "Index out of range. size: %zd, got index %zd", cell.size, index);
}

struct Slice {
  Slice() = default;
  explicit Slice(PyObject* slice) { Check(PySlice_Unpack(slice, &start, &stop, &step) == 0); }
  // Gives the number of items.
  Py_ssize_t Fit(int64_t size) { return PySlice_AdjustIndices(size, &start, &stop, step); }
  Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, step = 1;
};

Py_ssize_t Length(PyObject* self) { return CellOf(self, Reading(self).get()).size; }

Any CopySlice(PyObject* self, Slice slice) {
  Reading reading(self);
  TVMFFISeqCell& cell = CellOf(self, reading.get());
  Py_ssize_t count = slice.Fit(cell.size);
  Any chosen = Own(impl::NewArray(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    const TVMFFIAny& item = impl::Items(cell)[slice.start + i * slice.step];
    impl::Retain(item);
    impl::PushOwned(impl::SeqCell(chosen.raw().v_obj), item);
  }
  return chosen;
}

__attribute__((noinline)) nb::object GetSlice(PyObject* self, PyObject* slice) {
  Any chosen = CopySlice(self, Slice(slice));
  const TVMFFISeqCell& cell = impl::SeqCell(chosen.raw().v_obj);
  nb::object list = Steal(PyList_New(0));
  for (int64_t i = 0; i < cell.size; ++i) {
    Check(PyList_Append(list.ptr(), ToPython(impl::Items(cell)[i], ExchangeOf(self)).ptr()) == 0);
  }
  return list;
}

nb::object GetItem(PyObject* self, PyObject* index) {
  if (UNLIKELY(PySlice_Check(index))) return GetSlice(self, index);
  int64_t at = ReadIndex(index);
  Reading reading(self);
  return ToPython(Locate(CellOf(self, reading.get()), at), ExchangeOf(self));
}

nb::object IterateBy(PyObject* self, int64_t step) {
  nb::object made = NewIterator(state.types.sequence_iterator, self);
  int64_t size = Length(self);
  AsIterator<SequenceIterator>(made).next = step > 0 ? 0 : size - 1;
  AsIterator<SequenceIterator>(made).step = step;
  return made;
}

nb::object Iterate(PyObject* self) { return IterateBy(self, 1); }

nb::object Reversed(PyObject* self, PyObject*) { return IterateBy(self, -1); }

nb::object Next(PyObject* self) {
  auto& iterator = AsIterator<SequenceIterator>(self);
  if (UNLIKELY(LoadShared(iterator.exhausted))) return {};
  Reading reading(iterator.container);
  TVMFFISeqCell& cell = CellOf(iterator.container, reading.get());
  uint64_t at = iterator.next;
  if (UNLIKELY(at >= static_cast<uint64_t>(cell.size))) return Exhaust(iterator);
  iterator.next += iterator.step;
  return ToPython(impl::Items(cell)[at], ExchangeOf(iterator.container));
}

// The arguments of a search are those of a Wanted, and for Find the slice to search.
Wanted WantedIn(PyObject* args, PyObject** part = nullptr) {
  PyObject *value, *matches;
  int asks_objects = true;
  Check(PyArg_ParseTuple(args, part != nullptr ? "OOO!|p" : "OO", &value, &matches, &PySlice_Type,
                         part, &asks_objects));
  return {value, matches, asks_objects != 0};
}

// The position of the first item that `test` accepts, or -1. The test may change the sequence.
template <typename Test>
int64_t Search(PyObject* self, Test test, Slice part = {}) {
  Loan loan(self);
  ReadLock lock(loan.get());
  TVMFFISeqCell& cell = CellOf(self, loan.get());
  part.Fit(cell.size);
  for (int64_t at = part.start; at < std::min<int64_t>(part.stop, cell.size); ++at) {
    if (test(impl::Items(cell)[at])) return at;
  }
  return -1;
}

nb::object Find(PyObject* self, PyObject* args) {
  PyObject* part;
  Wanted wanted = WantedIn(args, &part);
  auto equals = [&](TVMFFIAny item) { return wanted.Equals(item, ExchangeOf(self)); };
  return nb::int_(Search(self, equals, Slice(part)));
}

nb::object Count(PyObject* self, PyObject* args) {
  Wanted wanted = WantedIn(args);
  int64_t count = 0;
  Search(self, [&](TVMFFIAny item) {
    count += wanted.Equals(item, ExchangeOf(self));
    return false;
  });
  return nb::int_(count);
}

// Converts the items of any iterable.
Any ConvertAll(PyObject* iterable, int32_t type_index) {
  nb::object items =
      PyList_CheckExact(iterable) ? nb::borrow(iterable) : Steal(PySequence_Tuple(iterable));
  return Converter().ConvertItems(items.ptr(), type_index);
}

template <int32_t kTypeIndex>
nb::object Fill(PyObject* self, PyObject* iterable) {
  SetHandle(self, ConvertAll(iterable, kTypeIndex).Detach().v_obj);
  return nb::none();
}

Any Take(TVMFFISeqCell& cell, int64_t index) {
  TVMFFIAny* item = &Locate(cell, index);
  Any removed = Any::Adopt(*item);
  std::copy(item + 1, impl::Items(cell) + cell.size--, item);
  return removed;
}

// Moves the items of an extended slice to `removed`.
void RemoveStrided(TVMFFISeqCell& cell, Slice slice, Py_ssize_t count, TVMFFISeqCell& removed) {
  if (slice.step < 0) slice.start += (count - 1) * slice.step, slice.step = -slice.step;
  TVMFFIAny* items = impl::Items(cell);
  int64_t kept = 0;
  for (int64_t i = 0; i < cell.size; ++i) {
    if (removed.size < count && i >= slice.start && (i - slice.start) % slice.step == 0) {
      impl::PushOwned(removed, items[i]);
    } else {
      items[kept++] = items[i];
    }
  }
  cell.size = kept;
}

// `values` is null to delete.
void SetSlice(PyObject* self, Slice slice, PyObject* values) {
  Any others = values != nullptr ? ConvertAll(values, kTVMFFIArray) : Any();
  RequireWritable(others, kAdded);
  WritingList list(self);
  Py_ssize_t count = slice.Fit(list.cell.size);
  if (values == nullptr) others = Own(impl::NewArray(slice.step == 1 ? 0 : count));
  TVMFFISeqCell& given = impl::SeqCell(others.raw().v_obj);
  if (slice.step == 1) {
    impl::ReserveList(list.cell, impl::GrownCapacity(list.cell, given.size - count));
    impl::Splice(list.cell, slice.start, slice.start + count, impl::Items(given), given.size);
  } else if (values == nullptr) {
    RemoveStrided(list.cell, slice, count, given);
  } else if (given.size == count) {
    for (Py_ssize_t i = 0; i < count; ++i) {
      std::swap(impl::Items(list.cell)[slice.start + i * slice.step], impl::Items(given)[i]);
    }
  } else {
    Throw(PyExc_ValueError, "attempt to assign sequence of size %zd to extended slice of size %zd",
          given.size, count);
  }
}

void SetItem(PyObject* self, PyObject* index, PyObject* value) {
  if (PySlice_Check(index)) return SetSlice(self, Slice(index), value);
  int64_t at = ReadIndex(index);
  Any other = value != nullptr ? ToWritable(value, kAdded) : Any();
  WritingList list(self);
  if (value == nullptr) {
    other = Take(list.cell, at);
  } else {
    std::swap(Locate(list.cell, at), *other.slot());
  }
}

nb::object InsertAt(PyObject* self, int64_t index, PyObject* value) {
  Any added = ToWritable(value, kAdded);
  WritingList list(self);
  int64_t at = std::clamp<int64_t>(index < 0 ? index + list.cell.size : index, 0, list.cell.size);
  impl::ReserveList(list.cell, impl::GrownCapacity(list.cell, 1));
  *impl::OpenGap(list.cell, at, 1) = added.Detach();
  return nb::none();
}

nb::object Append(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return InsertAt(self, INT64_MAX, SoleArgument(args, count, keywords, "value"));
}

nb::object Insert(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *index, *value;
  ParseArguments(args, keywords, "OO:insert", {"index", "value"}, &index, &value);
  return InsertAt(self, ReadIndex(index), value);
}

nb::object Pop(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject* index = nullptr;
  ParseArguments(args, keywords, "|O:pop", {"index"}, &index);
  int64_t at = index != nullptr ? ReadIndex(index) : -1;
  Any removed;
  {
    WritingList list(self);
    if (list.cell.size == 0) Throw(PyExc_IndexError, "pop from empty list");
    removed = Take(list.cell, at);
  }
  return Adopt(removed.Detach(), ExchangeOf(self));
}

// Returns whether there was such an item.
nb::object Remove(PyObject* self, PyObject* args) {
  Wanted wanted = WantedIn(args);
  Any removed;
  WritingList list(self);
  for (int64_t at = 0; at < list.cell.size; ++at) {
    Any item = impl::Read<Any>(impl::Items(list.cell)[at]);
    if (!wanted.Equals(item.raw(), ExchangeOf(self))) continue;
    // An __eq__ may have let the list change, and no other item must go in this one's place.
    auto is_item = [&](const TVMFFIAny& each) { return impl::SameBits(each, item.raw()); };
    const TVMFFIAny* items = impl::Items(list.cell);
    if (at >= list.cell.size || !is_item(items[at])) {
      at = std::find_if(items, items + list.cell.size, is_item) - items;
    }
    if (at < list.cell.size) removed = Take(list.cell, at);
    return nb::bool_(true);
  }
  return nb::bool_(false);
}

nb::object Reverse(PyObject* self, PyObject*) {
  WritingList list(self);
  std::reverse(impl::Items(list.cell), impl::Items(list.cell) + list.cell.size);
  return nb::none();
}

PyMethodDef sequence_methods[] = {{"_fill", Method<Fill<kTVMFFIArray>>(), METH_O, nullptr},
                                  {"__reversed__", Method<Reversed>(), METH_NOARGS, nullptr},
                                  {"_find", Method<Find>(), METH_VARARGS, nullptr},
                                  {"_count", Method<Count>(), METH_VARARGS, nullptr},
                                  {}};
PyMethodDef list_methods[] = {
    {"_fill", Method<Fill<kTVMFFIList>>(), METH_O, nullptr},
    {"_remove", Method<Remove>(), METH_VARARGS, nullptr},
    {"append", Method<Append>(), METH_FASTCALL | METH_KEYWORDS,
     "append($self, value)\n--\n\nAdd a value at the end."},
    {"insert", Method<Insert>(), METH_VARARGS | METH_KEYWORDS,
     "insert($self, index, value)\n--\n\nAdd a value before `index`."},
    {"pop", Method<Pop>(), METH_VARARGS | METH_KEYWORDS,
     "pop($self, index=-1)\n--\n\nRemove the item at `index` and return it."},
    {"reverse", Method<Reverse>(), METH_NOARGS,
     "reverse($self)\n--\n\nReverse the items in place."},
    {}};

}  // namespace

void BindSequences(nb::module_& module) {
  state.types.sequence_iterator =
      AddIteratorClass("tvm_ffi.core._SequenceIterator", sizeof(SequenceIterator), Guarded<Next>);
  PyTypeObject* base = AddClass("tvm_ffi.core._SequenceBase", sizeof(Container),
                                Py_TPFLAGS_BASETYPE, state.types.container,
                                {{Py_tp_dealloc, DeallocWrapper},
                                 {Py_sq_length, Guarded<Length>},
                                 {Py_mp_length, Guarded<Length>},
                                 {Py_mp_subscript, Guarded<GetItem>},
                                 {Py_tp_iter, Guarded<Iterate>},
                                 {Py_tp_methods, sequence_methods}});
  AddClass("tvm_ffi.core._ListBase", sizeof(Container), Py_TPFLAGS_BASETYPE, base,
           {{Py_tp_dealloc, DeallocWrapper},
            {Py_mp_ass_subscript, Guarded<SetItem>},
            {Py_tp_methods, list_methods}});
  module.def(
      "_type_index_at",
      [](nb::handle array, int64_t index) {
        return Locate(impl::SeqCell(RequireObject(array, kTVMFFIArray).raw().v_obj), index)
            .type_index;
      },
      "array"_a, "index"_a);
}

}  // namespace tvm::ffi::python
