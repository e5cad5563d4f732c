// Estimates what a graph costs, by module and step by step, without running it. Sizes are those of the example.
#pragma once

#include <lowering/ir/value_map.hpp>

#include "../../ops/work.hpp"

namespace lowering {

/// What the nodes of one module cost, without those of the modules inside it.
struct ModuleCost {
  std::string module;  ///< as PyTorch names it; empty for the program's own code
  Int operators = 0;
  double work = 0;           ///< see estimated_work()
  Int bytes = 0;             ///< of the constants that it is the first to read
  List<DType> dtypes = {};   ///< of its results and its weights
  double rounding_loss = 0;  ///< the largest share by which a tensor of it is off, if a conversion has measured that
};

/// How many bytes of tensors are alive while a node runs.
struct MemoryUse {
  std::string op, module;
  Int bytes = 0;
};

namespace detail {

inline Int example_bytes(Value x) { return bytes_of(x.type().storage(), element_count(x.shape()).in_example()); }

}  // namespace detail

/// In the order in which the modules first run.
inline List<ModuleCost> costs_by_module(const Graph& graph) {
  constexpr Int least_weight = 16;  // elements; the dtype of anything smaller says little
  detail::Dictionary<std::string, ModuleCost> costs;
  detail::Dictionary<const void*> counted;
  for (const Node* node : all_nodes(graph)) {
    if (node->is_leaf() || is_any<DefineSize, Region>(*node)) continue;
    const std::string module = node->source() ? node->source()->module : "";
    costs.insert(module, {module});
    ModuleCost& cost = costs[module];
    ++cost.operators;
    cost.work += estimated_work(*node);
    Values typed = node->results();
    for (const Value x : node->operands()) {
      if (!is_constant(x) || !counted.insert(&x.node())) continue;
      cost.bytes += detail::example_bytes(x);
      if (x.rank() > 1 && element_count(x.shape()).fixed() >= least_weight) typed.push_back(x);
    }
    for (const Value x : typed) {
      if (!cost.dtypes.contains(x.type().storage())) cost.dtypes.push_back(x.type().storage());
    }
  }
  List<ModuleCost> all;
  for (const auto& entry : costs) all.push_back(entry.item);
  return all;
}

/// In the order of the file. A runtime needs the largest of these, and more for its records and its scratch.
inline List<MemoryUse> memory_by_step(const Graph& graph) {
  List<MemoryUse> steps;
  ValueMap<Int> reads;
  Int alive = 0;
  for (const Node* node : graph.order()) {
    if (node->is<Constant>()) continue;
    Int held_inside = 0;  // a region counts its inputs again
    for (const Value x : node->operands()) held_inside += is_constant(x) ? 0 : detail::example_bytes(x);
    for (MemoryUse inner : node->is<Region>() ? memory_by_step(*node->subgraphs()[0]) : List<MemoryUse>{}) {
      inner.bytes += std::max<Int>(alive - held_inside, 0);
      steps.push_back(std::move(inner));
    }
    for (const Value result : node->results()) alive += detail::example_bytes(result);
    if (!is_any<Input, Region>(*node))
      steps.push_back({std::string(node->op().name), node->source() ? node->source()->module : "", alive});
    for (const Value x : node->operands()) {
      if (!is_constant(x) && ++reads[x] == x.use_count()) alive -= detail::example_bytes(x);
    }
    for (const Value result : node->results()) alive -= result.use_count() == 0 ? detail::example_bytes(result) : 0;
  }
  return steps;
}

}  // namespace lowering
