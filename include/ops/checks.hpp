// What makes a call fail where PyTorch raises an error. The op FailIf itself is in ir/op.hpp, since a graph keeps it.
#pragma once

#include "indexing.hpp"
#include "reduction.hpp"
#include "selection.hpp"

namespace lowering {

/// Indices, and the length of the axis that they must lie in.
struct CheckIndexArgs {
  Value index;
  Size length;
  bool may_be_negative = false;  ///< whether an index may count from the end
};

/// Gives its operand unchanged, and fails the call unless each element is an index into an axis of `length`.
struct CheckIndex {
  using Args = CheckIndexArgs;

  static Type infer(const Args& args) {
    require(is_integer(args.index.dtype()), {"indices must be integers, not ", args.index.dtype()});
    return {args.index.dtype(), args.index.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& index = e[args.index];
    const Int length = e.size(args.length), lowest = args.may_be_negative ? -length : 0;
    for (Int i = 0; i < index.count(); ++i) {
      require(index.integer(i) >= lowest && index.integer(i) < length,
              {"index ", index.integer(i), " is out of range for an axis of size ", length});
    }
    return index;
  }
};

/// An imported program may hold these beside SourceOps. A Lowering drops them, unless it has LowerIndexChecks.
using CheckOps = Set<FailIf, CheckIndex>;

/// Makes CheckIndex, for indices that come from the program.
inline Value checked(Builder<CheckIndex> b, Value index, const Size& length) {
  return b.make<CheckIndex>({index, length});
}

namespace detail {

inline constexpr const char* index_out_of_range = "an index is out of range";

/// Whether an op has found these positions in an axis that is no longer than `length`.
inline bool were_found_within(Value index, const Size& length) {
  while (is_any<Reshape, Permute, Flip, Expand, Slice, Gather, CheckIndex>(index.node()) ||
         (made_by<Cast>(index) && is_integer(index.dtype()) && bits_of(index.dtype()) >= 32))
    index = index.node().operand(0);
  const Node& node = index.node();
  if (node.is<Arange>()) return never_above(Match<Arange>(node)->end, length);
  if (node.is<ArgMax>()) return never_above(node.operand(0).size(Match<ArgMax>(node)->dim), length);
  const bool are_places = node.is<Nonzero>() || (is_any<TopK, DynamicTopK>(node) && index.index() == 1);
  return are_places && never_above(node.operand(0).size(-1), length);
}

using ConditionOps = Set<SizeValue, LessEqual, LogicalAnd, LogicalOr>;

/// Whether a size is 0 or less, as a bool of rank 0. Minima and maxima become logic, which more runtimes have.
inline Value is_not_positive(Builder<ConditionOps> b, const Size& size) {
  const Range range = size.range();
  if (range.low > 0 || range.high <= 0) return b.scalar(range.high <= 0, DType::Bool);
  const Term term = size.terms()[0];
  const Atom& atom = *term.factors[0];
  const bool is_min = atom.kind == Atom::Kind::Min;
  if (to_string(size) != atom.key || (!is_min && atom.kind != Atom::Kind::Max))
    return less_equal(b, b.make<SizeValue>({size - size.offset()}), -size.offset());
  const Value left = is_not_positive(b, atom.left), right = is_not_positive(b, atom.right);
  if (is_constant(left) || is_constant(right)) return is_constant(left) ? right : left;  // or the range had settled it
  return is_min ? logical_or(b, left, right) : logical_and(b, left, right);
}

/// Whether each element of `index` is outside the axis. `length` has rank 0.
inline Value is_out_of_range(Builder<Set<Cast, Sub, Less, GreaterEqual, LogicalOr>> b, Value index, Value length,
                             bool may_be_negative) {
  if (bits_of(index.dtype()) < 32) index = cast(b, index, DType::Int32);
  length = cast(b, length, index.dtype());
  const Value is_below = less(b, index, may_be_negative ? sub(b, 0, length) : b.scalar(0, index.dtype()));
  return logical_or(b, is_below, greater_equal(b, index, length));
}

/// Stands for a check that cannot be written. That refuses the program only where checks are kept.
inline void refuse_to_check(Builder<FailIf> b, const std::string& what) {
  const Value check = b.make<FailIf>({b.scalar(false, DType::Bool), what});
  b.refuse(check.node(), text({"a file cannot check ", what, "; --unchecked leaves the checks out"}));
}

}  // namespace detail

/// Fails the call where `condition` is 0 or less. One that always holds makes no node.
inline void fail_unless(Builder<Set<detail::ConditionOps, FailIf>> b, const Size& condition, std::string message) {
  if (!never_above(1, condition)) b.make<FailIf>({detail::is_not_positive(b, condition), std::move(message)});
}

/// Fails the call where an integer of `x` lies outside `range`. A bound beyond int32 stands for none.
inline void fail_outside(Builder<Set<Cast, Less, Greater, FailIf>> b, Value x, Range range,
                         const std::string& message) {
  if (bits_of(x.dtype()) < 32) x = cast(b, x, DType::Int32);
  if (range.low > lowest_of(DType::Int32)) b.make<FailIf>({less(b, x, detail::truncate(range.low)), message});
  if (range.high < highest_of(DType::Int32)) b.make<FailIf>({greater(b, x, detail::truncate(range.high)), message});
}

/// Which of a runtime's kernels fail by themselves on an index out of range. A target states it as `index_checks`.
struct KernelIndexChecks {
  bool of_gathers = false;
  /// Of those that do not reduce, and in int32: a wider index may lose its high bits on the way.
  bool of_scatters = false;
};

}  // namespace lowering
