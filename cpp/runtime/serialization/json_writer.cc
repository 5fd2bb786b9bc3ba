#include "serialization/json_writer.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table.h>

#include <algorithm>
#include <cmath>

#include "core/json_document.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

constexpr int kMaxIndent = 256;

bool NeedsEscape(unsigned char c) {
  return c < ' ' || c == '"' || c == '\\' || c == '/' || c == 0x7f;
}

}  // namespace

JsonWriter::JsonWriter(int indent) : indent_(indent) {
  if (indent > kMaxIndent) {
    Throw("ValueError", {"An indent of ", Decimal(indent), " is more than ", Decimal(kMaxIndent)});
  }
  Grow(256);
}

void JsonWriter::Grow(size_t more) {
  size_t size = at_ - begin_, capacity = 2 * size + more;
  auto* grown = static_cast<char*>(std::realloc(begin_, capacity));
  if (grown == nullptr) ThrowOutOfMemory();
  begin_ = grown;
  at_ = grown + size;
  end_ = grown + capacity;
}

void JsonWriter::Quoted(std::string_view text) {
  Raw("\"");
  for (;;) {
    size_t plain = std::find_if(text.begin(), text.end(), [](char c) { return NeedsEscape(c); }) -
                   text.begin();
    Raw(text.substr(0, plain));
    if (plain == text.size()) break;
    Escape(text[plain]);
    text.remove_prefix(plain + 1);
  }
  Raw("\"");
}

void JsonWriter::Escape(char character) {
  constexpr std::string_view kSpecial = "/\"\\\b\f\n\r\t", kLetters = "/\"\\bfnrt";
  constexpr std::string_view kHex = "0123456789abcdef";
  if (size_t at = kSpecial.find(character); at != kSpecial.npos) {
    const char escape[] = {'\\', kLetters[at]};
    return Raw({escape, sizeof escape});
  }
  const char escape[] = {'\\', 'u', '0', '0', kHex[character >> 4], kHex[character & 15]};
  Raw({escape, sizeof escape});
}

// Seventeen digits rather than the shortest form, so that the text equals what is already stored.
void JsonWriter::Float(double number) {
  if (std::isnan(number)) return Raw("NaN");
  if (std::isinf(number)) return Raw(number > 0 ? "Infinity" : "-Infinity");
  Reserve(kLongestNumber);
  char* start =
      std::exchange(at_, std::to_chars(at_, end_, number, std::chars_format::general, 17).ptr);
  if (std::none_of(start, at_, [](char c) { return c == '.' || c == 'e'; })) Raw(".0");
}

void JsonWriter::Value(const TVMFFIAny& value, size_t depth) {
  switch (value.type_index) {
    case kTVMFFINone:
      return Raw("null");
    case kTVMFFIBool:
      return Raw(value.v_int64 != 0 ? "true" : "false");
    case kTVMFFIInt:
      return Integer(value.v_int64);
    case kTVMFFIFloat:
      return Float(value.v_float64);
    case kTVMFFISmallStr:
    case kTVMFFIStr:
      return Quoted(Content(value));
    case kTVMFFIArray:
    case kTVMFFIList:
    case kTVMFFIMap:
    case kTVMFFIDict:
      return Container(value.v_obj, depth);
    default:
      Throw("ValueError",
            {"Unsupported type: `", TypeKey(value.type_index), "` has no form in JSON"});
  }
}

void JsonWriter::Container(TVMFFIObject* container, size_t depth) {
  Trail::Step step(trail_, container);
  trail_.CheckSignals();
  if (depth == kMaxJsonDepth) {
    Throw("RecursionError",
          {"Cannot write JSON that is nested more than ", Decimal(kMaxJsonDepth), " levels deep"});
  }
  bool is_array = IsSequence(ObjectValue(container));
  Raw(is_array ? "[" : "{");
  if (is_array) {
    const TVMFFISeqCell& cell = SeqCell(container);
    for (int64_t i = 0; i < cell.size; ++i) {
      if (i != 0) Raw(",");
      NewLine(depth + 1);
      Value(Items(cell)[i], depth + 1);
    }
  } else {
    const Table& table = TableOf(container);
    TableWatch watch(table);  // A signal handler may change a Dict.
    for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
      const auto& [key, value] = table.at(at);
      if (!IsString(key)) {
        Throw("ValueError", {"Expect key to be string, as JSON has no others, but found a `",
                             TypeKey(key.type_index), "`"});
      }
      if (at != table.begin()) Raw(",");
      NewLine(depth + 1);
      Quoted(Content(key));
      Raw(indent_ != 0 ? ": " : ":");
      Value(value, depth + 1);
      watch.Check(at);
    }
  }
  NewLine(depth);
  Raw(is_array ? "]" : "}");
}

void JsonWriter::NewLine(size_t depth) {
  if (indent_ == 0) return;
  size_t spaces = depth * std::max(indent_, 0);
  Raw("\n");
  Reserve(spaces);
  at_ = std::fill_n(at_, spaces, ' ');
}

}  // namespace tvm::ffi::runtime
