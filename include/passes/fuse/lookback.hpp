// Finds the node whose result reaches a value through nothing but reshapes and permutes that nobody else reads.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

class Lookback {
 public:
  /// `axis`, if given, is followed back too.
  explicit Lookback(Value value, std::optional<Int> axis = {}) : source_(value), axis_(axis) {
    constexpr Int farthest = 8;
    while (source_.use_count() == 1 && is_any<Reshape, Permute>(source_.node()) && moves_.length() < farthest) {
      const Value from = source_.node().operand(0);
      if (const auto permutation = made_by<Permute>(source_); axis_ && permutation) {
        axis_ = (*permutation)->dims[*axis_];
      } else if (axis_) {
        axis_ = axis_after_reshape(source_.shape(), *axis_, from.shape());
        lost_axis_ = lost_axis_ || !axis_;
      }
      moves_ = moves_.inserting(0, &source_.node());
      source_ = from;
    }
  }

  const Node& producer() const { return source_.node(); }

  /// Whether a rule may change the producer: nothing else reads it, and the axis is its last.
  bool is_exclusive() const {
    return source_.use_count() == 1 && !lost_axis_ && (!axis_ || *axis_ == source_.rank() - 1);
  }

  /// Takes `replacement` through the same moves.
  Value replay(Builder<SameOps> b, Value replacement) const {
    for (const Node* move : moves_) replacement = b.rebuild(*move, {replacement})[0];
    return replacement;
  }

 private:
  Value source_;
  std::optional<Int> axis_;
  bool lost_axis_ = false;
  Nodes moves_;
};

}  // namespace lowering::detail
