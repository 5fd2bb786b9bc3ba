// Reads a formula. Its operators bind as Python's do:
//
//   formula    = either ["if" either "else" formula]
//   either     = both {"or" both}                both = test {"and" test}
//   test       = "not" test | sum {comparison sum} | sum ["not"] "in" "(" sum {"," sum} ")"
//   sum        = term {("+" | "-") term}         term = factor {("*" | "//" | "%") factor}
//   factor     = "-" factor | "(" formula ")" | number | string | "True" | "False"
//              | name ["." field] | name "is" ["not"] "None" | function "(" arguments ")"
//
// No word is reserved, so `min` or `if` can still name a size.
#ifndef TVM_FFI_IMPL_CONTRACT_FORMULA_PARSER_H_
#define TVM_FFI_IMPL_CONTRACT_FORMULA_PARSER_H_

#include <tvm/ffi/impl/contract/scanner.h>

namespace tvm::ffi::impl::contract {

class TVM_FFI_LOCAL FormulaParser : public Scanner {
 public:
  using Scanner::Scanner;

  // `loosest` is kIf for a whole formula, and kOr for one that an `else` follows.
  TVM_FFI_OUTLINE const Formula* ParseFormula(Op loosest = Op::kIf) {
    const Formula* formula = Parse(loosest);
    return Use(formula, Variable::kInteger), formula;
  }

  // Refuses a name that is not among the `settled`.
  TVM_FFI_OUTLINE void RequireSettled(const Formula* formula, Names settled) {
    if (formula == nullptr || (formula->names & ~settled) == 0) return;
    for (const Formula* part : {formula->a, formula->b, formula->condition}) {
      RequireSettled(part, settled);
    }
    const Variable& open = *contract_.names[formula->number];
    Fail(formula->text.data(), "the other arguments do not settle %v", &open.name);
  }

 protected:
  // Reads `name` or `name.field`. The variable has no kind until it is used.
  TVM_FFI_OUTLINE Variable& TakeVariable(bool is_dtype = false) {
    const char* place = Here();
    std::string_view word = TakeWord(), field;
    if (word.empty() || Same(word, "_")) Fail(place, "expected a number or the name of a size");
    const Parameter* source = FindParameter(word);
    if (Take(".")) {
      if (!Is(source, Type::kObject)) Fail(place, "%v is no parameter with fields", &word);
      if ((field = TakeWord()).empty()) Fail(Here(), "expected the name of a field");
    } else if (is_dtype && !Is(source, Type::kDType)) {
      source = nullptr;
    }
    return Intern(Since(place), source, field, is_dtype);
  }

  TVM_FFI_OUTLINE Variable& Intern(std::string_view name, const Parameter* source,
                                   std::string_view field = {}, bool is_dtype = false) {
    auto& all = is_dtype ? contract_.dtype_variables : contract_.names;
    for (Variable* each : all) {
      if (Same(each->name, name)) return *each;
    }
    NeedRoom(all.size, is_dtype ? kMostDTypes : kMostNames, name.data(),
             is_dtype ? "dtype variables" : "names");
    auto* made = static_cast<Variable*>(contract_.Keep(sizeof(Variable)));
    *made = {is_dtype ? Variable::kDType : Variable::kUnused,
             all.size,
             false,
             name,
             source,
             field,
             nullptr};
    if (source != nullptr) contract_.sources.Add(made);
    return *all.Add(made);
  }

  // A variable is of one kind wherever it stands.
  TVM_FFI_OUTLINE void Use(const Formula* operand, Variable::Kind kind) {
    const char* place = operand->text.data();
    if ((operand->op == Op::kText) != (kind == Variable::kText) && operand->op != Op::kName) {
      Fail(place, "a string can only be compared with a parameter, by `==`, `!=` or `in`");
    }
    if (operand->op != Op::kName && operand->op != Op::kProduct) return;
    Variable& variable = *contract_.names[operand->number];
    if (operand->op == Op::kProduct) kind = Variable::kRun;
    const char* wanted = kind == Variable::kText  ? "string"
                         : kind == Variable::kRun ? "run of axes"
                                                  : "integer";
    const Parameter* source = variable.source;
    if (source != nullptr &&
        (kind == Variable::kRun ||
         !(Is(source, kind == Variable::kText ? Type::kText : Type::kInteger) ||
           Is(source, Type::kObject)))) {
      Fail(place, "the parameter %v is no %s", &variable.name, wanted);
    }
    if ((variable.kind != kind && variable.kind != Variable::kUnused) ||
        (kind == Variable::kText && source == nullptr)) {
      Fail(place, "%v is no %s", &variable.name, wanted);
    }
    variable.kind = kind;
  }

