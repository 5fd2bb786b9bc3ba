// Reads the notation of contracts:
//
//   text   = {"optional" | "list" | "mut" | "out" | "scratch"} dtypes shapes {option}
//   dtypes = choice | variable ["=" choice]        choice = dtype {"|" dtype}
//   shapes = shape {"|" shape} ["if" formula "else" shapes]
//   shape  = "[" [("..." | axis) {"," axis}] "]"   axis   = "_" | "*_" | "*" name | formula
//   option = "strided" | "last_contiguous" | ("align=" | "row_align=") number
//          | "alias=" name {"|" name} | "host" | "@" device
#ifndef TVM_FFI_IMPL_CONTRACT_PARSER_H_
#define TVM_FFI_IMPL_CONTRACT_PARSER_H_

#include <tvm/ffi/impl/contract/formula_parser.h>
#include <tvm/ffi/impl/contract/inference.h>

namespace tvm::ffi::impl::contract {

class TVM_FFI_LOCAL Parser : public FormulaParser {
 public:
  using FormulaParser::FormulaParser;

  // Fills in the contract from the names, types and texts of its parameters.
  TVM_FFI_OUTLINE void ParseParameters() {
    if (contract_.count > kMostParameters) {
      Writer write;
      write("%s: a function with a contract can have at most %d parameters",
            contract_.label.c_str(), kMostParameters);
      write.Raise("ValueError");
    }
    // A formula may ask what a later parameter is, so all the modes come first.
    const char* rest[kMostParameters];
    for (int i = 0; i < contract_.count; ++i) {
      Parameter& each = contract_.parameters[i];
      if (each.has_text) Open(each), ParseMode(), rest[i] = Here();
      if (!each.has_text && (each.type == Type::kTensor || each.type == Type::kList)) {
        contract_.bystanders.Add(&each);
      }
    }
    for (int i = 0; i < contract_.count; ++i) {
      if (contract_.parameters[i].has_text) Open(contract_.parameters[i]), ParseRest(rest[i]);
    }
    for (int turn = 0; turn < 4; ++turn) {
      for (int i = 0; i < contract_.count; ++i) {
        Parameter& each = contract_.parameters[i];
        if (!each.has_text || 2 * (each.mode >= Mode::kOut) + each.is_ambiguous != turn) continue;
        each.order = contract_.tensors.size;
        contract_.tensors.Add(&each);
      }
    }
    Infer(contract_);
    Names settled = Settled(contract_, Calls::kWithAll);
    for (Parameter* tensor : contract_.tensors)
      Open(*tensor), ShareBound(), RequireCheckable(settled);
  }

  // Follows ParseParameters.
  TVM_FFI_OUTLINE void ParseCondition(std::string_view text) {
    StartCopy(text, "the condition");
    NeedRoom(contract_.conditions.size, kMostNames, Here(), "conditions");
    contract_.conditions.Add(ParseSettled());
    if (!AtEnd()) Fail(Here(), "expected an operator or the end");
  }

  // Returns the start of the copy.
  TVM_FFI_OUTLINE const char* StartCopy(std::string_view text, const char* subject,
                                        size_t most = kMostCharacters) {
    size_t size = text.size() <= most ? text.size() : most + 1;
    auto* copy = static_cast<char*>(contract_.Keep(size + 1));
    std::memcpy(copy, text.data(), size);
    return Start({copy, size}, subject, "", most), copy;
  }

  // A formula that may name only what the parameters settle.
  TVM_FFI_OUTLINE const Formula* ParseSettled() {
    const Formula* formula = ParseFormula();
    return RequireSettled(formula, Settled(contract_, Calls::kWithAll)), formula;
  }

 private:
  TVM_FFI_OUTLINE void Open(Parameter& parameter) {
    current_ = &parameter;
    Start(parameter.text, "the contract of ", parameter.name.c_str());
  }

