// Reads the notation of contracts:
//
//   text   = ["optional"] ["mut" | "out"] dtypes "[" [axes] "]" {option}
//   dtypes = choice | Variable ["=" choice]        choice = dtype {"|" dtype}
//   axes   = ("..." | size) {"," size}             size   = "_" | term {("+" | "-") term}
//   term   = (number | name) {"*" (number | name)}
//   option = "strided" | "last_contiguous" | "align=" number | "@" device
#ifndef TVM_FFI_IMPL_CONTRACT_PARSER_H_
#define TVM_FFI_IMPL_CONTRACT_PARSER_H_

#include <tvm/ffi/impl/contract/rules.h>

namespace tvm::ffi::impl::contract {

class TVM_FFI_LOCAL Parser {
 public:
  explicit Parser(Contract& contract) : contract_(contract) {}

  // Fills in the contract from the names, types and texts of its parameters.
  TVM_FFI_OUTLINE void Parse() {
    if (contract_.count > kMostParameters) {
      Throw("ValueError", {contract_.label, ": a function with a contract can have at most ",
                           Decimal(kMostParameters), " parameters"});
    }
    for (int i = 0; i < contract_.count; ++i) {
      if (contract_.parameters[i].has_text) ParseText(contract_.parameters[i]);
    }
    for (bool outputs : {false, true}) {
      for (int i = 0; i < contract_.count; ++i) {
        Parameter& each = contract_.parameters[i];
        if (each.has_text && (each.mode == Mode::kOut) == outputs) contract_.tensors.Add(&each);
      }
    }
    ShareBounds();
    RequireSettled();
  }

 private:
  [[noreturn]] TVM_FFI_OUTLINE void Fail(size_t place, Pieces why) {
    std::string shown = current_->text.substr(0, kMostCharacters);
    for (char& each : shown) each = each >= ' ' && each <= '~' ? each : '?';
    Throw("ValueError", {contract_.label, ": the contract of ", current_->name, ", at column ",
                         Decimal(place + 1), ": ", Join(why), "\n  ", shown, "\n  ",
                         std::string(place, ' '), "^"});
  }

  static bool IsDigit(char c) { return c >= '0' && c <= '9'; }
  static bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
  static bool IsLetter(char c) { return IsUpper(c) || (c >= 'a' && c <= 'z') || c == '_'; }

  // Skips spaces, and gives the place of what follows.
  TVM_FFI_OUTLINE size_t Here() {
    const char* text = current_->text.c_str();
    return at_ += std::strspn(text + at_, " \t\r\n");
  }
  char Next() { return current_->text[Here()]; }
  std::string_view Since(size_t place) const {
    return {current_->text.data() + place, at_ - place};
  }

  TVM_FFI_OUTLINE bool Take(const char* sign) {
    size_t size = std::strlen(sign);
    bool found = current_->text.compare(Here(), size, sign) == 0;
    return at_ += found ? size : 0, found;
  }

  // Empty if there is none.
  TVM_FFI_OUTLINE std::string_view TakeWord() {
    size_t place = Here();
    const std::string& text = current_->text;
    while (IsLetter(text[at_]) || (at_ != place && IsDigit(text[at_]))) ++at_;
    return Since(place);
  }

  TVM_FFI_OUTLINE bool TakeWord(std::string_view wanted) {
    size_t place = Here();
    if (TakeWord() == wanted) return true;
    return at_ = place, false;
  }

  TVM_FFI_OUTLINE int64_t TakeNumber() {
    size_t place = Here();
    if (!IsDigit(Next())) Fail(place, {"expected a number"});
    int64_t number = 0;
    for (; IsDigit(current_->text[at_]); ++at_) {
      if (__builtin_mul_overflow(number, 10, &number) ||
          __builtin_add_overflow(number, current_->text[at_] - '0', &number)) {
        Fail(place, {"the number does not fit 64 bits"});
      }
    }
    return number;
  }

  template <typename Items>
  void NeedRoom(const Items& list, size_t place, const char* what) {
    if (list.full()) Fail(place, {"there can be at most ", Decimal(list.size), " ", what});
  }

  template <typename Words>
  int Intern(Words& words, std::string_view word, size_t place, const char* what) {
    for (int i = 0; i < words.size; ++i) {
      if (words[i] == word) return i;
    }
    NeedRoom(words, place, what);
    return words.Add(word), words.size - 1;
  }

