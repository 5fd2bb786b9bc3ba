// The integer formulas of sizes, conditions and launches. They mean what they do in Python, but
// stay within 64 bits.
#ifndef TVM_FFI_IMPL_CONTRACT_FORMULA_H_
#define TVM_FFI_IMPL_CONTRACT_FORMULA_H_

#include <tvm/ffi/base_detail.h>

#include <string_view>

namespace tvm::ffi::impl::contract {

// A set of variables, each a bit.
using Names = uint64_t;

constexpr Names Bit(int name) { return Names{1} << name; }

// `-a` is kept as `0 - a`, and `not a` as `a == 0`.
// clang-format off
enum class Op : uint8_t {
  kNumber, kText, kName, kLength, kProduct, kIsNone, kStride,
  kIf, kOr, kAnd,
  kEqual, kNotEqual, kLessEqual, kGreaterEqual, kLess, kGreater,
  kAdd, kSubtract, kMultiply, kDivide, kModulo,
  kMin, kMax, kCeilDivide, kRoundUp,
};

TVM_FFI_LOCAL inline constexpr char kSigns[][9] = {
  "number", "text", "name", "len", "prod", "is None", "stride",
  "if", "or", "and",
  "==", "!=", "<=", ">=", "<", ">",
  "+", "-", "*", "//", "%",
  "min", "max", "cdiv", "round_up",
};
// clang-format on

struct TVM_FFI_LOCAL Formula {
  // Whether it can be evaluated, or solved for the one name that is not `known`.
  bool Decidable(Names known) const {
    Names unknown = names & ~known;
    return (unknown & (unknown - 1)) == 0 && (unknown & ~linear) == 0;
  }

  Op op;
  int parts;  // itself and all below it
  // The number; or the index of the text, of the variable, or for kIsNone and kStride, of the
  // parameter.
  int64_t number;
  const Formula *a, *b, *condition;
  Names names;
  Names linear;  // those that occur once, and only under sums, differences and products
  std::string_view text;
};

enum class Status { kKnown, kUnknown, kOverflow, kDivisionByZero, kNoSuchAxis };

struct Value {
  int64_t number;
  Status status = Status::kKnown;
};

TVM_FFI_LOCAL inline Value Divide(Op op, int64_t a, int64_t b) {
  if (b == 0) return {0, Status::kDivisionByZero};
  if (a == INT64_MIN && b == -1) {
    if (op == Op::kModulo || op == Op::kRoundUp) return {op == Op::kModulo ? 0 : a};
    return {0, Status::kOverflow};
  }
  int64_t quotient = a / b, rest = a % b;
  if (rest != 0 && (rest < 0) != (b < 0)) --quotient, rest += b;
  if (op == Op::kDivide) return {quotient};
  if (op == Op::kModulo) return {rest};
  quotient += rest != 0;
  bool overflow = op == Op::kRoundUp && __builtin_mul_overflow(quotient, b, &quotient);
  return {quotient, overflow ? Status::kOverflow : Status::kKnown};
}

// For kEqual and what follows it.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline Value Apply(Op op, int64_t a, int64_t b) {
  bool overflow;
  // clang-format off
  switch (op) {
    case Op::kEqual: return {a == b};
    case Op::kNotEqual: return {a != b};
    case Op::kLessEqual: return {a <= b};
    case Op::kGreaterEqual: return {a >= b};
    case Op::kLess: return {a < b};
    case Op::kGreater: return {a > b};
    case Op::kMin: return {a < b ? a : b};
    case Op::kMax: return {a < b ? b : a};
    case Op::kAdd: overflow = __builtin_add_overflow(a, b, &a); break;
    case Op::kSubtract: overflow = __builtin_sub_overflow(a, b, &a); break;
    case Op::kMultiply: overflow = __builtin_mul_overflow(a, b, &a); break;
    default: return Divide(op, a, b);
  }
  // clang-format on
  return {a, overflow ? Status::kOverflow : Status::kKnown};
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_FORMULA_H_