  TVM_FFI_OUTLINE void ParseMode() {
    Parameter& tensor = *current_;
    const char* start = tensor.text.c_str();
    if (tensor.type < Type::kTensor) {
      Fail(start,
           "only a TensorView, Tensor, DLTensor* or Array<Tensor>, or an optional one, can have a "
           "contract");
    }
    bool is_typed = tensor.type != Type::kUnknown;
    for (const char* place = nullptr; place != Here();) {
      place = Here();
      if (!tensor.says_optional && (tensor.says_optional = Take("optional")) && is_typed &&
          !tensor.optional) {
        Fail(place, "the parameter's type is not optional");
      }
      const char* word = Here();
      if (!tensor.says_list && (tensor.says_list = Take("list")) && tensor.type == Type::kTensor) {
        Fail(word, "the parameter's type is no list");
      }
      for (int mode = 1; mode < 4 && tensor.mode == Mode::kRead; ++mode) {
        if (Take(kModes[mode])) tensor.mode = static_cast<Mode>(mode);
      }
    }
    tensor.optional |= tensor.says_optional;
    tensor.is_list = tensor.says_list || tensor.type == Type::kList;
    if (tensor.has_default && tensor.fallback.raw().type_index != kTVMFFINone && !tensor.is_list) {
      Fail(start, "the default of a tensor can only be None");
    }
    if (tensor.has_default && !tensor.optional && !tensor.is_list && tensor.mode < Mode::kOut) {
      Fail(start, "only an optional tensor, an `out` or a `scratch` can have a default");
    }
    if (tensor.mode != Mode::kRead) contract_.written.Add(&tensor);
    if (tensor.is_result()) contract_.results.Add(&tensor);
    if (tensor.is_allocated()) contract_.allocated.Add(&tensor);
  }

  TVM_FFI_OUTLINE void ParseRest(const char* place) {
    MoveTo(place);
    ParseDTypes();
    place = Here();
    const Shape* shapes = current_->shapes = ParseShapes();
    current_->shapes_text = Since(place);
    current_->has_choice = shapes->alternative != nullptr || shapes->otherwise != nullptr;
    for (bool has_layout = false, has_place = false; !AtEnd();) ParseOption(has_layout, has_place);
    if (current_->alignment < current_->row_alignment)
      current_->alignment = current_->row_alignment;
    current_->has_extras |= current_->alignment != 1;
    current_->is_usual =
        shapes->is_plain && !(current_->has_choice || current_->is_list || current_->host);
  }

  TVM_FFI_OUTLINE void ParseDTypes() {
    const char* place = Here();
    const Parameter* named = FindParameter(TakeWord());
    bool is_variable = IsUpper(*place) || Is(named, Type::kDType) || (named && *Here() == '.');
    MoveTo(place);
    if (is_variable) {
      Variable& variable = TakeVariable(true);
      current_->dtype_variable = variable.index;
      if (!Take("=")) return;
      if (variable.bound == nullptr) variable.bound = current_;
    }
    do {
      place = Here();
      DLDataType dtype = TakeDType();
      NeedRoom(current_->dtypes.size, kMostDTypes, place, "dtypes");
      if (current_->dtypes.size != 0 && current_->Allows(dtype)) {
        Fail(place, "%t is listed twice", dtype);
      }
      current_->dtypes.Add(dtype);
    } while (Take("|"));
  }

