// Finds the large tensors, and carries their factors through the graph.
#pragma once

#include <lowering/eval/sample_runs.hpp>

#include "../shared/masks.hpp"
#include "../shared/sums_of_squares.hpp"
#include "example_samples.hpp"
#include "scale_down_large_values.hpp"

namespace lowering {

namespace detail {

/// The largest magnitude in a tensor. Numbers far beyond float16 stand for infinity, as in a mask, and do not count.
struct Peak {
  double size = 0;

  void add(const Peak& other) { size = std::max(size, other.size); }
  void add(const Tensor& values) {
    for (Int i = 0; i < values.count(); ++i) {
      if (const double each = std::abs(values.real(i)); each < 0x1p26) size = std::max(size, each);
    }
  }
};

using Peaks = Dictionary<const void*, Peak>;

/// Copies a graph so that each tensor of the copy, times its factor, is that of the original.
class DownScaler {
 public:
  using emits = ScaleDownLargeValues::emits;

  DownScaler(const Graph& graph, const Peaks& peaks) : graph_(&graph), peaks_(&peaks) {}

  /// The least power of four that brings a node's result into range.
  double needed_by(const Node& node) const {
    const Peak* peak = node.is_leaf() ? nullptr : peaks_->find(address_of(node.result()));
    if (peak == nullptr || peak->size <= ScaleDownLargeValues::highest) return 1;
    if (feeds_only_softmax(node) || feeds_only_roots(node)) return 1;  // other passes see to those
    return std::pow(4, std::ceil(std::log2(peak->size / ScaleDownLargeValues::highest) / 2));
  }

  Graph scaled() {
    const auto copy_node = [&](Graph& copy, const Node& node, const Values& operands) {
      return scaled({copy, node.source()}, node, operands);
    };
    const auto copy_output = [&](Graph& copy, Int i, Value held) {
      return times({copy, held.node().source()}, held, factor_of(graph_->output_values()[i]));
    };
    return copy_graph(*graph_, {.node = copy_node, .output = copy_output});
  }

 private:
  /// f(c x) is c f(x), for any positive c.
  using Proportional = Set<Add, Sub, Neg, Abs, Maximum, Minimum, Where, LeakyRelu, Cat, Reshape, Permute, Slice, Expand,
                           Flip, Gather, Sum, MeanDim, Amax, Amin, CumSum, AvgPool2d, AdaptiveAvgPool2d, MaxPool2d>;
  using Layers = Set<Linear, ConvolutionOps>;
  using Norms = Set<LayerNorm, GroupNorm, InstanceNorm, RmsNorm>;

  double factor_of(Value original) { return factors_[original] != 0 ? factors_[original] : 1; }

  static Value times(Builder<emits> b, Value x, double ratio) {
    if (ratio == 1 || !is_float(x.dtype())) return x;
    const LazyTensor* data = unquantized_data(x);
    return data != nullptr ? b.constant(data->scaled(Tensor::of_scalar(ratio, x.dtype()))) : mul(b, x, ratio);
  }

  /// The operands, each with this factor in place of its own.
  Values held_at(Builder<emits> b, const Node& node, Values operands, double factor) {
    for (Int i = 0; i < operands.length(); ++i)
      operands[i] = times(b, operands[i], factor_of(node.operand(i)) / factor);
    return operands;
  }

  Values scaled(Builder<emits> b, const Node& node, const Values& operands) {
    const double needed = needed_by(node);
    double largest = 0;
    for (const Value operand : node.operands()) {
      if (is_float(operand.dtype()) && !is_constant(operand)) largest = std::max(largest, factor_of(operand));
    }
    const Values originals = node.operands();
    const bool is_untouched =
        needed == 1 && std::all_of(originals.begin(), originals.end(), [&](Value x) { return factor_of(x) == 1; });
    if (!is_untouched && node.result().dtype() == DType::Float32) {
      if (is_any<Proportional>(node) || is_proportional_by_its_numbers(node)) {
        const double factor = factors_[node.result()] = std::max(needed, largest);
        return b.rebuild(node, held_at(b, node, operands, factor));
      }
      if (is_any<Mul, Div, MatMul>(node)) return product(b, node, operands, needed);
      if (is_any<Layers>(node) && is_plain_layer(node)) return layer(b, node, operands, needed);
      if (is_any<Norms>(node)) return norm(b, node, operands, needed);
      if (const double exponent = exponent_of(node); exponent != 0)
        return power(b, node, operands[0], exponent, needed);
      if (node.is<Log>()) return {add(b, b.rebuild(node, operands)[0], std::log(factor_of(node.operand(0))))};
    }
    return b.rebuild(node, held_at(b, node, operands, 1), with_subgraphs(node, &clone));
  }

