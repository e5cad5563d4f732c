// Fits and marks the graph, and searches for the layers to widen.
#pragma once

#include <lowering/calibration/fitted_weights.hpp>
#include <lowering/calibration/marking.hpp>
#include <lowering/calibration/widening_search.hpp>

#include "calibrate_to_accuracy.hpp"

namespace lowering {

namespace detail {

/// A graph with its weights fitted and its ranges found, which can then be marked in many ways.
class FittedGraph {
 public:
  FittedGraph(const Graph& graph, const CalibrateToAccuracy& options)
      : options_(&options), rounded_(clone(graph)), floats_(round_weights()), ranges_(rounded_, options.samples) {}

  const Graph& graph() const { return rounded_; }
  const Ranges& ranges() const { return ranges_; }

  /// The layers `in_float` get their float weights back.
  Graph marked(const Precisions& precisions, Dictionary<const void*> in_float, List<std::string>* notes) const {
    for (const Node* layer : options_->integers.require_integer ? Nodes{} : layers_on_powers(rounded_))
      in_float.insert(layer);
    const auto with_weights = [&](Graph& copy, const Node& node, Values operands) {
      const List<LazyTensor>* floats = in_float.contains(&node) ? floats_.find(&node) : nullptr;
      for (Int i = 0; floats != nullptr && i < floats->length(); ++i)
        operands[i + 1] = Builder<Set<>>(copy, node.source()).constant((*floats)[i]);
      return operands;
    };
    const Marking marking(rounded_, ranges_, precisions, options_->integers);
    if (notes != nullptr) notes->append(marking.notes());
    return marking.marked(with_weights);
  }

  Graph plainly_marked(List<std::string>* notes) const {
    const DType storage = facts(options_->ladder[0]).storage;
    return marked(plain_precisions(rounded_, ranges_, storage, options_->layers, options_->integers.kernels), {},
                  notes);
  }

 private:
  using FloatWeights = Dictionary<const void*, List<LazyTensor>>;  // and biases, by layer

  FloatWeights round_weights() {
    separate_biases(rounded_);
    FloatWeights floats;
    for (const Node* node : rounded_.order()) {
      if (!is_any<Linear, NhwcConvolutions>(*node)) continue;
      for (const Value operand : node->operands().from(1)) {
        if (unquantized_data(operand) == nullptr) break;
        floats[node].push_back(*unquantized_data(operand));
      }
    }
    RoundWeights{options_->samples, options_->layers, options_->integers.kernels.scales_by_channel}.run_on_program(
        rounded_);
    return floats;
  }

  const CalibrateToAccuracy* options_;
  Graph rounded_;
  FloatWeights floats_;
  Ranges ranges_;
};

/// Marks such a graph with each of its layers on a rung of the ladder.
class MixedMarking {
 public:
  MixedMarking(const FittedGraph& fitted, const CalibrateToAccuracy& options)
      : options_(&options),
        fitted_(&fitted),
        usual_(fitted.graph(), facts(options.ladder[0]).storage, options.layers),
        stretches_(stretches_of(fitted.graph())),
        starved_(starved_stretches()),
        search_(movable_parts(), options.ladder, layers_among_floats()) {
    for (const Nodes& stretch : starved_) usual_.widen(stretch, precision_on(1), options.integers.kernels);
  }

  const WideningSearch& search() const { return search_; }

  Graph marked(const Ints& rungs, List<std::string>* notes = nullptr) const {
    Precisions precisions = usual_;
    Dictionary<const void*> in_float;
    for (Int i = 0; i < rungs.length(); ++i) {
      const Scheme scheme = search_.scheme(rungs[i]);
      for (const Node* node : search_.units()[i]) {
        if (scheme == Scheme::DynamicInt8 && looks_up_a_constant(*node)) continue;  // its table stays int8
        precisions.widen(*node, precision_on(rungs[i]));
        if (scheme == Scheme::Float || (scheme == Scheme::DynamicInt8 && !gains_by_dynamic_kernel(*node)))
          in_float.insert(node);
      }
    }
    for (const Nodes& stretch : stretches_) {
      DType widest = DType::Int8;
      for (const Node* layer : layers_beside(stretch)) {
        if (bits_of(precisions.of(*layer)) > bits_of(widest)) widest = precisions.of(*layer);
      }
      precisions.widen(stretch, widest, options_->integers.kernels);
    }
    decide_on_floats(precisions);
    return fitted_->marked(precisions, std::move(in_float), notes);
  }

