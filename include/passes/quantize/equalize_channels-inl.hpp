// Finds a factor for each channel, and rebuilds the graph with them.
#pragma once

#include <lowering/calibration/channel_edges.hpp>
#include <lowering/calibration/channel_factors.hpp>
#include <lowering/calibration/layer_inputs.hpp>
#include <lowering/eval/sample_runs.hpp>

#include "equalize_channels.hpp"

namespace lowering {

namespace detail {

class Equalizer {
 public:
  using emits = EqualizeChannels::emits;

  Equalizer(const Graph& graph, DType storage, bool may_add_ops, const LayerSchemes& layers)
      : graph_(&graph),
        storage_(storage),
        edges_(channel_edges(
            graph, may_add_ops && storage == DType::Int8 && ranges::any_of(graph.order(), &divides_by_a_norm))) {
    const auto is_unusual = [&](const Node* node) {
      return storage_for(*node, layers, SchemeKind::Calibrated, storage) != storage;
    };
    edges_.erase_if([&](const ChannelEdge& edge) {
      return edge.layers.empty() ? is_unusual(&edge.values[0].node()) : ranges::any_of(edge.layers, is_unusual);
    });
  }

  /// Chooses the factors for one edge. False if there is nothing to gain.
  bool plan(const Samples& samples) {
    if (edges_.empty()) return false;
    Dictionary<const void*, const void*> edge_of;  // by value
    for (const ChannelEdge& edge : edges_) {
      for (const Value value : edge.values) edge_of.insert(address_of(value), &edge);
    }
    const auto watch = [&](Dictionary<const void*, ChannelSums>& seen, Value value, const Tensor& tensor) {
      if (const void* const* edge = edge_of.find(address_of(value))) seen[*edge].add(tensor);
    };
    const TunedInterpreter run(*graph_);
    const auto first = watch_samples<ChannelSums>(run, samples.halves()[0].some(8), "comparing channels", watch);
    const auto second = watch_samples<ChannelSums>(run, samples.halves()[1].some(8), "comparing channels again", watch);
    for (const ChannelEdge& edge : edges_) {
      const ChannelSums *some = first.find(&edge), *more = second.find(&edge);
      if (some != nullptr && more != nullptr && some->count > 0 && more->count > 0) plan(edge, {*some, *more});
    }
    return !edits_.empty();
  }

  Graph equalized() const {
    ValueMap<Value> shrunk;  // by the operand that several layers read
    const auto edit = [&](Graph& copy, const Node& node, Values operands) {
      const Edit* found = edits_.find(&node);
      if (found == nullptr) return copy_node(copy, node, operands);
      const Builder<emits> b(copy, node.source());
      if (!found->before.empty()) {
        Value& known = shrunk[node.operand(0)];
        if (!known) known = times(b, operands[0], found->before);
        operands[0] = known;
      }
      const Value result = b.rebuild(node, with_scaled_constants(b, node, operands, *found))[0];
      return Values{found->after.empty() ? result : times(b, result, found->after)};
    };
    return copy_graph(*graph_, {.node = edit});
  }

 private:
  /// Factors by channel, where they are not empty.
  struct Edit {
    Reals before, on_input, on_result, after;  // the outer two are ops of their own
  };

  ChannelFactors best_factors(const ChannelEdge& edge, const std::array<ChannelSums, 2>& halves) const {
    const Int channels = halves[0].channels.length();
    Reals importance = Reals::filled(channels, edge.layers.empty() ? 1 : 0);
    List<WeightRows> weights;
    for (const Node* layer : edge.layers) {
      const LazyTensor& data = *unquantized_data(layer->operand(1));
      const Ints& shape = data.shape();
      const Int rows = std::min<Int>(shape[0], 64);
      const Ints zeros = Ints::filled(shape.length(), 0), ones = Ints::filled(shape.length(), 1);
      const WeightRows some{{floats_of(data.sliced(zeros, shape.with(0, rows), ones.with(0, shape[0] / rows))), rows},
                            static_cast<double>(shape[0]) / static_cast<double>(rows)};
      const Floats& elements = some.rows.values();
      for (Int i = 0; i < elements.length(); ++i) importance[i % channels] += some.share * elements[i] * elements[i];
      if (is_dense_layer(*layer)) weights.push_back(some);
    }
    return ChannelNoise(halves, importance, weights, storage_).best();
  }

  void plan(const ChannelEdge& edge, const std::array<ChannelSums, 2>& halves) {
    const auto [factors, gain, loss] = best_factors(edge, halves);
    const bool is_free = !edge.absorbers.empty();
    if (is_free ? gain < 1.25 : gain < 2 || loss < 0.06) return;
    Reals inverses = factors;
    for (double& each : inverses) each = 1 / each;
    for (const Node* layer : edge.layers) {
      edits_[layer].on_input = factors;
      if (!is_free) edits_[layer].before = inverses;
    }
    for (const Node* node : edge.absorbers) edits_[node].on_result = inverses;
    if (!edge.layers.empty()) return;
    edits_[&edge.values[0].node()].on_result = inverses;
    edits_[&edge.values[0].node()].after = factors;
  }

  static Tensor along(const Reals& factors, Int axis, Int rank) {
    return {DType::Float32, Ints::filled(rank, 1).with(axis, factors.length()), factors};
  }

  static Value times(Builder<emits> b, Value x, const Reals& factors) {
    return b.make<Mul>({x, b.constant(along(factors, x.rank() - 1, x.rank()))});
  }

  static Values with_scaled_constants(Builder<emits> b, const Node& node, Values operands, const Edit& edit) {
    const auto scale = [&](Int operand, const Reals& factors, Int axis) {
      if (factors.empty() || operand >= operands.length()) return;
      const Value x = operands[operand];
      operands[operand] = b.constant(unquantized_data(x)->scaled(along(factors, axis, x.rank())));
    };
    if (const std::optional<Int> axis = weight_channel_axis(node)) {
      scale(1, edit.on_input, operands[1].rank() - 1);
      scale(1, edit.on_result, *axis);
      scale(2, edit.on_result, 0);
      return operands;
    }
    Value& constant = operands[constant_side(node).value_or(1)];
    const Int rank = std::max<Int>(constant.rank(), 1);
    const Tensor values = unquantized_data(constant)->load(), factors = along(edit.on_result, rank - 1, rank);
    const Ints shape = fixed(broadcast(constant.shape(), to_shape(factors.shape())));
    constant = b.constant(combine(values, factors, Tensor(DType::Float32, shape), Mul::of, nullptr));
    return operands;
  }

  const Graph* graph_;
  DType storage_;
  List<ChannelEdge> edges_;
  Dictionary<const void*, Edit> edits_;  // by node
};

}  // namespace detail

LOWERING_INLINE PassResult EqualizeChannels::run_on_program(Graph& graph) const {
  detail::Equalizer equalizer(graph, storage, may_add_ops, layers);
  if (!equalizer.plan(samples)) return {};
  graph = equalizer.equalized();
  return {true};
}

}  // namespace lowering
