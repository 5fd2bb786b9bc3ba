// Fits the shape of a tensor to its contract, and learns the names in it.
#ifndef TVM_FFI_IMPL_CONTRACT_SHAPES_H_
#define TVM_FFI_IMPL_CONTRACT_SHAPES_H_

#include <tvm/ffi/impl/contract/findings.h>
#include <tvm/ffi/impl/contract/inference.h>

namespace tvm::ffi::impl::contract {

struct TVM_FFI_LOCAL ShapeCheck : Findings {
  using Findings::Findings;

  // Where a fault lies: for kRank and kSize the shape, and for kSize its axis.
  const Shape* bad_shape;
  const Axis* bad_axis;

 protected:
  // The usual case of FitShapes, for a plain shape, in one pass that also finds whether the tensor
  // is row-major. If so, `count` is that of its elements, and otherwise 0. It leaves out formulas.
  TVM_FFI_INLINE bool FitsNames(const Parameter& rule, const Shape& shape, const DLTensor& given,
                                Names& seen, uint64_t& count) {
    const int64_t *extents = given.shape, *strides = given.strides;
    int64_t at = given.ndim, spare = at - shape.single;
    if (TVM_FFI_PREDICT_FALSE(static_cast<uint64_t>(spare) > shape.most_spare ||
                              strides == nullptr))
      return false;
    uint64_t step = 1, gaps = 0;
    for (const Axis* axis = shape.last; at != spare; --axis) {
      int64_t extent = extents[--at];
      gaps |= strides[at] ^ step, step *= extent;
      if (seen & axis->bit) {
        if (TVM_FFI_PREDICT_FALSE(extent != sizes[axis->name])) return false;
      } else if (TVM_FFI_PREDICT_TRUE(axis->bit != 0)) {
        seen |= axis->bit, sizes[axis->name] = extent, size_from[axis->name] = &rule;
      } else if (axis->number >= 0 && extent != axis->number) {
        return false;
      }
    }
    if (shape.runs != 0) {
      const Axis& run = shape.axes[0];
      if (!(seen & run.bit)) {
        seen |= run.bit, sizes[run.name] = spare, runs[run.name] = extents,
                         size_from[run.name] = &rule;
      } else if (TVM_FFI_PREDICT_FALSE(spare != sizes[run.name])) {
        return false;
      }
      for (const int64_t* earlier = runs[run.name]; at-- != 0; step *= extents[at]) {
        if (TVM_FFI_PREDICT_FALSE(extents[at] != earlier[at])) return false;
        gaps |= strides[at] ^ step;
      }
    }
    return count = gaps == 0 ? step : 0, true;
  }

  // What FitsNames leaves out.
  TVM_FFI_INLINE bool FitsFormulas(const Parameter& rule, const Shape& shape,
                                   const DLTensor& given) {
    const Axis* axis = shape.last;
    for (int at = given.ndim; at-- != given.ndim - shape.single; --axis) {
      if (axis->kind != Axis::kFormula || axis->number >= 0) continue;
      if (FitAxis(rule, shape, *axis, given.shape[at]) != Fault::kNone) return false;
    }
    return true;
  }

  TVM_FFI_OUTLINE Fault FitShapes(const Parameter& rule, const DLTensor& given) {
    const Shape* group = GroupOf(rule);
    if (group == nullptr) return status == Status::kUnknown ? Undecided() : Fault::kFormula;
    Names before = known;
    const Shape* nearest = nullptr;
    int of_rank = 0;
    for (const Shape* shape = group; shape != nullptr; shape = shape->alternative) {
      Fault fault = Fit(rule, *shape, given);
      // With symbols, another shape may be the one that fits in the end.
      if (fault == Fault::kNone && has_symbols && rule.is_ambiguous) known = before;
      if (fault == Fault::kNone || fault == Fault::kFormula || group->alternative == nullptr) {
        return fault;
      }
      if (fault == Fault::kSize) ++of_rank, nearest = shape;
      known = before;
    }
    return of_rank == 1 ? Fit(rule, *nearest, given) : (bad_shape = group, Fault::kNoShape);
  }

  bool postponed = false;  // whether something waits for a name that a later argument may settle
  bool is_last_round = false;

