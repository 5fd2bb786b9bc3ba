#include "conversion/wants.h"

#include <tvm/ffi/device.h>
#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table_layout.h>

#include <algorithm>

#include "interpreter/builtins.h"
#include "interpreter/state.h"

namespace tvm::ffi::python {
namespace {

// In the order of their bits.
constexpr std::string_view kFamilies[] = {"any",       "none",    "integer",  "real",   "text",
                                          "file name", "bytes",   "dtype",    "device", "pointer",
                                          "object",    "tensor",  "function", "class",  "sequence",
                                          "tuple",     "mapping", "moved",    "either"};

// The families that surely take a value, whatever it holds.
uint32_t Takers(const TVMFFIAny& value) {
  if (impl::IsString(value) || value.type_index == kTVMFFIRawStr) return kText | kFileName;
  if (impl::IsBytes(value) || value.type_index == kTVMFFIByteArrayPtr) return kBytes | kFileName;
  constexpr std::pair<int32_t, uint32_t> kTakers[] = {
      {kTVMFFINone, kNothing | kPointer}, {kTVMFFIInt, kInteger | kReal},
      {kTVMFFIBool, kInteger | kReal},    {kTVMFFIFloat, kReal},
      {kTVMFFIDataType, kDType},          {kTVMFFIDevice, kDevice},
      {kTVMFFIOpaquePtr, kPointer},       {kTVMFFITensor, kTensor},
      {kTVMFFIDLTensorPtr, kTensor},      {kTVMFFIFunction, kFunction}};
  for (auto [type, families] : kTakers) {
    if (type == value.type_index) return families;
  }
  return 0;
}

// Text that names a dtype or a device is as good as one.
bool Names(Family family, const TVMFFIAny& value) {
  if (!(family & (kDType | kDevice)) || !impl::IsString(value)) return false;
  if (DLDevice device; family == kDevice) return impl::ParseDevice(impl::Content(value), device);
  DLDataType dtype;
  TVMFFIByteArray text = impl::Span(impl::Content(value));
  int status = TVMFFIDataTypeFromString(&text, &dtype);
  return status == 0 || (impl::TakeRaised(status), false);
}

}  // namespace

Want::Want(nb::handle described) : type(nb::cast<int32_t>(described[1])) {
  auto found = std::find(kFamilies, std::end(kFamilies), nb::cast<std::string_view>(described[0]));
  if (found == std::end(kFamilies)) Throw(PyExc_ValueError, "No such family: %R", described.ptr());
  family = static_cast<Family>(1 << (found - kFamilies));
  for (nb::handle arg : nb::object(described[2])) args.emplace_back(arg);
}

uint32_t Want::FamiliesAt(const Step* steps, size_t count) const {
  if (family & (kEither | kMoved)) {
    uint32_t families = 0;
    for (const Want& member : args) families |= member.FamiliesAt(steps, count);
    return families;
  }
  if (count == 0 || family & (kAnything | kObject)) return family;
  size_t at = family == kMapping ? ~*steps % 2 : family == kTuple ? *steps : 0;
  bool leads_in = (family == kMapping) == (*steps < 0) && at < args.size();
  return leads_in ? args[at].FamiliesAt(steps + 1, count - 1) : 0;
}

Fit Want::Takes(TVMFFIAny value, std::vector<Step>& misfit) const {
  int32_t given = value.type_index;
  if (family & (kAnything | Takers(value) | (impl::HoldsObject(value) ? kObject : kAnything)) ||
      Names(family, value)) {
    return Fit::kYes;
  }
  if (given == kTVMFFIBigInt && family & (kInteger | kReal)) return Fit::kInType;
  if (family & (kEither | kMoved)) {
    if (family == kMoved && given == kTVMFFIObjectRValueRef) {
      value = impl::ObjectValue(*static_cast<TVMFFIObject**>(value.v_ptr));
    }
    Fit best = Fit::kNo;
    for (const Want& member : args) best = std::max(best, member.Takes(value, misfit));
    return best;
  }
  if (family == kClass && type >= 0 && impl::Derives(given, type)) return Fit::kYes;
  if (family == kMapping ? impl::IsMapping(value)
                         : family & (kSequence | kTuple) && impl::IsSequence(value)) {
    return TakesItems(value, misfit);
  }
  if (given == kTVMFFIOpaquePyObject || (family == kClass && type == kTVMFFIShape)) return Fit::kNo;
  bool is_container = family & (kSequence | kTuple | kMapping);
  if (given == kTVMFFIObjectRValueRef ||
      (is_container && (given == kTVMFFINone || given == kTVMFFIShape)) ||
      (family == kClass && given >= kTVMFFIDynObjectBegin && type >= 0)) {
    return Fit::kHardly;
  }
  uint32_t others =
      given == kTVMFFINone ? kTensor | kFunction : impl::IsString(value) * (kDType | kDevice);
  return family & (kClass | kObject | others) ? Fit::kMaybe : Fit::kNo;
}

Fit Want::TakesItems(const TVMFFIAny& container, std::vector<Step>& misfit) const {
  Fit worst = Fit::kYes;
  auto fails = [&](const Want& want, const TVMFFIAny& item, Step step) {
    std::vector<Step> inner;
    worst = std::min(worst, want.Takes(item, inner));
    if (worst == Fit::kNo) (misfit = inner).insert(misfit.begin(), step);
    return worst == Fit::kNo;
  };
  if (family == kMapping) {
    const impl::Table& table = impl::TableOf(container.v_obj);
    Step step = 0;
    for (uint64_t at = table.begin(); at != impl::kNoPosition; at = table.next(at)) {
      if (fails(args[0], table.at(at).key, --step)) break;
      if (fails(args[1], table.at(at).value, --step)) break;
    }
    return worst;
  }
  const TVMFFISeqCell& cell = impl::SeqCell(container.v_obj);
  if (family == kTuple && static_cast<size_t>(cell.size) != args.size()) return Fit::kNo;
  for (Step at = 0; at < cell.size; ++at) {
    if (fails(args[family == kTuple ? at : 0], impl::Items(cell)[at], at)) break;
  }
  return worst;
}

nb::object Asked(uint32_t families, nb::handle value, nb::handle tensor) {
  if (families & (kText | kFileName) && LookUp(Py_TYPE(value.ptr()), state.names.fspath)) {
    nb::object path = Steal(PyOS_FSPath(value.ptr()));
    if (PyUnicode_Check(path.ptr()) == ((families & kText) != 0)) return path;
    // Bytes can hold a name that is not UTF-8.
    if (!(families & kText)) return Steal(PyUnicode_EncodeFSDefault(path.ptr()));
    return Steal(PyUnicode_DecodeFSDefaultAndSize(PyBytes_AS_STRING(path.ptr()),
                                                  PyBytes_GET_SIZE(path.ptr())));
  }
  bool is_class = PyType_Check(value.ptr());
  if (!(families & (is_class ? kDType : kInteger | kReal))) return {};
  nb::object scalar = state.hooks.make_scalar(value, tensor);
  if (scalar.is_none() || is_class) return scalar.is_none() ? nb::object() : scalar;
  if (PyLong_Check(scalar.ptr()) && families & kInteger) return scalar;
  return families & kReal ? Steal(PyNumber_Float(scalar.ptr())) : nb::object();
}

}  // namespace tvm::ffi::python
