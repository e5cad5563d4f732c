// Hands a device the parts of a program that are worth it. The rest stays with a runtime whose views are free.
#pragma once

#include <map>

#include "../../ops/integer.hpp"
#include "partition.hpp"

namespace lowering {

namespace detail {

/// `Device`, but for the views of what it does not compute: it would copy them.
template <class Device>
struct WithoutOuterViews : Device {
  static constexpr std::string_view free_outside = "a view costs nothing outside";

  static std::string why_not(const Node& node) {
    if (!is_any<Reshape, Reinterpret>(node)) return Device::why_not(node);
    const Node* origin = &node;
    while (is_any<Reshape, Reinterpret>(*origin) && acceptance_of<Device>.objection(*origin).empty())
      origin = &origin->operand(0).node();
    if (origin == &node) return Device::why_not(node);
    return origin->is_leaf() || !acceptance_of<Device>.objection(*origin).empty() ? std::string(free_outside) : "";
  }
};

}  // namespace detail

/// Partition, with one note for each op and reason, which has the first source line. `Device` has a `name` and a
/// `why_not`.
template <class Device>
struct Delegate {
  using emits = Set<Region, SameOps>;
  using never_adds = Set<AnyForm>;

  PassResult run_on_program(Graph& graph) const {
    using Taker = detail::WithoutOuterViews<Device>;
    std::map<std::string, List<std::string>, std::less<>> lines;
    const Partitioning parts = partition<Taker>(graph, "it");
    for (const Problem& problem : parts.outside) {
      if (problem.reason == Taker::free_outside) continue;
      lines[detail::text({problem.source.op, ", since ", problem.reason})].push_back(problem.source.line);
    }
    PassResult result{!parts.regions.empty()};
    for (const auto& [what, each] : lines) {
      const std::string line = each[0].empty() ? "" : " (" + each[0] + ")";
      result.notes.push_back(detail::text({"outside ", Device::name, ": ", each.size(), " of ", what, line}));
    }
    return result;
  }
};

}  // namespace lowering
