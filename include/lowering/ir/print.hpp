// A graph in brief, for messages and traces. text_writer.hpp has the whole of one.
//
//   graph(%x: float32[1, 4]) {
//     %1: float32[1, 4] = Clamp(self=%x, bounds=0..inf)
//     return output_0=%1
//   }
#pragma once

#include <string>

#include "match.hpp"

namespace lowering {

inline std::string to_string(Value value) {
  if (const auto input = made_by<Input>(value)) return "%" + detail::printable((*input)->name);
  const std::string node = "%" + std::to_string(value.node().id());
  return value.node().types().size() > 1 ? node + "." + std::to_string(value.index()) : node;
}

[[gnu::cold]] std::string to_string(const Graph& graph, const std::string& indent = "");

namespace detail {

/// Spells one field; empty if it is not set.
struct FieldPrinter {
  std::string indent;

  std::string operator()(const bool* flag) const { return *flag ? "true" : "false"; }
  std::string operator()(const std::string* words) const { return '"' + printable(*words) + '"'; }
  std::string operator()(const Range* range) const {
    return *range == Range{} ? "" : text({range->low, "..", range->high});
  }
  std::string operator()(const SharedQuantization* q) const { return *q ? text({"{", **q, "}"}) : ""; }
  std::string operator()(const Subgraph* subgraph) const { return to_string(**subgraph, indent); }
  std::string operator()(const NoEffect*) const { return ""; }
  std::string operator()(const Operand*) const { return ""; }
  std::string operator()(const LazyTensor* data) const { return data->count() <= 8 ? spell(data->load()) : "..."; }
  std::string operator()(const List<OptionalValue>* operands) const {
    List<std::string> each;
    for (const OptionalValue& operand : *operands) each.push_back(operand ? spell(*operand) : "none");
    return spell(each);
  }
  template <class Inner>
  std::string operator()(const std::optional<Inner>* field) const {
    return *field ? (*this)(&**field) : "";
  }
  template <class Plain>
  std::string operator()(const Plain* field) const {
    return spell(*field);
  }
};

}  // namespace detail

[[gnu::cold]] std::string to_string(const Node& node, const std::string& indent = "");

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "print-inl.hpp"
#endif
