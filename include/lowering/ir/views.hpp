// A graph as range-v3 views, for hosts to compose. They copy nothing, so the graph must not change while one is read.
//
// They are templates, since each view takes a moment to compile.
#pragma once

#include <range/v3/view/filter.hpp>
#include <range/v3/view/indices.hpp>
#include <range/v3/view/transform.hpp>

#include "match.hpp"

namespace lowering {

/// A Match for each living node of an op or a form, oldest first.
template <class Item>
auto matches_in(const Graph& graph) {
  const auto is_wanted = [&graph](Int id) { return graph.node(id).is_alive() && is<Item>(graph.node(id)); };
  const auto as_match = [&graph](Int id) { return Match<Item>(graph.node(id)); };
  return ranges::views::indices(graph.id_limit()) | ranges::views::filter(is_wanted) |
         ranges::views::transform(as_match);
}

/// The node's operands, in the order of the op's fields.
template <std::same_as<Node> Reader>
auto operands_of(const Reader& node) {
  return ranges::views::indices(node.operand_count()) |
         ranges::views::transform([&node](Int i) { return node.operand(i); });
}

/// The nodes that read this result, once for each use.
template <std::same_as<Value> Read>
auto users_of(Read value) {
  const auto reads_it = [value](const detail::Use& use) {
    return use.user != nullptr && use.user->is_alive() && use.user->operand(use.position) == value;
  };
  const auto user = [](const detail::Use& use) -> const Node& { return *use.user; };
  return value.node().raw_uses() | ranges::views::filter(reads_it) | ranges::views::transform(user);
}

}  // namespace lowering
