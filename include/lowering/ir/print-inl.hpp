// Spells nodes and graphs for messages.
#pragma once

#include "print.hpp"

namespace lowering {

LOWERING_INLINE std::string to_string(const Node& node, const std::string& indent) {
  List<std::string> results;
  for (const Value result : node.results()) results.push_back(detail::text({result, ": ", result.type()}));
  List<std::string> arguments;
  for (const Field& field : node.fields()) {
    std::string said;
    field.pointer.visit([&](const auto* pointer) { said = detail::FieldPrinter{indent}(pointer); });
    if (!said.empty()) arguments.push_back(detail::text({field.name, "=", said}));
  }
  return detail::text({detail::join(results), " = ", node.op().name, "(", detail::join(arguments), ")"});
}

LOWERING_INLINE std::string to_string(const Graph& graph, const std::string& indent) {
  List<std::string> inputs;
  for (const Value input : graph.inputs()) inputs.push_back(detail::text({input, ": ", input.type()}));
  List<std::string> outputs;
  for (const Output& output : graph.outputs())
    outputs.push_back(detail::text({detail::printable(output.name), "=", output.value}));

  const std::string inner = indent + "  ";
  std::string said = "graph(" + detail::join(inputs) + ") {\n";
  for (const Node* node : graph.order()) {
    if (!node->is<Input>()) said += inner + to_string(*node, inner) + "\n";
  }
  return said + inner + "return " + detail::join(outputs) + "\n" + indent + "}";
}

}  // namespace lowering