 private:
  Fault Misfit(const Shape& shape, const Axis& axis) {
    return bad_shape = &shape, bad_axis = &axis, Fault::kSize;
  }

  Fault Undecided() {
    postponed = true;
    return is_last_round && !has_symbols ? Fault::kUndecided : Fault::kNone;
  }

  // The runs that are known say how many axes the other has.
  TVM_FFI_OUTLINE Fault Fit(const Parameter& rule, const Shape& shape, const DLTensor& given) {
    int open = shape.runs < 2 ? shape.runs : OpenRuns(shape, known);
    Names measured = shape.runs == 1 ? 0 : known;
    int64_t spare = given.ndim - shape.single;
    for (const Axis& axis : shape) {
      if (axis.kind != Axis::kRun || axis.name < 0) continue;
      if (measured & Bit(axis.name)) spare -= sizes[axis.name];
      if (!(known & Bit(axis.name))) bad_formula = axis.formula;
    }
    if (spare < 0 || (spare != 0 && open == 0)) return bad_shape = &shape, Fault::kRank;
    if (open > 1) return Undecided();
    const int64_t* extent = given.shape;
    for (const Axis& axis : shape) {
      if (axis.kind == Axis::kRun) {
        int64_t count = axis.name >= 0 && (measured & Bit(axis.name)) ? sizes[axis.name] : spare;
        if (!FitsRun(rule, axis.name, extent, count)) return Misfit(shape, axis);
        extent += count;
      } else if (Fault fault = FitAxis(rule, shape, axis, *extent++); fault != Fault::kNone) {
        return fault;
      }
    }
    return Fault::kNone;
  }

  bool FitsRun(const Parameter& rule, int name, const int64_t* extents, int64_t count) {
    if (name < 0) return true;
    if (!(known >> name & 1)) return Learn(name, count, rule), runs[name] = extents, true;
    if (count != sizes[name]) return false;
    for (const int64_t* earlier = runs[name]; count-- > 0;) {
      int64_t a = extents[count], b = earlier[count];
      if (TVM_FFI_PREDICT_FALSE(a != b) && a != kSymbolic && b != kSymbolic) return false;
    }
    return true;
  }

  TVM_FFI_OUTLINE Fault FitAxis(const Parameter& rule, const Shape& shape, const Axis& axis,
                                int64_t extent) {
    if (axis.kind == Axis::kAny || (has_symbols && extent == kSymbolic)) return Fault::kNone;
    const Formula* formula = axis.formula;
    // Each turn undoes one operator, on the way down to the unknown name.
    for (;;) {
      Value value = Evaluate(*formula);
      if (value.status > Status::kUnknown) return Fault::kFormula;
      if (value.status == Status::kKnown)
        return value.number == extent ? Fault::kNone : Misfit(shape, axis);
      if (!(formula->names & ~known) || !formula->Decidable(known)) break;
      if (formula->op == Op::kName) {
        if (extent < 0) return Misfit(shape, axis);
        return Learn(static_cast<int>(formula->number), extent, rule), Fault::kNone;
      }
      bool in_first = formula->a->names & ~known;
      Value other = Evaluate(in_first ? *formula->b : *formula->a);
      if (other.status > Status::kUnknown) return Fault::kFormula;
      if (other.status == Status::kUnknown) break;
      if (formula->op == Op::kMultiply) {
        // A factor of 0 hides the unknown name, and any value of it fits.
        if (other.number == 0) return extent == 0 ? Fault::kNone : Misfit(shape, axis);
        if (Apply(Op::kModulo, extent, other.number).number != 0) return Misfit(shape, axis);
        value = Apply(Op::kDivide, extent, other.number);
      } else if (formula->op == Op::kAdd) {
        value = Apply(Op::kSubtract, extent, other.number);
      } else {
        value = Apply(in_first ? Op::kAdd : Op::kSubtract, other.number, extent);
      }
      if (value.status != Status::kKnown) return Misfit(shape, axis);
      extent = value.number;
      formula = in_first ? formula->a : formula->b;
    }
    // What every call settles can only have been hidden by a factor of 0.
    if (!(formula->names & ~known & ~contract.certain)) return postponed = true, Fault::kNone;
    return bad_formula = formula, Undecided();
  }
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_SHAPES_H_
