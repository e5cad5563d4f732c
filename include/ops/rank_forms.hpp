// Forms that ops of several families have at some rank.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "all.hpp"

namespace lowering {

namespace detail {

inline Int highest_rank(const Node& node) {
  Int rank = 0;
  for (Int i = 0; i < node.operand_count(); ++i) rank = std::max(rank, node.operand(i).rank());
  for (const Type& type : node.types()) rank = std::max(rank, type.rank());
  return rank;
}

}  // namespace detail

/// An op that can be viewed at a lower rank, and is above that one.
template <Int highest>
struct RankAbove : Form<AnyOp> {
  static constexpr Int limit = highest;

  static bool may_be_in(std::type_identity<RankAbove>, const Graph& graph) { return graph.highest_rank_ever() > limit; }
  static bool matches(const Node& node) {
    return detail::highest_rank(node) > limit && !is_any<Reshape, Permute, Identity>(node) &&
           (node.op().layout != Layout::Fixed || is_any<MatMul, Gather, TopK>(node));
  }
};

/// An op above rank 4, which most accelerators lack.
using HighRank = RankAbove<4>;

/// An elementwise op that broadcasts an operand of lower rank.
struct UnequalRanks : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (node.op().layout != Layout::Pointwise) return false;
    const Values operands = node.operands();
    return ranges::any_of(operands, [&](Value x) { return x.rank() != node.result().rank(); });
  }
};

/// A batch of one in front of a matrix.
struct UnitBatch : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (detail::highest_rank(node) != 3 || node.types().size() != 1 || node.result().rank() != 3 ||
        node.result().size(0) != 1)
      return false;
    if (node.op().layout == Layout::Pointwise) return true;
    const auto* reduction = node.args_if<ReduceArgs>();
    return reduction != nullptr && reduction->dim == Ints{2};
  }
};

}  // namespace lowering