  // Only a name in full, since a reader may take `float` or `int` for 64 bits.
  TVM_FFI_OUTLINE DLDataType TakeDType() {
    const char* place = Here();
    std::string_view word = TakeWord();
    if (word.empty()) Fail(place, "expected a dtype, such as float32, or a variable, such as T");
    DLDataType dtype{};
    if (!ReadDType(word, &dtype) || dtype.bits == 0 || dtype.code == kDLOpaqueHandle ||
        ((dtype.bits & (dtype.bits - 1)) != 0 && dtype.code <= kDLBool) ||
        (dtype.code == kDLFloat && dtype.bits < 16)) {
      Fail(place,
           "%v is no dtype; a variable starts with a capital letter and stands first, or is "
           "a dtype parameter",
           &word);
    }
    Writer ours, torchs;
    ours("%t", dtype);
    torchs("%t_x%d", DLDataType{dtype.code, dtype.bits, 1}, dtype.lanes);
    if (!Same(ours.text, word) && !Same(torchs.text, word)) {
      Fail(place, "write %v in full, as %t", &word, dtype);
    }
    return dtype;
  }

  TVM_FFI_OUTLINE const Shape* ParseShapes() {
    Shape* first = ParseShape();
    for (Shape* last = first; Take("|");) {
      Shape* next = ParseShape();
      for (const Shape* each = first; each != nullptr; each = each->alternative) {
        current_->is_ambiguous |= each->single == next->single || each->runs + next->runs != 0;
      }
      last->alternative = next, last = next;
    }
    if (!Take("if")) return first;
    first->condition = ParseFormula(Op::kOr);
    Expect("else");
    first->otherwise = ParseShapes();
    return first;
  }

  TVM_FFI_OUTLINE Shape* ParseShape() {
    const char* start = Here();
    if (!Take("[")) Fail(start, "expected the sizes in brackets, such as [n, 3], [...] or []");
    auto* shape = static_cast<Shape*>(contract_.Keep(sizeof(Shape)));
    for (int count = 0, open_runs = 0; !Take("]"); ++count) {
      if (count != 0 && !Take(",")) Fail(Here(), "expected `,` or `]`");
      const char* place = Here();
      NeedRoom(count - (count != 0 && shape->axes[0].kind == Axis::kRun), kMostAxes, place, "axes");
      const Axis& axis = shape->axes[count] = ParseAxis(count == 0);
      ++(axis.kind == Axis::kRun ? shape->runs : shape->single);
      if (axis.formula != nullptr) shape->names |= axis.formula->names;
      shape->is_open |= axis.formula == nullptr;
      if (axis.kind == Axis::kRun && axis.name < 0) NeedRoom(open_runs++, 1, place, "`*_`");
    }
    shape->text = Since(start);
    const Axis& first = shape->axes[0];
    shape->is_plain =
        shape->runs == (first.kind == Axis::kRun && first.name >= 0) && *Here() != '|';
    shape->most_spare = shape->runs == 0 ? 0 : INT32_MAX;
    shape->last = shape->end() - (shape->end() != shape->begin());
    return shape;
  }

  TVM_FFI_OUTLINE Axis ParseAxis(bool is_first) {
    const char* place = Here();
    if (Take("_")) return {Axis::kAny, -1, nullptr};
    bool is_leading = Take("...");
    if (is_leading && !is_first)
      Fail(place, "`...` can only stand first; name the run, as in *rows");
    if (is_leading || Take("*")) {
      if (!is_leading && Take("_")) return {Axis::kRun, -1, nullptr};
      int name = (is_leading ? Intern(Since(place), nullptr) : TakeVariable()).index;
      const Formula* run = Leaf(place, Op::kProduct, name);
      Use(run, Variable::kInteger);
      return {Axis::kRun, name, run, run->names};
    }
    const Formula* size = ParseFormula();
    if (size->op == Op::kNumber && size->number < 0) {
      Fail(place, "expected a number that is not negative; `_` is any extent");
    }
    MarkSizes(size);
    if (size->op == Op::kName)
      return {Axis::kName, static_cast<int>(size->number), size, size->names};
    current_->has_extras |= size->op != Op::kNumber;
    return {Axis::kFormula, -1, size, 0, size->op == Op::kNumber ? size->number : -1};
  }

