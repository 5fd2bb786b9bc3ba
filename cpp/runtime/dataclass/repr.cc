// Prints any value.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/device.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <unordered_map>

#include "core/builtins.h"
#include "core/signals.h"
#include "dataclass/markers.h"
#include "members/children.h"
#include "members/hooks.h"
#include "members/scope_exit.h"

namespace tvm::ffi::runtime {
namespace {

// A few objects that each hold the next one twice, or each other, would otherwise fill all memory.
// What is printed again costs its bytes, and more where it has to be walked again.
constexpr size_t kMostRepeated = size_t{1} << 28, kCostOfValue = 16, kCostOfHook = 256;

void WriteFloat(std::string& out, double number) {
  char digits[32];
  out.append(digits,
             std::to_chars(digits, std::end(digits), number, std::chars_format::general, 6).ptr);
}

void WriteBytes(std::string& out, std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  out += "b\"";
  for (unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      out += static_cast<char>(byte);
    } else {
      out += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
  out += '"';
}

void WriteDevice(std::string& out, DLDevice device) {
  auto named = [&](const impl::DeviceName& each) { return each.type == device.device_type; };
  const auto* end = std::end(impl::kDeviceNames);
  const auto* found = std::find_if(impl::kDeviceNames, end, named);
  impl::Append(out, {found != end ? found->name : "unknown", ":", impl::Decimal(device.device_id)});
}

void WriteExtents(std::string& out, const int64_t* extents, size_t count) {
  for (size_t i = 0; i < count; ++i) impl::Append(out, {i ? ", " : "", impl::Decimal(extents[i])});
}

void WriteTensor(std::string& out, const DLTensor& tensor) {
  impl::Append(out, {DLDataTypeToString(tensor.dtype).view(), "["});
  WriteExtents(out, tensor.shape, tensor.ndim);
  out += "]@";
  WriteDevice(out, tensor.device);
}

// Shows which parts of a value are the same object, for debugging.
void WriteAddress(std::string& out, const TVMFFIObject* object) {
  static const bool wanted = [] {
    const char* setting = std::getenv("TVM_FFI_REPR_WITH_ADDR");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  if (!wanted) return;
  char digits[16];
  out.append("@0x").append(
      digits, std::to_chars(digits, std::end(digits), reinterpret_cast<uintptr_t>(object), 16).ptr);
}

// Writes a value that has no children, or returns false.
bool WriteLeaf(std::string& out, const Any& value) {
  const TVMFFIAny& raw = value.raw();
  switch (raw.type_index) {
    case kTVMFFIBool:
      out += raw.v_int64 ? "True" : "False";
      return true;
    case kTVMFFIInt:
      out += impl::Decimal(raw.v_int64);
      return true;
    case kTVMFFIBigInt:
      out += impl::big::ToDecimal(impl::BigIntAccess::Words(value.cast<BigInt>()));
      return true;
    case kTVMFFIFloat:
      WriteFloat(out, raw.v_float64);
      return true;
    case kTVMFFIDataType:
      out += DLDataTypeToString(raw.v_dtype).view();
      return true;
    case kTVMFFIDevice:
      WriteDevice(out, raw.v_device);
      return true;
    case kTVMFFISmallStr:
    case kTVMFFIStr:
      out += impl::PythonLiteral(impl::Content(raw));
      return true;
    case kTVMFFISmallBytes:
    case kTVMFFIBytes:
      WriteBytes(out, impl::Content(raw));
      return true;
    case kTVMFFIShape:
      out += "Shape(";
      WriteExtents(out, CellOf<TVMFFIShapeCell>(raw).data, CellOf<TVMFFIShapeCell>(raw).size);
      out += ')';
      return true;
    case kTVMFFITensor:
      WriteTensor(out, CellOf<DLTensor>(raw));
      WriteAddress(out, raw.v_obj);
      return true;
    case kTVMFFIObject:
      out += raw.v_obj == KeywordMarker()                 ? "<KWARGS>"
             : raw.v_obj == impl::Header(MissingObject()) ? "<MISSING>"
                                                          : Object::_type_key;
      return true;
    default:
      if (!impl::HoldsObject(raw)) out += impl::TypeKey(raw.type_index);
      return !impl::HoldsObject(raw);
  }
}

bool IsContainer(int32_t type) { return IsSequenceType(type) || IsMappingType(type); }

class Printer {
 public:
  String Print(Any value) {
    Text text;
    ScopeExit leave([&] {
      for (; !text.levels.empty(); text.levels.pop_back()) MarkClosed(text.levels.back());
    });
    Write(text, std::move(value), true);
    while (!text.levels.empty()) {
      signals_.Tick();
      Children& children = text.levels.back().children;
      if (children.Next(&value)) {
        size_t start = text.out.size();
        bool repeats = repeating_ != 0;
        WriteSeparator(text.out, children);
        bool shared = impl::HoldsObject(value.raw()) && IsShared(value);
        Write(text, std::move(value), shared);
        if (repeats) Charge(kCostOfValue + text.out.size() - start);
      } else {
        Close(text);
      }
    }
    return text.out;
  }

 private:
  struct Met {
    Any object;
    bool is_open = false;
  };

  struct Level {
    Children children;
    Met* met;  // null unless the object is shared
    bool is_repeat;
    size_t start;
    size_t cycles_before;
  };

  // Where in the text a shared object was written.
  struct Written {
    size_t start;
    size_t size;
  };

  struct Text {
    std::string out;
    std::vector<Level> levels;
    std::unordered_map<TVMFFIObject*, Written> written;
  };

  // Writes all of a value, or its beginning and a new level for the rest.
  void Write(Text& text, Any value, bool shared) {
    static const Column hooks("__ffi_repr__");
    size_t start = text.out.size();
    auto [met, is_repeat] = shared ? Meet(value) : std::pair<Met*, bool>();
    if (WriteLeaf(text.out, value) || (is_repeat && WriteAgain(text, *met))) {
      return Charge(is_repeat && repeating_ == 0 ? text.out.size() - start : 0);
    }
    int32_t type = value.type_index();
    AnyView hook = hooks[type];
    if (const EnumObj* member = hook == nullptr ? value.as<EnumObj>() : nullptr) {
      impl::Append(text.out, {impl::TypeKey(type), ".", member->_str_index.view()});
      return WriteAddress(text.out, value.raw().v_obj);
    }
    text.levels.push_back({Children(std::move(value), kTVMFFIFieldFlagBitMaskReprOff), met,
                           is_repeat, start, cycles_});
    if (met != nullptr) met->is_open = true;
    repeating_ += is_repeat;
    if (hook != nullptr) {
      const Any& object = text.levels.back().children.parent();
      AnyView callback = callback_.Get(this, &Printer::Print);
      text.out += hook.cast<Function>()(object, callback).cast<String>().view();
      if (repeating_ != 0) Charge(kCostOfHook + text.out.size() - start);
      return Leave(text);
    }
    text.out += type == kTVMFFIArray  ? "("
                : type == kTVMFFIList ? "["
                : IsMappingType(type) ? "{"
                                      : impl::TypeKey(type);
    if (!IsContainer(type)) WriteAddress(text.out, text.levels.back().children.object());
  }

  // Also says whether the value has been met before.
  std::pair<Met*, bool> Meet(const Any& value) {
    if (!impl::HoldsObject(value.raw())) return {};
    auto [entry, fresh] = met_.try_emplace(value.raw().v_obj, Met{value});
    return {&entry->second, !fresh};
  }

  bool WriteAgain(Text& text, const Met& met) {
    if (met.is_open) {
      ++cycles_;
      text.out += "...";
      WriteAddress(text.out, met.object.raw().v_obj);
      return true;
    }
    auto found = text.written.find(met.object.raw().v_obj);
    if (found == text.written.end()) return false;
    text.out.append(text.out, found->second.start, found->second.size);
    return true;
  }

  void Charge(size_t cost) {
    if ((repeated_ += cost) <= kMostRepeated) return;
    impl::Throw("ValueError",
                {"The value is too large to print: its shared parts repeat too often"});
  }

  void MarkClosed(const Level& level) {
    if (level.met != nullptr) level.met->is_open = false;
    repeating_ -= level.is_repeat;
  }

  static void WriteSeparator(std::string& out, const Children& children) {
    bool first = children.count() == 1;
    if (const TVMFFIFieldInfo* field = children.field()) {
      impl::Append(out, {first ? "(" : ", ", impl::View(field->name), "="});
    } else if (!first) {
      out += IsMappingType(children.type()) && children.count() % 2 == 0 ? ": " : ", ";
    }
  }

  void Close(Text& text) {
    const Children& children = text.levels.back().children;
    text.out += children.type() == kTVMFFIArray  ? (children.count() == 1 ? ",)" : ")")
                : children.type() == kTVMFFIList ? "]"
                : IsMappingType(children.type()) ? "}"
                                                 : (children.count() ? ")" : "");
    if (IsContainer(children.type())) WriteAddress(text.out, children.object());
    Leave(text);
  }

  void Leave(Text& text) {
    const Level& level = text.levels.back();
    TVMFFIObject* object = level.children.object();
    MarkClosed(level);
    // Where a cycle is cut depends on the way in, so such text is not used again.
    if (level.met != nullptr && level.cycles_before == cycles_ && text.levels.size() > 1) {
      text.written.emplace(object, Written{level.start, text.out.size() - level.start});
    }
    text.levels.pop_back();
  }

  std::unordered_map<TVMFFIObject*, Met> met_;
  size_t repeating_ = 0;  // open levels that have been printed before
  size_t repeated_ = 0;
  size_t cycles_ = 0;
  SignalClock signals_;
  HookCallback<Printer, OutsideWalk::kStartsAnother> callback_;
};

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::GlobalDef().def("ffi.ReprPrint", ReprPrint,
                              "Return the text that `repr` shows for a value.",
                              reflection::arg("value"), reflection::keep_gil());
}

}  // namespace tvm::ffi::runtime

tvm::ffi::String tvm::ffi::ReprPrint(const Any& value) { return runtime::Printer().Print(value); }
