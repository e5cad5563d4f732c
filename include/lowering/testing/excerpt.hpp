#pragma once

#include <lowering/ir/copy.hpp>
#include <range/v3/algorithm/find_if.hpp>

namespace lowering::detail {

/// The part of their graph that `outputs` need. The result of `cut` is taken from `stand_in`, or else becomes an input.
inline Graph excerpt(const Values& outputs, const Node* cut = nullptr, Value stand_in = {}) {
  Graph part;
  ValueMap<Value> copies;
  const std::function<Value(Value)> copy = [&](Value value) {
    const Node& node = value.node();
    if (copies[value]) return copies[value];
    if (&node == cut && stand_in) return copy(stand_in);
    if (&node == cut || node.is<Input>())
      return copies[value] = part.add_input("x" + std::to_string(part.inputs().size()), value.type());
    Values operands = node.operands();
    for (Value& operand : operands) operand = copy(operand);
    copies.set(node, copy_node(part, node, operands));
    return copies[value];
  };
  for (const Value output : outputs) part.add_output(copy(output));
  return part;
}

}  // namespace lowering::detail