  // A name in an extent is a size, unless the formula tests it or bounds it.
  TVM_FFI_OUTLINE void MarkSizes(const Formula* formula) {
    if (formula->op == Op::kName) contract_.names[formula->number]->is_size = true;
    if (formula->op < Op::kAdd || formula->op == Op::kMin || formula->op == Op::kMax) return;
    MarkSizes(formula->a), MarkSizes(formula->b);
  }

  TVM_FFI_OUTLINE void ParseOption(bool& has_layout, bool& has_place) {
    Parameter& tensor = *current_;
    const char* place = Here();
    if (!has_place && ((tensor.host = Take("host")) || Take("@"))) {
      has_place = true;
      if (!tensor.host) ParseDeviceName();
    } else if (tensor.alignment == 1 && Take("align")) {
      tensor.alignment = ParseAlignment(place);
    } else if (tensor.row_alignment == 1 && Take("row_align")) {
      tensor.row_alignment = ParseAlignment(place);
    } else if (Take("alias")) {
      ParseAliases(place);
    } else if (!has_layout && (has_layout = Take("strided") || Take("last_contiguous"))) {
      tensor.layout = *place == 's' ? Layout::kStrided : Layout::kLastContiguous;
    } else {
      Fail(place,
           "expected the end, or once each: `strided` or `last_contiguous`; an alignment, such as "
           "`align=16` or `row_align=16`; `alias=x`; `host` or a device, such as `@cpu`");
    }
  }

  TVM_FFI_OUTLINE int ParseAlignment(const char* place) {
    Expect("=");
    int64_t bytes = TakeNumber();
    if (bytes >= 2 && bytes <= kMostAlignment && (bytes & (bytes - 1)) == 0) {
      return static_cast<int>(bytes);
    }
    Fail(place, "an alignment is a power of two from 2 to %d", kMostAlignment);
  }

  TVM_FFI_OUTLINE void ParseAliases(const char* place) {
    if (current_->mode == Mode::kRead) Fail(place, "only a tensor that is written has an `alias`");
    Expect("=");
    do {
      place = Here();
      const Parameter* other = FindParameter(TakeWord());
      if (other == current_ || !(Is(other, Type::kTensor) || Is(other, Type::kList))) {
        Fail(place, "expected the name of another tensor");
      }
      NeedRoom(current_->aliases.size, kMostDTypes, place, "aliases");
      current_->aliases.Add(other);
    } while (Take("|"));
  }

  TVM_FFI_OUTLINE void ParseDeviceName() {
    const char* place = Here();
    for (const DeviceName& known : kDeviceNames) {
      if (!Take(known.name)) continue;
      if (contract_.device != nullptr && contract_.device->type != known.type) {
        Fail(place, "all tensors but those marked `host` share one device, and another is on %s",
             contract_.device->name);
      }
      contract_.device = &known;
      return;
    }
    Fail(place, "expected a kind of device, such as cpu or cuda");
  }

  // A variable's bound holds wherever the variable stands.
  TVM_FFI_OUTLINE void ShareBound() {
    if (current_->dtype_variable < 0) return;
    const Parameter* bound = contract_.dtype_variables[current_->dtype_variable]->bound;
    if (bound == nullptr) return;
    if (current_->dtypes.size == 0) current_->dtypes = bound->dtypes;
    bool same = current_->dtypes.size == bound->dtypes.size;
    for (DLDataType dtype : bound->dtypes) same &= current_->Allows(dtype);
    if (!same) Fail(std::strchr(current_->text.c_str(), '='), "%p gives another bound", bound);
  }

  TVM_FFI_OUTLINE void RequireCheckable(Names settled) {
    for (const Shape* group = current_->shapes; group != nullptr; group = group->otherwise) {
      RequireSettled(group->condition, settled);
      for (const Shape* shape = group; shape != nullptr; shape = shape->alternative) {
        for (const Axis& axis : *shape) RequireSettled(axis.formula, settled);
      }
    }
  }

  Parameter* current_ = nullptr;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_PARSER_H_
