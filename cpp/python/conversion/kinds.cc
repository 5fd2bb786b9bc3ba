#include "conversion/kinds.h"

#include <algorithm>

#include "conversion/dlpack.h"
#include "interpreter/builtins.h"
#include "interpreter/locks.h"

namespace tvm::ffi::python {
namespace {

struct Choice {
  const char* name;
  Kind kind;
  PyTypeObject* base;  // whose layout the converter reads
};

// The kinds that Python may choose, as the members of `core._Converter`.
auto Choices() {
  PyTypeObject* any = &PyBaseObject_Type;
  return std::vector<Choice>{
      {"INT", Kind::kInt, &PyLong_Type},
      {"FLOAT", Kind::kFloat, &PyFloat_Type},
      {"STR", Kind::kStr, &PyUnicode_Type},
      {"BYTES", Kind::kBytes, &PyBytes_Type},
      {"BYTEARRAY", Kind::kByteArray, &PyByteArray_Type},
      {"LIST", Kind::kList, &PyList_Type},
      {"TUPLE", Kind::kTuple, &PyTuple_Type},
      {"DICT", Kind::kDict, &PyDict_Type},
      {"SHAPE", Kind::kShape, &PyTuple_Type},
      {"EXCEPTION", Kind::kException, reinterpret_cast<PyTypeObject*>(PyExc_BaseException)},
      {"DTYPE", Kind::kDType, any},
      {"MOVED", Kind::kMoved, any},
      {"POINTER", Kind::kPointer, any},
      {"NUMPY", Kind::kNumpy, any},
      {"DLPACK", Kind::kDLPack, any},
      {"IMMUTABLE", Kind::kImmutable, any},
      {"CUPY", Kind::kCupy, any},
      {"EXCHANGE", Kind::kExchange, any},
      {"TORCH", Kind::kTorch, any},
      {"TORCH_SUBCLASS", Kind::kTorchSubclass, any},
      {"OLD_TORCH", Kind::kOldTorch, any},
      {"CALLABLE", Kind::kCallable, any},
      {"OPAQUE", Kind::kOpaque, any}};
}

Conversion WithDetail(Kind kind, const void* detail) {
  ProcessLock lock;
  for (size_t i = 1; i < std::size(state.conversion_details); ++i) {
    Conversion how{kind, static_cast<uint8_t>(i)};
    if (state.conversion_details[i] == nullptr) {
      state.conversion_details[i] = detail;
      if (kind >= Kind::kCupy) Py_INCREF(how.adapter());
    }
    if (state.conversion_details[i] == detail) return how;
  }
  Throw(PyExc_RuntimeError, "Too many libraries offer a DLPack exchange table");
}

Conversion WithExchangeTable(nb::handle offer, Kind kind) {
  if (const DLPackExchangeAPI* table = ExchangeTableOf(offer)) return WithDetail(kind, table);
  return {kind == Kind::kExchange ? Kind::kDLPack : Kind::kOldTorch, 0};
}

Conversion Decide(PyTypeObject* cls) {
  if (PyType_IsSubtype(cls, state.types.container)) return {Kind::kContainer, 0};
  if (PyType_IsSubtype(cls, state.types.wrapper)) {
    bool indexed = cls->tp_as_number != nullptr && cls->tp_as_number->nb_index != nullptr;
    return {indexed ? Kind::kIndexed : Kind::kWrapper, 0};
  }
  if (PyType_IsSubtype(cls, state.types.device)) return {Kind::kDevice, 0};
  if (PyType_IsSubtype(cls, state.types.data_type)) return {Kind::kDataType, 0};
  nb::object route = state.hooks.classify(nb::handle(cls));
  if (Kind kind; nb::try_cast(route, kind, false)) {
    // A metaclass can lie about the bases, so the layout is not taken on trust.
    for (Choice choice : Choices()) {
      if (choice.kind == kind && PyType_IsSubtype(cls, choice.base)) return {kind, 0};
    }
    return {Kind::kOpaque, 0};
  }
  if (!PyTuple_Check(route.ptr())) return WithDetail(Kind::kAdapted, route.ptr());
  nb::object detail = route[0];
  Kind kind = nb::cast<Kind>(route[1]);
  return kind == Kind::kCupy ? WithDetail(kind, detail.ptr()) : WithExchangeTable(detail, kind);
}

uint32_t AssignTag(PyTypeObject* cls) {
  LookUp(cls, state.names.init);
  return LoadShared(cls->tp_version_tag);
}

}  // namespace

Conversion Classify(PyTypeObject* cls) {
  nb::object keep = nb::borrow(cls);
  if (TagsWereReset()) {
    std::fill(std::begin(state.conversions), std::end(state.conversions), 0);
    state.witness_tag = AssignTag(state.tag_witness);
  }
  uint32_t tag = AssignTag(cls);
  Conversion found = Decide(cls);
  if (tag != 0 && tag == LoadShared(cls->tp_version_tag)) {
    StoreShared(state.conversions[tag % std::size(state.conversions)],
                uint64_t{tag} << 32 | found.detail << 8 | static_cast<uint8_t>(found.kind));
  }
  return found;
}

void BindKinds(nb::module_& module) {
  nb::enum_<Kind> converter(module, "_Converter");
  for (Choice choice : Choices()) converter.value(choice.name, choice.kind);
  nb::object witness = nb::handle(&PyType_Type)("_TagWitness", nb::tuple(), nb::dict());
  state.tag_witness = reinterpret_cast<PyTypeObject*>(witness.release().ptr());
  state.witness_tag = AssignTag(state.tag_witness);
}

}  // namespace tvm::ffi::python
