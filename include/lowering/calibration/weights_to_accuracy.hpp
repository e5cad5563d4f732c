// For the passes that round only weights: moves the modules that cost most to wider schemes of the same kind.
#pragma once

#include "widening_search.hpp"

namespace lowering::detail {

/// The layers with a stored weight, by module, but for those that the user has decided.
inline List<Nodes> layers_by_module(const Graph& graph, const LayerSchemes& decided) {
  List<Nodes> modules;
  Dictionary<std::string, Int> places;
  for (const Node* node : all_nodes(graph)) {
    if (!is_layer(*node) || node->is<MatMul>() || scheme_of(*node, decided)) continue;
    const std::string module(module_of(*node));
    if (places.insert(module, modules.length())) modules.emplace_back();
    modules[places[module]].push_back(node);
  }
  return modules;
}

/// `round(graph, samples, layers)` runs the pass. `ladder` starts with its own scheme.
inline PassResult round_to_accuracy(Graph& graph, const Samples& samples, double min_sqnr, const List<Scheme>& ladder,
                                    const LayerSchemes& decided, LaterPasses later,
                                    Callback<PassResult(Graph&, const Samples&, const LayerSchemes&)> round) {
  const auto leave_as_it_is = [](Graph& /*rounded*/) {};
  const Completion completion{leave_as_it_is, later};
  Graph plain = clone(graph);
  PassResult result = round(plain, samples, decided);
  if (is_accurate_enough(plain, graph, samples, min_sqnr, completion)) {
    graph = std::move(plain);
    return result;
  }
  const WideningSearch search(layers_by_module(graph, decided), ladder);
  const auto schemes_for = [&](const Ints& rungs) {
    LayerSchemes layers;
    for (Int i = 0; i < rungs.length(); ++i) {
      for (const Node* layer : search.units()[i]) layers.push_back({std::string(module_of(*layer)), ladder[rungs[i]]});
    }
    // A module's pattern matches those inside it too, so theirs must come later.
    std::stable_sort(layers.begin(), layers.end(),
                     [](const auto& a, const auto& b) { return a.pattern.size() < b.pattern.size(); });
    return layers + decided;
  };
  // Fitting the weights for each trial would take too long. Without it they are worse, so the choice errs to be safe.
  const auto trial = [&](const Ints& rungs) {
    Graph tried = clone(graph);
    round(tried, {}, schemes_for(rungs));
    return tried;
  };
  const Ints rungs = search.rungs_for(min_sqnr, graph, samples, trial, completion);
  result = {true, search.notes(rungs, min_sqnr)};
  return result += round(graph, samples, schemes_for(rungs));
}

}  // namespace lowering::detail
