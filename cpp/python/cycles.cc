// Lets Python's collector see through native objects, so that cycles through them are freed.
//
// A wrapper reports the Python objects held by the native objects that it alone owns. Nothing else
// can reach those while the wrapper is not on loan, so every pass of a collection sees the same.
#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include "callback.h"
#include "classes.h"
#include "error.h"

namespace tvm::ffi::python {
namespace {

constexpr int kDeepest = 32;

enum class Storage { kUnknown, kHandle, kValue };

// Reflection does not state how a field is stored, so only unmistakable cases are followed. Of a
// C++ class, these are the fields that may hold a function: compiler IR is not worth walking.
Storage StorageOf(const TVMFFIFieldInfo& field) {
  std::string_view schema = impl::View(field.metadata);
  auto mentions = [&](std::string_view word) { return schema.find(word) != schema.npos; };
  bool python = (field.flags & kTVMFFIFieldFlagBitSetterIsFunctionObj) != 0;
  int32_t hint = field.field_static_type_index;
  if (field.size == sizeof(void*) && hint >= kTVMFFIObject) {
    return python || hint == kTVMFFIFunction || mentions("ffi.Function") || mentions("\"Any\\\"")
               ? Storage::kHandle
               : Storage::kUnknown;
  }
  if (field.size == sizeof(TVMFFIAny) && hint == kTVMFFIAny) {
    return python || mentions(R"("{\"type\":\"Any\"}")") ? Storage::kValue : Storage::kUnknown;
  }
  return Storage::kUnknown;
}

class Walk {
 public:
  Walk(visitproc visit, void* arg) : visit_(visit), arg_(arg) {}

  int Object(TVMFFIObject* object, int depth) {
    if (object == nullptr || depth == kDeepest || !impl::IsUnique(object)) return 0;
    switch (object->type_index) {
      case kTVMFFIFunction:
      case kTVMFFIOpaquePyObject:
        return Python(HeldObject(object));
      case kTVMFFIError:
        return Python(HeldException(object));
      case kTVMFFIArray:
      case kTVMFFIList:
        return Sequence(impl::SeqCell(object), depth + 1);
      case kTVMFFIMap:
      case kTVMFFIDict:
        return Mapping(impl::TableOf(object), depth + 1);
      default:
        bool known_plain = BoundClass(object->type_index).untracked != nullptr;
        if (object->type_index < kTVMFFIDynObjectBegin || known_plain) return 0;
        return Fields(object, depth + 1);
    }
  }

 private:
  int Python(PyObject* object) { return object != nullptr ? visit_(object, arg_) : 0; }

  int Value(const TVMFFIAny& value, int depth) {
    return impl::HoldsObject(value) ? Object(value.v_obj, depth) : 0;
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
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(object->type_index);
    // A field may be registered under two names, but must be reported once.
    constexpr int kMostFields = 64;
    int64_t seen[kMostFields];
    int count = 0;
    for (int32_t level = 1; level <= type->type_depth; ++level) {
      const TVMFFITypeInfo* owner = level < type->type_depth ? type->type_ancestors[level] : type;
      for (int32_t i = 0; i < owner->num_fields && count < kMostFields; ++i) {
        const TVMFFIFieldInfo& field = owner->fields[i];
        Storage storage = StorageOf(field);
        for (int k = 0; k < count; ++k) {
          if (seen[k] == field.offset) storage = Storage::kUnknown;
        }
        if (storage == Storage::kUnknown) continue;
        seen[count++] = field.offset;
        void* address = reinterpret_cast<char*>(object) + field.offset;
        int stop = storage == Storage::kValue
                       ? Value(*static_cast<TVMFFIAny*>(address), depth)
                       : Object(*static_cast<TVMFFIObject**>(address), depth);
        if (stop != 0) return stop;
      }
    }
    return 0;
  }

  visitproc visit_;
  void* arg_;
};

}  // namespace

bool MayHoldPythonObjects(int32_t type_index) {
  if (type_index < kTVMFFIDynObjectBegin) return true;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
  for (int32_t level = 1; level <= type->type_depth; ++level) {
    const TVMFFITypeInfo* owner = level < type->type_depth ? type->type_ancestors[level] : type;
    for (int32_t i = 0; i < owner->num_fields; ++i) {
      if (StorageOf(owner->fields[i]) != Storage::kUnknown) return true;
    }
  }
  return false;
}

int TraverseWrapper(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Wrapper* wrapper = AsWrapper(self);
  return wrapper->lent() ? 0 : Walk(visit, arg).Object(wrapper->handle(), 0);
}

}  // namespace tvm::ffi::python