  TVM_FFI_OUTLINE Formula* Leaf(const char* place, Op op, int64_t number) {
    auto* made = static_cast<Formula*>(contract_.Keep(sizeof(Formula)));
    made->op = op, made->parts = 1, made->number = number, made->text = Since(place);
    if (op >= Op::kName && op <= Op::kProduct) made->names = Bit(static_cast<int>(number));
    if (op == Op::kName) made->linear = made->names;
    return made;
  }

  TVM_FFI_OUTLINE static bool Is(const Parameter* parameter, Type type) {
    if (parameter == nullptr) return false;
    if (parameter->has_text) return type == (parameter->is_list ? Type::kList : Type::kTensor);
    return parameter->type == type || parameter->type == Type::kUnknown;
  }

 private:
  TVM_FFI_OUTLINE Formula* Join(const char* place, Op op, const Formula* a, const Formula* b,
                                const Formula* condition = nullptr) {
    bool of_text =
        (op == Op::kEqual || op == Op::kNotEqual) && (a->op == Op::kText || b->op == Op::kText);
    Formula* made = Leaf(place, op, 0);
    for (const Formula* operand : {a, b, condition}) {
      if (operand == nullptr) continue;
      Use(operand, of_text ? Variable::kText : Variable::kInteger);
      made->names |= operand->names;
      NeedRoom((made->parts += operand->parts) - 1, kMostParts, place, "parts in a formula");
    }
    if (op >= Op::kAdd && a->op == Op::kNumber && b->op == Op::kNumber) {
      Value value = Apply(op, a->number, b->number);
      if (value.status == Status::kKnown) return Leaf(place, Op::kNumber, value.number);
      Fail(b->text.data(), value.status == Status::kOverflow ? "the result does not fit 64 bits"
                                                             : "this divides by zero");
    }
    if (op >= Op::kAdd && op <= Op::kMultiply) {
      made->linear = (a->linear & ~b->names) | (b->linear & ~a->names);
    }
    made->a = a, made->b = b, made->condition = condition;
    return made;
  }

  TVM_FFI_OUTLINE Formula* Not(const char* place, const Formula* a) {
    return Join(place, Op::kEqual, a, Leaf(place, Op::kNumber, 0));
  }

  // One of the operators from `first` to `last`, or kNumber.
  TVM_FFI_OUTLINE Op TakeOp(Op first, Op last) {
    for (auto op = static_cast<int>(first); op <= static_cast<int>(last); ++op) {
      if (Take(kSigns[op])) return static_cast<Op>(op);
    }
    return Op::kNumber;
  }

  // Reads operators that bind at least as tightly as `loosest`.
  TVM_FFI_OUTLINE const Formula* Parse(Op loosest) {
    const char* place = Here();
    const Formula *left = ParseFactor(loosest), *compared = nullptr;
    for (Op op; (op = TakeOp(loosest, Op::kModulo)) != Op::kNumber || loosest <= Op::kEqual;) {
      if (op == Op::kNumber) {
        const Formula* member = ParseMembership(place, left);
        if (member == nullptr) break;
        left = member;
      } else if (op == Op::kIf) {
        const Formula* condition = Parse(Op::kOr);
        Expect("else");
        left = Join(place, op, left, Nested(Op::kIf), condition);
      } else if (op >= Op::kEqual && op < Op::kAdd) {
        const Formula* right = Parse(Op::kAdd);
        left = compared == nullptr ? Join(place, op, left, right)
                                   : Join(place, Op::kAnd, left, Join(place, op, compared, right));
        compared = right;
      } else {
        Op tighter = op == Op::kOr        ? Op::kAnd
                     : op == Op::kAnd     ? Op::kEqual
                     : op < Op::kMultiply ? Op::kMultiply
                                          : Op::kMin;
        left = Join(place, op, left, Parse(tighter));
      }
    }
    if (*Here() == '/' && Here()[1] != '/') Fail(Here(), "write `//`, or `cdiv` to round up");
    return left;
  }

  TVM_FFI_OUTLINE const Formula* Nested(Op loosest) {
    NeedRoom(depth_++, kMostNesting, Here(), "levels of nesting");
    const Formula* formula = Parse(loosest);
    return --depth_, formula;
  }

