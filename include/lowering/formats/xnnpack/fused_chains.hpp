// XNNPACK fuses elementwise nodes that are all functions of one int8 tensor into a table. At ten such nodes in a row it
// aborts the process that loads the file.
#pragma once

#include <lowering/ir/value_map.hpp>

#include "../../../ops/quantization.hpp"

namespace lowering::detail::xnnpack {

class FusedChains {
 public:
  /// To be asked of each node in turn. If it is true, the node's result must reach its readers by another way.
  bool must_end_after(const Node& node) {
    constexpr Int longest = 8;
    if (node.op().layout != Layout::Pointwise) return false;
    const Chain chain = chain_of(node.operand(0)), other = chain_of(node.operands().back());
    if (!chain.origin || chain.origin != other.origin) return false;
    const Int length = std::max(chain.length, other.length) + 1;
    if (length == longest) return !node.users().empty();
    chains_[node.result()] = {chain.origin, length};
    return false;
  }

 private:
  struct Chain {
    Value origin;
    Int length = 0;
  };

  /// With no origin, if no chain can go through it.
  Chain chain_of(Value value) {
    if (chains_[value].origin) return chains_[value];
    return {value.type().quantization ? value : Value()};
  }

  ValueMap<Chain> chains_;
};

}  // namespace lowering::detail::xnnpack