 private:
  DType precision_on(Int rung) const {
    const SchemeFacts& scheme = facts(options_->ladder[rung]);
    return scheme.kind == SchemeKind::Calibrated ? scheme.storage : DType::Float32;
  }

  /// An argmax or a comparison stays in float if an operand does, since rounding for it alone would undo the gain.
  void decide_on_floats(Precisions& precisions) const {
    const auto is_in_float = [&](Value x) { return is_float(x.dtype()) && precisions.of(x.node()) == DType::Float32; };
    for (const Node* node : all_nodes(fitted_->graph())) {
      if (!is_float(node->result().dtype()) && ranges::any_of(node->operands(), is_in_float))
        precisions.widen(*node, DType::Float32);
    }
  }

  static bool gains_by_dynamic_kernel(const Node& layer) {
    return is_dense_layer(layer) && element_count(layer.operand(1).shape()).in_example() >= fewest_dynamic_weights;
  }

  static Nodes layers_beside(const Nodes& stretch) {
    Nodes beside;
    for (const Node* node : stretch) {
      beside.append(node->users());
      for (const Value operand : node->operands()) beside.push_back(&operand.node());
    }
    beside.erase_if([](const Node* node) { return !is_layer(*node); });
    return beside;
  }

  List<Nodes> starved_stretches() const {
    if (usual_.usual() != DType::Int8 || options_->ladder.length() == 1) return {};
    List<Nodes> starved = stretches_;
    starved.erase_if([&](const Nodes& stretch) { return !is_starved(stretch, fitted_->ranges()); });
    return starved;
  }

  /// Where norms are in float anyway, a fixed scale makes the layers around them, and attention, no faster.
  Nodes layers_among_floats() const {
    if (starved_.empty() || options_->ladder[1] != Scheme::DynamicInt8) return {};
    Nodes layers;
    for (const Nodes& stretch : starved_) {
      if (ranges::any_of(stretch, &divides_by_a_norm)) layers.append(layers_beside(stretch));
    }
    return layers.empty() ? layers : layers + fitted_->graph().nodes_of<MatMul>();
  }

  /// What may move to a wider type: the layers. The ops between layers follow those, and move alone only if no layer
  /// can.
  List<Nodes> movable_parts() const {
    const auto can_move = [&](const Node* node) { return is_layer(*node) && !usual_.is_decided(*node); };
    List<Nodes> parts;
    for (const Node* node : all_nodes(fitted_->graph())) {
      if (can_move(node)) parts.push_back({node});
    }
    for (const Nodes& stretch : stretches_) {
      if (ranges::none_of(layers_beside(stretch), can_move)) parts.push_back(stretch);
    }
    return parts;
  }

  const CalibrateToAccuracy* options_;
  const FittedGraph* fitted_;
  Precisions usual_;
  List<Nodes> stretches_, starved_;
  WideningSearch search_;
};

}  // namespace detail

LOWERING_INLINE PassResult CalibrateToAccuracy::run_on_program(Graph& graph, LaterPasses later) const {
  require(!ladder.empty() && detail::facts(ladder[0]).kind == detail::SchemeKind::Calibrated,
          {"the ladder of schemes starts with Int8 or Int16"});
  const detail::FittedGraph fitted(graph, *this);
  const auto estimate = [&](Graph& marked) {
    if (ladder.contains(Scheme::DynamicInt8)) run(MakeLayersDynamic{layers}, marked);
    AssignQuantizedTypes{{integers.kernels, true}}.run_on_program(marked);
  };
  const auto finish = [&](Graph& marked) {
    later(marked);
    if (!marked.nodes_of<FakeQuantize>().empty()) estimate(marked);  // if it runs alone
  };
  if (tries_plain_first) {
    PassResult result{true};
    Graph plain = fitted.plainly_marked(&result.notes);
    if (detail::is_accurate_enough(plain, graph, samples, min_sqnr, {estimate, finish})) {
      graph = std::move(plain);
      return result;
    }
  }
  const detail::MixedMarking mixed(fitted, *this);
  const auto trial = [&](const Ints& rungs) { return mixed.marked(rungs); };
  const DType storage = detail::facts(ladder[0]).storage;
  const std::string obstacle =
      integers.integer_ends ? detail::obstacle_at_integer_ends(fitted.graph(), fitted.ranges(), storage) : "";
  const Ints rungs = mixed.search().rungs_for(min_sqnr, graph, samples, trial, {estimate, finish}, obstacle);
  PassResult result{true, mixed.search().notes(rungs, min_sqnr)};
  graph = mixed.marked(rungs, &result.notes);
  return result;
}

}  // namespace lowering