  static bool is_proportional_by_its_numbers(const Node& node) {
    if (node.is<Pad>()) return Match<Pad>(node)->value.is(0);
    return node.is<Clamp>() && Match<Clamp>(node)->bounds == Range{0, infinity};
  }

  static bool is_plain_layer(const Node& node) { return !node.is<Linear>() || Match<Linear>(node)->bounds == Range{}; }

  /// 0 unless f(c x) is c to some power times f(x).
  static double exponent_of(const Node& node) {
    if (node.is<Var>() || base_of(node.result(), 2)) return 2;
    for (const double exponent : {0.5, -0.5, -1.0}) {
      if (base_of(node.result(), exponent)) return exponent;
    }
    const bool is_power = node.is<PowScalar>() && is_float(node.operand(0).dtype());
    return is_power && std::abs(Match<PowScalar>(node)->exponent.real()) <= 4 ? Match<PowScalar>(node)->exponent.real()
                                                                              : 0;
  }

  Values power(Builder<emits> b, const Node& node, Value x, double exponent, double needed) {
    double factor = std::pow(factor_of(node.operand(0)), exponent);
    if (needed > std::max(factor, 1.0) && exponent >= 1) {
      x = times(b, x, std::pow(factor / needed, 1 / exponent));
      factor = needed;
    }
    factors_[node.result()] = factor;
    return b.rebuild(node, Values::filled(node.operand_count(), x));
  }

  /// A constant takes up the whole difference, so that a small product is not held smaller still.
  Values product(Builder<emits> b, const Node& node, Values operands, double needed) {
    if (exponent_of(node) == 2) return power(b, node, operands[0], 2, needed);
    const double left = factor_of(node.operand(0)), right = factor_of(node.operand(1));
    const double natural = node.is<Div>() ? left / right : left * right;
    const Int side = is_constant(operands[1]) && !node.is<Div>() ? 1 : 0;
    const bool adjusts = is_constant(operands[side]) || needed > std::max(natural, 1.0);
    const double factor = factors_[node.result()] = adjusts ? needed : natural;
    return b.rebuild(node, operands.with(side, times(b, operands[side], natural / factor)));
  }

  /// A weight that is computed, or stored in integers, stays as it is, and the input takes the ratio.
  Values layer(Builder<emits> b, const Node& node, Values operands, double needed) {
    const double natural = factor_of(node.operand(0)) * factor_of(node.operand(1));
    const Int side = unquantized_data(operands[1]) != nullptr ? 1 : 0;
    const double factor = factors_[node.result()] = side == 1 ? needed : std::max(needed, natural);
    operands[side] = times(b, operands[side], natural / factor);
    if (operands.length() > 2) operands[2] = times(b, operands[2], factor_of(node.operand(2)) / factor);
    return b.rebuild(node, operands);
  }

  /// A norm of x / c with eps / c² is the norm of x with eps.
  Values norm(Builder<emits> b, const Node& node, const Values& operands, double needed) {
    const double squared = std::pow(factor_of(node.operand(0)), 2);
    bool has_weight = false;
    const std::any args = edited_args<Norms>(node, [&](auto& each) {
      has_weight = each.weight.has_value();
      if constexpr (requires { each.epsilon(); }) {
        each.eps = each.epsilon() / squared;
      } else {
        each.eps /= squared;
      }
    });
    const double factor = factors_[node.result()] = has_weight ? needed : 1;
    Values scaled_operands = operands;
    for (Int i = 1; i < operands.length(); ++i)
      scaled_operands[i] = times(b, operands[i], factor_of(node.operand(i)) / factor);
    return b.rebuild(node, scaled_operands, args);
  }

  const Graph* graph_;
  const Peaks* peaks_;
  ValueMap<double> factors_;  // by a value of the original; 0 stands for 1
};

inline Peaks peaks_on(const Graph& graph, const Samples& samples) {
  const auto watch = [](Peaks& seen, Value value, const Tensor& tensor) {
    if (value.dtype() == DType::Float32) seen[address_of(value)].add(tensor);
  };
  return watch_samples<Peak>(TunedInterpreter(graph), samples, "finding large values", watch);
}

}  // namespace detail

LOWERING_INLINE PassResult ScaleDownLargeValues::run_on_program(Graph& graph) const {
  if (!graph.nodes_of<FakeQuantize>().empty()) return {};  // its tensors have scales of their own
  detail::Peaks peaks;
  try {
    peaks = detail::peaks_on(graph, samples.empty() ? detail::example_samples(graph) : samples);
  } catch (const Refusal&) {
    return {};  // measuring will meet the same obstacle, and report it
  }
  detail::DownScaler scaler(graph, peaks);
  const Nodes nodes = graph.order();
  if (std::all_of(nodes.begin(), nodes.end(), [&](const Node* node) { return scaler.needed_by(*node) == 1; }))
    return {};
  graph = scaler.scaled();
  return {true};
}

}  // namespace lowering
