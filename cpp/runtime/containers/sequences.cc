// The global functions of Array, List and Shape, for languages that cannot read their layouts.
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/shape.h>

#include "core/builtins.h"

namespace tvm::ffi::runtime {
namespace {

template <typename Sequence>
void Construct(PackedArgs items, Any* result) {
  *result = Sequence(items.begin(), items.end());
}

void ConstructShape(PackedArgs args, Any* result) {
  std::vector<int64_t> extents;
  for (AnyView extent : args) {
    if (!impl::IsIntOrBool(&extent.raw())) {
      impl::Throw("ValueError",
                  {"Expect shape extents to be integers, but one is a ", extent.GetTypeKey()});
    }
    extents.push_back(extent.raw().v_int64);
  }
  *result = Shape(extents);
}

template <typename Class>
Any GetItem(const Class* sequence, int64_t index) {
  return sequence->at(index);
}

template <typename Class>
int64_t Size(const Class* sequence) {
  return sequence->size();
}

template <typename Class>
bool Contains(const Class* sequence, const Any& value) {
  for (size_t i = 0; i < sequence->size(); ++i) {
    if (AnyEqual()(sequence->at(i), value)) return true;
  }
  return false;
}

// Works from a copy of `items`, which may be the list itself.
void Replace(const List<Any>& list, int64_t start, int64_t stop, const List<Any>& items) {
  ObjectPtr<Object> copy =
      impl::Adopt(impl::CopySequence(kTVMFFIArray, impl::CellOrEmpty(items.get()), 0));
  const TVMFFISeqCell& added = impl::CellOrEmpty(copy.get());
  TVMFFISeqCell& cell = impl::SeqCell(impl::Header(list));
  impl::ReserveList(cell, impl::GrownCapacity(cell, added.size));
  impl::Splice(cell, start, stop, impl::Items(added), added.size);
}

Any Pop(const List<Any>& list, int64_t index) {
  Any item = list[index];
  list.GetListObj()->erase(index);
  return item;
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi.Array", "An Array of the arguments.", Function::FromPacked(&Construct<Array<Any>>));
  Builtin("ffi.ArraySize", "The number of items.", Size<ArrayObj>, "array");
  Builtin("ffi.ArrayGetItem", "The item at `index`.", GetItem<ArrayObj>, "array", "index");
  Builtin("ffi.ArrayContains", "Whether an item equals `value` as a key would.", Contains<ArrayObj>,
          "array", "value");
  Builtin("ffi.Shape", "A Shape with the arguments as its extents.",
          Function::FromPacked(&ConstructShape));

  Builtin("ffi.List", "A List of the arguments.", Function::FromPacked(&Construct<List<Any>>));
  Builtin("ffi.ListSize", "The number of items.", Size<ListObj>, "items");
  Builtin("ffi.ListGetItem", "The item at `index`.", GetItem<ListObj>, "items", "index");
  Builtin("ffi.ListContains", "Whether an item equals `value` as a key would.", Contains<ListObj>,
          "items", "value");
  Builtin(
      "ffi.ListSetItem", "Replace the item at `index`.",
      [](List<Any> list, int64_t index, Any value) { list.Set(index, std::move(value)); }, "items",
      "index", "value");
  Builtin(
      "ffi.ListAppend", "Add an item at the end.",
      [](List<Any> list, Any value) { list.push_back(std::move(value)); }, "items", "value");
  Builtin(
      "ffi.ListInsert", "Add an item before `index`.",
      [](const List<Any>& list, int64_t index, Any value) {
        Replace(list, index, index, {std::move(value)});
      },
      "items", "index", "value");
  Builtin("ffi.ListPop", "Remove the item at `index` and return it.", Pop, "items", "index");
  Builtin(
      "ffi.ListErase", "Remove the item at `index`.",
      [](const List<Any>& list, int64_t index) { Pop(list, index); }, "items", "index");
  Builtin(
      "ffi.ListEraseRange", "Remove the items from `start` up to `stop`.",
      [](const List<Any>& list, int64_t start, int64_t stop) {
        list.GetListObj()->erase(start, stop);
      },
      "items", "start", "stop");
  Builtin("ffi.ListReplaceSlice", "Replace the items from `start` up to `stop` by `values`.",
          Replace, "items", "start", "stop", "values");
  Builtin(
      "ffi.ListReserve", "Make room for `capacity` items.",
      [](const List<Any>& list, int64_t capacity) {
        impl::ReserveList(impl::SeqCell(impl::Header(list)), capacity);
      },
      "items", "capacity");
  Builtin(
      "ffi.ListReverse", "Reverse the items in place.",
      [](const List<Any>& list) { list.GetListObj()->Reverse(); }, "items");
  Builtin("ffi.ListClear", "Remove all items.", [](List<Any> list) { list.clear(); }, "items");
}

}  // namespace tvm::ffi::runtime
