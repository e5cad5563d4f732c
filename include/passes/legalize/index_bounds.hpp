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

class IndexBounds {
 public:
  explicit IndexBounds(const Graph& graph) : graph_(&graph) {}

  bool always_passes(const CheckIndexArgs& check) {
    if (were_found_within(check.index, check.length)) return true;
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
