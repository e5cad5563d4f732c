// Follows layouts through a graph, and draws it.
#pragma once

#include "../../passes/layout/axis_groups.hpp"
#include "import_file.hpp"
#include "inspect.hpp"

namespace lowering {

namespace detail {

inline bool wants_channels_last(const Node& node) {
  return is_any<NhwcConvolutions, NhwcPools, NhwcTransposeConv2d, NhwcInstanceNorm, NhwcResizeBilinear,
                NhwcResizeNearest>(node);
}

/// Ops that a layout passes through, and that therefore cause no transpose.
inline bool follows_layout(const Node& node) {
  return !node.is<Reshape>() && node.op().layout != Layout::LastAxis && axis_groups(node).has_value();
}

inline std::string describe_need(const Node& node) {
  if (node.is<Input>()) return "the input " + printable(Match<Input>(node)->name);
  const std::string place =
      node.source() && !node.source()->module.empty() ? " in " + printable(node.source()->module) : "";
  if (node.is<Reshape>()) return "a reshape" + place;
  return text({node.op().name, place, wants_channels_last(node) ? " (channels last)" : ""});
}

inline std::string need_before(const Node& permutation) {
  const Node* node = &permutation.operand(0).node();
  while (follows_layout(*node) && node->operand_count() > 0) {
    const Values operands = node->operands();
    node = &std::find_if(operands.begin(), operands.end() - 1, [](Value x) { return !is_constant(x); })->node();
  }
  return describe_need(*node);
}

inline std::string need_after(const Node& permutation) {
  for (Nodes users = permutation.users(); !users.empty(); users = users[0]->users()) {
    if (!follows_layout(*users[0])) return describe_need(*users[0]);
  }
  return "an output";
}

inline std::string dot_string(std::string_view raw) {
  std::string quoted;
  for (const char letter : printable(raw))
    quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return quoted;
}

/// The nodes that a channels-last op reaches through ops that follow its layout.
inline Dictionary<const void*> channels_last_region(const Nodes& nodes) {
  Nodes pending = nodes;
  pending.erase_if([](const Node* node) { return !wants_channels_last(*node); });
  Dictionary<const void*> region;
  for (const Node* node : pending) region.insert(node);
  while (!pending.empty()) {
    Nodes neighbours = pending.back()->users();
    for (const Value operand : pending.back()->operands()) neighbours.push_back(&operand.node());
    pending.pop_back();
    for (const Node* next : neighbours) {
      if (follows_layout(*next) && region.insert(next)) pending.push_back(next);
    }
  }
  return region;
}

inline std::string dot_body(const Graph& graph, const std::string& prefix) {
  const Nodes nodes = graph.order();
  const Dictionary<const void*> channels_last = channels_last_region(nodes);
  std::string dot;
  for (const Node* node : nodes) {
    if (node->is<Constant>()) continue;
    const std::string id = text({prefix, node->id()});
    const char* colour = channels_last.contains(node) ? "lightblue" : "white";
    const std::string name = node->is<Input>() ? Match<Input>(*node)->name : std::string(node->op().name);
    dot += text({"  ", id, " [label=\"", dot_string(name), "\\n", dot_string(join(node->types())),
                 "\", fillcolor=", node->is<Permute>() ? "orange" : colour, "];\n"});
    for (const Value operand : node->operands()) {
      if (!is_constant(operand)) dot += text({"  ", prefix, operand.node().id(), " -> ", id, ";\n"});
    }
    for (Int i = 0; i < node->subgraphs().length(); ++i) {
      const std::string inner = text({id, "_", i, "_"});
      dot += text({"  subgraph cluster_", inner, " {\n", dot_body(*node->subgraphs()[i], inner), "  }\n"});
      dot += text({"  ", inner, "out0 -> ", id, " [style=dashed];\n"});
    }
  }
  Int index = 0;
  for (const Output& output : graph.outputs()) {
    const std::string id = text({prefix, "out", index++});
    dot += text({"  ", id, " [label=\"", dot_string(output.name), "\", shape=oval, fillcolor=white];\n  ", prefix,
                 output.value.node().id(), " -> ", id, ";\n"});
  }
  return dot;
}

}  // namespace detail

LOWERING_INLINE List<std::string> explain_transposes(const Graph& graph) {
  List<std::string> lines;
  for (const Node* node : all_nodes(graph)) {
    if (!node->is<Permute>()) continue;
    const Match<Permute> permutation(*node);
    lines.push_back(detail::text({permutation->self.type(), " by ", permutation->dims, ", between ",
                                  detail::need_before(*node), " and ", detail::need_after(*node)}));
  }
  return lines;
}

LOWERING_INLINE std::string to_dot(const Graph& graph) {
  return "digraph model {\n  node [shape=box, style=filled, fontname=Helvetica];\n" + detail::dot_body(graph, "n") +
         "}\n";
}

LOWERING_INLINE Inspection inspect(const std::filesystem::path& archive, const Target& target, const Registry& registry,
                                   const ConvertOptions& options) {
  detail::Checkpoint checkpoint(options.checkpoint);
  detail::Imported program = detail::import_file(archive, registry, options.dims, nullptr, &checkpoint);
  Graph imported = clone(program.graph);
  List<Problem> problems = detail::all_problems(program, detail::lowering_of(target, options.lowering));
  return {std::move(imported), std::move(program.graph), std::move(problems)};
}

}  // namespace lowering
