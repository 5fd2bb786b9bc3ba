#include "wrappers/cycles.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>
#include <tvm/ffi/reflection/impl/all_fields.h>
#include <tvm/ffi/reflection/impl/value_fields.h>

#include <algorithm>

#include "wrappers/error.h"
#include "wrappers/holder.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::python {
namespace {

constexpr int kDeepest = 32;

// Visits the fields that are known to own a handle or a value, until `visit` returns non-zero. Any
// other field may point to an object that it does not own.
template <typename Visit>
int ForEachOwningField(int32_t type_index, Visit visit) {
  for (const TVMFFIFieldInfo& field : impl::AllFields(*TVMFFIGetTypeInfo(type_index))) {
    if (!impl::IsValueField(state.value_fields, type_index, field)) continue;
    if (int stop = visit(field)) return stop;
  }
  return 0;
}

// A member may be registered under two names, but must be reported once.
bool IsAlias(int32_t type_index, const TVMFFIFieldInfo& field) {
  return ForEachOwningField(type_index, [&](const TVMFFIFieldInfo& first) {
           return first.offset != field.offset ? 0 : &first == &field ? -1 : 1;
         }) == 1;
}

class Walk {
 public:
  Walk(visitproc visit, void* arg) : visit_(visit), arg_(arg) {}

  int Object(void* handle, int depth) {
    auto* object = static_cast<TVMFFIObject*>(handle);
    if (object == nullptr || depth == kDeepest || !impl::IsUnique(object)) return 0;
    switch (object->type_index) {
      case kTVMFFIFunction:
      case kTVMFFIOpaquePyObject:
        return Python(HeldObject(object));
      case kTVMFFIError:
        return Error(object, depth + 1);
      case kTVMFFIArray:
      case kTVMFFIList:
        return Sequence(impl::SeqCell(object), depth + 1);
      case kTVMFFIMap:
      case kTVMFFIDict:
        return Mapping(impl::TableOf(object), depth + 1);
      default:
        bool known_plain = ClassBoundTo(object->type_index).untracked != nullptr;
        if (object->type_index < kTVMFFIDynObjectBegin || known_plain) return 0;
        return Fields(object, depth + 1);
    }
  }

 private:
  int Python(PyObject* object) { return object != nullptr ? visit_(object, arg_) : 0; }

  int Value(const TVMFFIAny& value, int depth) {
    return impl::HoldsObject(value) ? Object(value.v_obj, depth) : 0;
  }

  int Error(TVMFFIObject* error, int depth) {
    const TVMFFIErrorCell& cell = *TVMFFIErrorGetCellPtr(error);
    if (int stop = Python(HeldException(error))) return stop;
    if (int stop = Object(cell.cause_chain, depth)) return stop;
    return Object(cell.extra_context, depth);
  }

  int Sequence(const TVMFFISeqCell& cell, int depth) {
    for (int64_t i = 0; i < cell.size; ++i) {
      if (int stop = Value(impl::Items(cell)[i], depth)) return stop;
    }
    return 0;
  }

  int Mapping(const impl::Table& table, int depth) {
    for (uint64_t at = table.begin(); at != impl::kNoPosition; at = table.next(at)) {
      if (int stop = Value(table.at(at).key, depth)) return stop;
      if (int stop = Value(table.at(at).value, depth)) return stop;
    }
    return 0;
  }

  int Fields(TVMFFIObject* object, int depth) {
    int64_t highest = 0;
    return ForEachOwningField(object->type_index, [&](const TVMFFIFieldInfo& field) {
      if (field.offset <= highest && IsAlias(object->type_index, field)) return 0;
      highest = std::max(highest, field.offset);
      void* address = reinterpret_cast<char*>(object) + field.offset;
      return field.size == sizeof(TVMFFIAny) ? Value(*static_cast<TVMFFIAny*>(address), depth)
                                             : Object(*static_cast<void**>(address), depth);
    });
  }

  visitproc visit_;
  void* arg_;
};

}  // namespace

bool MayHoldPythonObjects(int32_t type_index) {
  return type_index < kTVMFFIDynObjectBegin ||
         ForEachOwningField(
             type_index,
             [](const TVMFFIFieldInfo& field) {
               int32_t holds = field.field_static_type_index;
               return holds != kTVMFFIStr && holds != kTVMFFIBytes && holds != kTVMFFIShape;
             }) != 0;
}

void BindCollector(nb::module_&) {
  state.value_fields = impl::FindColumn(impl::kValueFieldsColumn);
}

int TraverseWrapper(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Wrapper* wrapper = AsWrapper(self);
  return wrapper->lent() ? 0 : Walk(visit, arg).Object(wrapper->handle(), 0);
}

}  // namespace tvm::ffi::python
