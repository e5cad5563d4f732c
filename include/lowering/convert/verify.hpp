// Lowers a graph, and compares it before and after on the interpreter.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/any_of.hpp>

#include "../../ops/integer.hpp"
#include "../../ops/scaled_integers.hpp"
#include "../eval/samples.hpp"
#include "../pipeline/lower.hpp"
#include "../pipeline/observers.hpp"

namespace lowering {

namespace detail {

inline bool loses_precision(const Graph& graph) {
  const Nodes nodes = all_nodes(graph);
  return ranges::any_of(nodes, [](const Node* node) {
    return node->result().type().quantization || is_any<WidenWeights, IntegerWeightOps>(*node);
  });
}

inline double percent(double share) { return std::ceil(share * 1e4) / 100; }

/// What rounding to its type costs each layer's results: the root mean square of the error, over that of the values.
class RoundingLosses {
 public:
  void operator()(Value value, const Tensor& exact) {
    if (!value.type().quantization || !value.node().source() || value.node().op().moves_data || feeds_only_clamp(value))
      return;
    const Tensor rounded = snapped(exact, *value.type().quantization);
    double noise = 0, signal = 0;
    for (Int i = 0; i < exact.count(); ++i) {
      if (!std::isfinite(exact.real(i))) continue;
      noise += std::pow(rounded.real(i) - exact.real(i), 2);
      signal += std::pow(exact.real(i), 2);
    }
    const Source source = value.node().problem("").source;
    double& loss = by_layer_[source.module.empty() ? source.op : source.op + " in " + source.module];
    if (signal > 0) loss = std::max(loss, std::sqrt(noise / signal));
  }

  List<std::string> worst(Int count) const {
    List<Losses::Entry> left(by_layer_.begin(), by_layer_.end());
    List<std::string> lines;
    while (lines.length() < count && !left.empty()) {
      const auto* most =
          std::max_element(left.begin(), left.end(), [](const auto& a, const auto& b) { return a.item < b.item; });
      lines.push_back(text({"rounding costs ", percent(most->item), "% in ", most->key}));
      left = left.dropping(most - left.begin());
    }
    return lines;
  }

 private:
  /// Such a value saturates on purpose.
  static bool feeds_only_clamp(Value value) {
    return value.use_count() == 1 && !value.node().users().empty() && value.node().users()[0]->is<Clamp>();
  }

  using Losses = Dictionary<std::string, double>;
  Losses by_layer_;
};

}  // namespace detail

/// Throws, naming the first pass at fault, if the values change. A quantized graph is meant to differ, so for one the
/// notes give its error and the layers that lose most. The inputs are the first of `samples`, or else random.
inline PassResult lower_and_verify(Graph& graph, const Lowering& lowering, const Samples& samples = {},
                                   const Observers& observers = {}) {
  constexpr double tolerance = 1e-3;
  Graph imported = clone(graph);
  PassResult result = lowering(graph, observers);
  // 0 and 1 are valid as indices and as masks.
  const Tensors inputs = samples.empty() ? random_inputs(imported, 0, 1) : samples.inputs(imported, 0);
  const Tensors wanted = interpret(imported, inputs);
  detail::RoundingLosses losses;
  const Tensors got = interpret(graph, inputs, std::ref(losses));
  const bool is_lossy = detail::loses_precision(graph);
  if (const std::optional<std::string> wrong = difference(got, wanted, tolerance); wrong && !is_lossy) {
    ValueCheck check(inputs, wanted, tolerance);  // interpreting is slow, so each pass is checked only now
    lowering(imported, {&check});
    fail({"the lowered graph gives other values: ", *wrong});
  }
  double error = 0;
  for (Int i = 0; i < got.length(); ++i) error = std::max(error, relative_error(got[i], wanted[i]));
  const std::string verdict =
      is_lossy
          ? detail::text(
                {"against the imported graph, the largest error is ", detail::percent(error), "% of an output's range"})
          : detail::text({"verified: the largest error is ", std::ceil(error * 1e9) / 1e9, " of an output's range"});
  return result += {false, List<std::string>{verdict} + losses.worst(5)};
}

}  // namespace lowering