  // Null if no `in` follows.
  TVM_FFI_OUTLINE const Formula* ParseMembership(const char* place, const Formula* item) {
    bool negated = Take("not");
    if (negated) Expect("in");
    if (!negated && !Take("in")) return nullptr;
    Expect("(");
    Formula* any = nullptr;
    do {
      Formula* one = Join(place, Op::kEqual, item, Nested(Op::kAdd));
      any = any == nullptr ? one : Join(place, Op::kOr, any, one);
    } while (Take(",") && *Here() != ')');
    Expect(")");
    any->text = Since(place);
    return negated ? Not(place, any) : any;
  }

  TVM_FFI_OUTLINE const Formula* ParseFactor(Op loosest) {
    const char* place = Here();
    if (IsDigit(*place)) return Leaf(place, Op::kNumber, TakeNumber());
    if (*place == '"' || *place == '\'') return ParseString();
    if (Take("True") || Take("False")) return Leaf(place, Op::kNumber, *place == 'T');
    if (Take("-")) {
      const Formula* operand = Nested(Op::kMin);
      return Join(place, Op::kSubtract, Leaf(place, Op::kNumber, 0), operand);
    }
    if (Take("(")) {
      const Formula* inner = Nested(Op::kIf);
      return Expect(")"), inner;
    }
    std::string_view word = TakeWord();
    char next = *Here();
    if (Same(word, "not") && loosest <= Op::kEqual &&
        (IsLetter(next) || IsDigit(next) || next == '(' || next == '"' || next == '\'')) {
      return Not(place, Nested(Op::kEqual));
    }
    if (Take("is")) return ParseNoneTest(place, FindParameter(word));
    MoveTo(place);
    if (next == '(') return ParseCall();
    return Leaf(place, Op::kName, TakeVariable().index);
  }

  TVM_FFI_OUTLINE const Formula* ParseString() {
    const char *place = Here(), *end = std::strchr(place + 1, *place);
    if (end == nullptr) Fail(place, "the string has no end");
    std::string_view content(place + 1, end - place - 1);
    int index = 0;
    while (index < contract_.strings.size && !Same(contract_.strings[index], content)) ++index;
    NeedRoom(index, kMostNames, place, "strings");
    if (index == contract_.strings.size) contract_.strings.Add(content);
    return MoveTo(end + 1), Leaf(place, Op::kText, index);
  }

  TVM_FFI_OUTLINE const Formula* ParseNoneTest(const char* place, const Parameter* tested) {
    if (tested == nullptr || (!tested->optional && tested->has_text)) {
      Fail(place, "only an optional parameter can be None");
    }
    bool negated = Take("not");
    Expect("None");
    const Formula* test = Leaf(place, Op::kIsNone, tested->position);
    return negated ? Not(place, test) : test;
  }

  TVM_FFI_OUTLINE const Formula* ParseCall() {
    const char* place = Here();
    Op op = TakeOp(Op::kMin, Op::kRoundUp);
    bool is_length = op == Op::kNumber && Take("len");
    if (op == Op::kNumber) op = is_length || Take("prod") ? Op::kProduct : op;
    if (op == Op::kNumber && !Take("stride")) {
      Fail(place, "the functions are min, max, cdiv, round_up, prod, len and stride");
    }
    Expect("(");
    const char* first = Here();
    Formula* made;
    if (op >= Op::kMin) {
      const Formula* a = Nested(Op::kIf);
      Expect(",");
      do {
        a = made = Join(place, op, a, Nested(Op::kIf));
      } while (op <= Op::kMax && Take(","));
    } else if (const Parameter* named = FindParameter(TakeWord()); op == Op::kNumber) {
      if (!Is(named, Type::kTensor) || !named->has_text) {
        Fail(first, "expected a tensor that has a contract");
      }
      Expect(",");
      made = Leaf(place, Op::kStride, named->position);
      made->a = Nested(Op::kIf);
      if (made->a->op != Op::kNumber) Fail(made->a->text.data(), "the axis must be a number");
    } else if (is_length && (Is(named, Type::kList) || Is(named, Type::kSequence))) {
      Expect(")");
      Variable& length = Intern(Since(place), named);
      length.kind = Variable::kLength;
      return Leaf(place, Op::kLength, length.index);
    } else {
      MoveTo(first);
      made = Leaf(first, Op::kProduct,
                  (Take("...") ? Intern(Since(first), nullptr) : TakeVariable()).index);
      Use(made, Variable::kInteger);
      if (is_length) made->op = Op::kLength;
    }
    Expect(")");
    made->text = Since(place);
    return made;
  }

  int depth_ = 0;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_FORMULA_PARSER_H_