  TVM_FFI_OUTLINE void ParseText(Parameter& parameter) {
    current_ = &parameter;
    at_ = 0;
    if (parameter.text.size() > kMostCharacters) {
      Fail(kMostCharacters, {"the text can have at most ", Decimal(kMostCharacters), " bytes"});
    }
    if (parameter.type == Type::kOther || parameter.type == Type::kInteger) {
      Fail(0, {"only a TensorView, Tensor or DLTensor*, or an optional one, can have a contract"});
    }
    ParseMode();
    ParseDTypes();
    ParseSizes();
    for (bool has_layout = false, has_device = false; Here() != parameter.text.size();) {
      ParseOption(has_layout, has_device);
    }
    if (parameter.has_default && parameter.fallback.raw().type_index != kTVMFFINone) {
      Fail(0, {"the default of a tensor can only be None"});
    }
    if (parameter.has_default && !parameter.optional && parameter.mode != Mode::kOut) {
      Fail(0, {"only an optional tensor or an `out` can have a default"});
    }
    parameter.has_default |= parameter.mode == Mode::kOut;
    if (parameter.is_result()) contract_.results.Add(&parameter);
  }

  TVM_FFI_OUTLINE void ParseMode() {
    size_t place = Here();
    bool marked = current_->says_optional = TakeWord("optional");
    if (marked && current_->type == Type::kTensor) {
      Fail(place, {"the parameter's type is not optional"});
    }
    current_->optional = marked || current_->type == Type::kOptionalTensor;
    current_->mode = TakeWord("mut") ? Mode::kMut : TakeWord("out") ? Mode::kOut : Mode::kRead;
  }

  TVM_FFI_OUTLINE void ParseDTypes() {
    size_t place = Here();
    if (IsUpper(Next())) {
      current_->dtype_variable =
          Intern(contract_.dtype_variables, TakeWord(), place, "dtype variables");
      if (!Take("=")) return;
    }
    do {
      place = Here();
      DLDataType dtype = TakeDType();
      NeedRoom(current_->dtypes, place, "dtypes");
      if (current_->dtypes.size != 0 && current_->Allows(dtype))
        Fail(place, {Since(place), " is listed twice"});
      current_->dtypes.Add(dtype);
    } while (Take("|"));
  }

  // Only the name that the dtype prints as, since a reader may take `float` or `int` for 64 bits.
  TVM_FFI_OUTLINE DLDataType TakeDType() {
    size_t place = Here();
    std::string_view word = TakeWord();
    if (word.empty()) Fail(place, {"expected a dtype, such as float32, or a variable, such as T"});
    for (uint8_t bits : {32, 64, 128}) {
      if (word == DTypeName({kDLComplex, bits, 1})) return {kDLComplex, bits, 1};
    }
    TVMFFIByteArray span{word.data(), word.size()};
    DLDataType dtype{};
    if (TVMFFIDataTypeFromString(&span, &dtype) != 0) TakeRaised(), dtype = {};
    bool odd_width = (dtype.bits & (dtype.bits - 1)) != 0 && dtype.code <= kDLBool;
    if (dtype.bits == 0 || odd_width || dtype.code == kDLOpaqueHandle ||
        (dtype.code == kDLFloat && dtype.bits < 16)) {
      Fail(place, {word, " is no dtype; a variable starts with a capital letter and stands first"});
    }
    if (DTypeName(dtype) != word) Fail(place, {"write ", word, " in full, as ", DTypeName(dtype)});
    return dtype;
  }

  TVM_FFI_OUTLINE void ParseSizes() {
    size_t start = Here();
    if (!Take("[")) Fail(start, {"expected the sizes in brackets, such as [n, 3], [...] or []"});
    current_->leading = Take("...");
    for (bool first = !current_->leading; !Take("]"); first = false) {
      if (!first && !Take(",")) Fail(Here(), {"expected `,` or `]`"});
      NeedRoom(current_->sizes, Here(), "axes");
      ParseSize(current_->sizes.Add({}));
    }
    current_->sizes_text = Since(start);
  }

  TVM_FFI_OUTLINE void ParseSize(Size& size) {
    size.place = static_cast<int>(Here());
    if (Take("...")) Fail(size.place, {"`...` can only stand first"});
    if (TakeWord("_")) return;
    for (int sign = 1; sign != 0; sign = Take("+") ? 1 : Take("-") ? -1 : 0) {
      NeedRoom(size.terms, Here(), "terms in a size");
      Term& term = size.terms.Add({sign, {}});
      do {
        ParseFactor(size, term);
      } while (Take("*"));
    }
    const Term& first = size.terms[0];
    if (size.terms.size != 1) return;
    if (first.names.size == 0) size.only_number = first.factor;
    if (first.names.size == 1 && first.factor == 1) size.only_name = first.names[0];
  }

