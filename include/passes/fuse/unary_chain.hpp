// A piece of graph that is a function of one element: pointwise ops on one source and on numbers, read by nobody else.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

class UnaryChain {
 public:
  explicit UnaryChain(Value result) : frontier_{result}, reads_{result.use_count()} {}

  /// Takes in nodes of `allowed` ops until the chain again has a single source. False if it cannot.
  bool grow(Items allowed) {
    constexpr Int longest = 16;
    do {
      Int next = 0;
      const auto can_take = [&](Int i) {
        return reads_[i] == frontier_[i].use_count() && matches_any(allowed, frontier_[i].node());
      };
      while (next < frontier_.length() && !can_take(next)) ++next;
      if (next == frontier_.length() || nodes_.length() == longest) return false;
      take(next);
    } while (frontier_.size() > 1);
    return frontier_.size() == 1 && source().shape() == nodes_.back()->result().shape();
  }

  Value source() const { return frontier_[0]; }

  /// Each after its operands.
  const Nodes& nodes() const { return nodes_; }

 private:
  void take(Int index) {
    const Node& node = frontier_[index].node();
    frontier_ = frontier_.dropping(index);
    reads_ = reads_.dropping(index);
    nodes_ = nodes_.inserting(0, &node);
    for (const Value operand : node.operands()) {
      if (element_count(operand.shape()) == 1 && constant_number(operand)) continue;
      if (!frontier_.contains(operand)) {
        frontier_.push_back(operand);
        reads_.push_back(0);
      }
      ++reads_[frontier_.index_of(operand)];
    }
  }

  Values frontier_;
  Ints reads_;   // how many of each frontier value's uses lie inside the chain
  Nodes nodes_;  // each after its operands
};

}  // namespace lowering::detail
