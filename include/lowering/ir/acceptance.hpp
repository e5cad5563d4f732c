// Checks a graph against a backend, which says `using accepts = Set<ops...>` and may except some of their forms with
// `using rejects = Set<forms...>`. Forms that it can write, but that its runtime may get wrong, go into `using avoids`:
// the stock pipeline rewrites them, and nothing checks for them.
//
// It may also have `static constexpr TargetLimits limits` (ops/target_limits.hpp), and, for what no list or number
// says, `static std::string why_not(const Node&)`, which is empty for a node that it takes.
#pragma once

#include <lowering/support/dictionary.hpp>

#include "set.hpp"

namespace lowering::detail {

template <class Backend>
using RejectsMember = typename Backend::rejects;

template <class Backend>
using LimitForms = typename decltype(Backend::limits)::template Forms<Backend>;

template <class Backend>
concept HasLimits = requires { typename LimitForms<Backend>; };

template <class Backend>
using Rejects = Set<MemberOrNone<RejectsMember, Backend>, MemberOrNone<LimitForms, Backend>>;

template <class Backend>
std::string own_objection([[maybe_unused]] const Node& node) {
  if constexpr (HasLimits<Backend>) {
    if (std::string beyond = Backend::limits.why_not(node); !beyond.empty()) return beyond;
  }
  if constexpr (requires { std::string(Backend::why_not(node)); }) return Backend::why_not(node);
  return {};
}

/// What a backend takes, without its type.
struct Acceptance {
  Items accepts, rejects;
  std::string (*why_not)(const Node&) = nullptr;
  std::string_view subject = "this target";  ///< what an objection calls it

  /// Why it cannot take the node; empty if it can.
  std::string objection(const Node& node) const {
    if (!node.refusal().empty() || node.is_leaf()) return node.refusal();
    if (position_of_op(accepts, node) == accepts.size()) return text({subject, " has no ", node.op().name});
    if (node.op().moves_data && node.operand_count() > 0 && node.operand(0).type().quantization &&
        !node.result().type().quantization)
      return text({"a pass has lost the scale of this ", node.op().name});
    if (std::string reason = why_not != nullptr ? why_not(node) : ""; !reason.empty()) return reason;
    const Item* form = first_match(rejects, node);
    return form != nullptr ? text({subject, " has no ", form->name}) : "";
  }
};

template <class Backend>
inline constexpr Acceptance acceptance_of{items_of<typename Backend::accepts>, items_of<Rejects<Backend>>,
                                          &own_objection<Backend>};

inline void collect_problems(const Graph& graph, const Acceptance& backend, Dictionary<std::string>& seen,
                             List<Problem>& problems) {
  const List<Item> accepts = possible_in(graph, backend.accepts), rejects = possible_in(graph, backend.rejects);
  const Acceptance narrowed{accepts, rejects, backend.why_not, backend.subject};
  const Nodes nodes = graph.order();
  for (const Node* node : Prefetched(nodes)) {
    const std::string reason = narrowed.objection(*node);
    if (reason.empty()) continue;
    const void* origin = node->source() ? static_cast<const void*>(node->source().get()) : node;
    if (seen.insert(text({reinterpret_cast<Int>(origin), " ", reason}))) problems.push_back(node->problem(reason));
  }
  for (const Subgraph& subgraph : graph.subgraphs()) collect_problems(*subgraph, backend, seen, problems);
}

/// One problem for each reason and source, since the pieces of a decomposed op tend to fail together.
inline List<Problem> problems_of(const Graph& graph, const Acceptance& backend) {
  List<Problem> problems;
  Dictionary<std::string> seen;
  collect_problems(graph, backend, seen, problems);
  return problems;
}

}  // namespace lowering::detail
