// Which layers of a quantized graph lose most to rounding.
#pragma once

#include <algorithm>
#include <lowering/eval/tuned_interpreter.hpp>

namespace lowering::detail {

inline double percent(double share) { return std::ceil(share * 1e4) / 100; }

/// A loss is the sum of the errors, over that of the magnitudes. Squares would hide the case that matters, where a few
/// outliers are kept and leave all other elements at zero.
class RoundingLosses {
 public:
  /// Serves as a Watcher. Elements that saturate do not count, since masks and ReLUs saturate on purpose.
  void operator()(Value value, const Tensor& exact) {
    const SharedQuantization& q = value.type().quantization;
    if (!q || !value.node().source() || value.node().op().moves_data) return;
    const Tensor rounded = snapped(exact, *q);
    const double step = *std::max_element(q->scales.begin(), q->scales.end());
    double errors = 0, magnitudes = 0;
    for (Int i = 0; i < exact.count(); ++i) {
      const double error = std::abs(rounded.real(i) - exact.real(i));
      if (!(error <= step)) continue;
      errors += error;
      magnitudes += std::abs(exact.real(i));
    }
    if (magnitudes > 0) note(value.node(), errors / magnitudes);
  }

  /// The floats are gone by now, but an element is off by about a quarter of a step.
  void add_weights(const Graph& graph) {
    for (const Node* node : all_nodes(graph)) {
      if (!is_any<Linear, NhwcConvolutions>(*node) && !is_dynamic_layer(*node)) continue;
      Value weight = node->operand(1);
      while (!weight.node().is_leaf() && weight.node().operand_count() > 0) weight = weight.node().operand(0);
      if (!is_constant(weight) || !is_integer(weight.type().storage())) continue;
      double steps = 0;
      const Reals integers = Match<Constant>(weight.node())->data.load_first(1 << 16).reals();
      for (const double each : integers) steps += std::abs(each);
      if (steps > 0) note(*node, std::min(static_cast<double>(integers.length()) / 4 / steps, 1.0));
    }
  }

  /// The layers that lose most, each in words such as "3.5% in conv2d in stem".
  List<std::string> worst(Int count) const {
    List<Losses::Entry> sorted(by_layer_.begin(), by_layer_.end());
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.item > b.item; });
    List<std::string> lines;
    for (const auto& [layer, loss] : sorted.first(std::min(count, sorted.length())))
      lines.push_back(text({percent(loss), "% in ", layer}));
    return lines;
  }

  /// The largest loss in a module, or 0.
  double of_module(const std::string& module) const {
    const double* loss = by_module_.find(module);
    return loss != nullptr ? *loss : 0;
  }

 private:
  void note(const Node& node, double loss) {
    const Source source = node.problem("").source;
    double& worst = by_layer_[source.module.empty() ? source.op : source.op + " in " + source.module];
    worst = std::max(worst, loss);
    by_module_[source.module] = std::max(of_module(source.module), loss);
  }

  using Losses = Dictionary<std::string, double>;
  Losses by_layer_, by_module_;
};

}  // namespace lowering::detail