  TVM_FFI_OUTLINE void ParseFactor(Size& size, Term& term) {
    size_t place = Here();
    if (IsDigit(Next())) {
      if (!__builtin_mul_overflow(term.factor, TakeNumber(), &term.factor)) return;
      Fail(place, {"the product does not fit 64 bits"});
    }
    std::string_view word = TakeWord();
    if (word.empty() || word == "_") Fail(place, {"expected a number or the name of a size"});
    NeedRoom(term.names, place, "names in a product");
    int name = term.names.Add(Intern(contract_.size_names, word, place, "names of sizes"));
    size.repeated |= size.names & Bit(name);
    size.names |= Bit(name);
    for (int i = 0; i < contract_.count; ++i) {
      Parameter& named = contract_.parameters[i];
      if (named.name != word || named.size_name == name) continue;
      if (named.type != Type::kInteger) Fail(place, {"the parameter ", word, " is no integer"});
      named.size_name = name;
      contract_.integers.Add(&named);
    }
  }

  TVM_FFI_OUTLINE void ParseOption(bool& has_layout, bool& has_device) {
    size_t place = Here();
    if (!has_device && Take("@")) return has_device = true, ParseDeviceName();
    if (current_->alignment == 1 && TakeWord("align") && Take("=")) {
      int64_t bytes = TakeNumber();
      if (bytes < 2 || bytes > kMostAlignment || (bytes & (bytes - 1)) != 0) {
        Fail(place, {"an alignment is a power of two from 2 to ", Decimal(kMostAlignment)});
      }
      current_->alignment = static_cast<int>(bytes);
      return;
    }
    at_ = place;
    std::string_view word = TakeWord();
    if (std::exchange(has_layout, true) || (word != "strided" && word != "last_contiguous")) {
      Fail(place, {"expected the end, or once each: `strided` or `last_contiguous`; an alignment, "
                   "such as `align=16`; a device, such as `@cpu`"});
    }
    current_->layout = word == "strided" ? Layout::kStrided : Layout::kLastContiguous;
  }

  TVM_FFI_OUTLINE void ParseDeviceName() {
    size_t place = Here();
    std::string_view word = TakeWord();
    for (const DeviceName& known : kDeviceNames) {
      if (word != known.name) continue;
      if (contract_.device != nullptr && contract_.device->type != known.type) {
        Fail(place, {"all tensors share one device, and another is on ", contract_.device->name});
      }
      contract_.device = &known;
      return;
    }
    Fail(place, {"expected a kind of device, such as cpu or cuda"});
  }

  // A variable's bound holds wherever the variable stands.
  TVM_FFI_OUTLINE void ShareBounds() {
    for (const Parameter* from : contract_.tensors) {
      const Parameter& bounded = *from;
      if (bounded.dtype_variable < 0 || bounded.dtypes.size == 0) continue;
      for (Parameter* tensor : contract_.tensors) {
        current_ = tensor;
        if (current_->dtype_variable != bounded.dtype_variable) continue;
        if (current_->dtypes.size == 0) current_->dtypes = bounded.dtypes;
        bool same = current_->dtypes.size == bounded.dtypes.size;
        for (DLDataType dtype : bounded.dtypes) same &= current_->Allows(dtype);
        if (!same) Fail(current_->text.find('='), {bounded.name, " gives another bound"});
      }
    }
  }

  // The names that every call settles, if it also has the tensor `extra`.
  TVM_FFI_OUTLINE Names Settled(const Parameter* extra) const {
    Names known = 0, before;
    for (const Parameter* integer : contract_.integers) known |= Bit(integer->size_name);
    do {
      before = known;
      for (const Parameter* tensor : contract_.tensors) {
        if (!tensor->always_given() && tensor != extra) continue;
        for (const Size& size : tensor->sizes) known |= size.Decidable(known) ? size.names : 0;
      }
    } while (known != before);
    return known;
  }

  // Every size can be checked, and every result can be allocated.
  TVM_FFI_OUTLINE void RequireSettled() {
    const char* why = " must follow from a tensor that is neither optional nor `out`";
    for (Parameter* tensor : contract_.tensors) {
      current_ = tensor;
      bool result = current_->is_result();
      Names known = Settled(result ? nullptr : current_);
      for (const Size& size : current_->sizes) {
        if (result && size.terms.size == 0) Fail(size.place, {"an `out` cannot have any size"});
        if (Names open = size.names & ~known) {
          Fail(size.place,
               {"the other arguments do not settle ", contract_.size_names[__builtin_ctzll(open)]});
        }
      }
      if (!result) continue;
      bool has_dtype = current_->dtypes.size == 1, has_leading = !current_->leading;
      for (const Parameter* input : contract_.tensors) {
        if (!input->always_given()) continue;
        has_dtype |= input->dtype_variable >= 0 && input->dtype_variable == tensor->dtype_variable;
        has_leading |= input->leading;
      }
      at_ = current_->text.find("out") + 3;
      if (!has_dtype) Fail(Here(), {"the dtype of an `out`", why});
      if (!has_leading) Fail(current_->text.find("..."), {"the `...` of an `out`", why});
    }
  }

  Contract& contract_;
  Parameter* current_ = nullptr;
  size_t at_ = 0;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_PARSER_H_
