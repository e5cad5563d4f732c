// Proves that indices lie within their axis, so that nothing need check them.
#pragma once

#include "../../ops/checks.hpp"
#include "integer_ranges.hpp"

namespace lowering::detail {

/// The earliest tensor that holds the same numbers as `index`, each at least once, and no others.
inline Value origin_of_indices(Value index) {
  while (true) {
    const Node& node = index.node();
    const bool only_widens = node.is<Cast>() && is_integer(node.operand(0).dtype()) &&
                             fits_in(range_of(node.operand(0).dtype()), index.dtype());
    const bool only_repeats = node.is<Expand>() && never_above(1, element_count(index.shape()));
    if (!only_widens && !only_repeats && !is_any<Reshape, Permute, Flip>(node)) return index;
    index = node.operand(0);
  }
}

/// The length of the axis whose positions these are, if an op has found them there.
inline std::optional<Size> searched_length(Value index) {
  while (is_any<Reshape, Permute, Flip, Expand, Slice, Gather, CheckIndex>(index.node()) ||
         (made_by<Cast>(index) && is_integer(index.dtype()) && bits_of(index.dtype()) >= 32))
    index = index.node().operand(0);
  const Node& node = index.node();
  if (node.is<Arange>()) return Match<Arange>(node)->end;
  if (node.is<ArgMax>()) return node.operand(0).size(Match<ArgMax>(node)->dim);
  if (node.is<Nonzero>() || (is_any<TopK, DynamicTopK>(node) && index.index() == 1)) return node.operand(0).size(-1);
  return std::nullopt;
}

class IndexBounds {
 public:
  explicit IndexBounds(const Graph& graph) : graph_(&graph) {}

  bool always_passes(const CheckIndexArgs& check) {
    const std::optional<Size> searched = searched_length(check.index);
    if (searched && never_above(*searched, check.length)) return true;
    if (!ranges_) ranges_.emplace(*graph_);
    const Range range = ranges_->of(check.index);
    const double shortest = check.length.range().low;
    return range.low >= (check.may_be_negative ? -shortest : 0) && range.high < shortest;
  }

 private:
  const Graph* graph_;
  std::optional<IntegerRanges> ranges_;  // it walks the whole graph, which most need not
};

}  // namespace lowering::detail
