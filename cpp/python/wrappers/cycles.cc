#include "wrappers/cycles.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include "wrappers/error.h"
#include "wrappers/globals.h"
#include "wrappers/holder.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::python {
namespace {

constexpr int kDeepest = 32;

// Reflection does not say whether a field of a C++ class owns what it points to. So this visits
// only fields that the runtime laid out itself: those of `py_class`, and of an error's context.
template <typename Visit>
int ForEachOwningField(int32_t type_index, Visit visit) {
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
  for (int32_t level = 1; level <= type->type_depth; ++level) {
    const TVMFFITypeInfo* owner = level < type->type_depth ? type->type_ancestors[level] : type;
    const TVMFFIFieldInfo* fields = owner->fields;
    for (const TVMFFIFieldInfo* field = fields; field < fields + owner->num_fields; ++field) {
      bool owning = field->getter == state.handle_getter || field->getter == state.value_getter ||
                    type_index == state.error_context_index;
      if (int stop = owning ? visit(*field) : 0) return stop;
    }
  }
  return 0;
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
    return ForEachOwningField(object->type_index, [&](const TVMFFIFieldInfo& field) {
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
         ForEachOwningField(type_index, [](const TVMFFIFieldInfo&) { return 1; }) != 0;
}

int TraverseWrapper(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Wrapper* wrapper = AsWrapper(self);
  return wrapper->lent() ? 0 : Walk(visit, arg).Object(wrapper->handle(), 0);
}

void BindCollector(nb::module_&) {
  auto getter = [](int32_t type_index) {
    Any address = CallGlobal("ffi.MakeFieldGetter", {impl::MakeValue(kTVMFFIInt, type_index)});
    return reinterpret_cast<TVMFFIFieldGetter>(address.raw().v_ptr);
  };
  state.handle_getter = getter(kTVMFFIObject);
  state.value_getter = getter(kTVMFFIAny);
  state.error_context_index = FindType("ffi.VisitErrorContext");
}

}  // namespace tvm::ffi::python
