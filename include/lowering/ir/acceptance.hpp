// Checks a graph against a backend, which says `using accepts = Set<ops...>` and may except some of their forms with
// `using rejects = Set<forms...>`. Forms that it can write, but that its runtime may get wrong, go into `using avoids`:
// the stock pipeline rewrites them, and nothing checks for them.
#pragma once

#include "../support/dictionary.hpp"
#include "set.hpp"

namespace lowering::detail {

template <class Backend>
struct RejectsOf {
  using type = Set<>;
};

template <class Backend>
  requires requires { typename Backend::rejects; }
struct RejectsOf<Backend> {
  using type = typename Backend::rejects;
};

template <class Backend>
using Rejects = typename RejectsOf<Backend>::type;

/// Why a backend cannot take the node; empty if it can.
inline std::string objection(const Node& node, Items accepts, Items rejects) {
  if (!node.refusal().empty() || node.is_leaf()) return node.refusal();
  if (!has(accepts, node.op().id)) return text({"this target has no ", node.op().name});
  const Item* form = first_match(rejects, node);
  return form != nullptr ? text({"this target has no ", form->name}) : "";
}

/// One problem for each reason and source, since the pieces of a decomposed op tend to fail together.
inline List<Problem> problems_of(const Graph& graph, Items accepts, Items rejects) {
  List<Problem> problems;
  Dictionary<std::string> seen;
  for (const Node* node : all_nodes(graph)) {
    const std::string reason = objection(*node, accepts, rejects);
    if (reason.empty()) continue;
    const void* origin = node->source() ? static_cast<const void*>(node->source().get()) : node;
    if (seen.insert(text({reinterpret_cast<Int>(origin), " ", reason}))) problems.push_back(node->problem(reason));
  }
  return problems;
}

}  // namespace lowering::detail
