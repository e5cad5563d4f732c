// RoundWeights and Calibrate in one, with the layers that cost most in wider types, until the output has a given signal
// to noise on the held-out samples. A layer in DynamicInt8 is left for MakeLayersDynamic.
#pragma once

#include "assign_quantized_types.hpp"
#include "calibrate.hpp"
#include "delicate_nodes.hpp"
#include "make_layers_dynamic.hpp"
#include "round_weights.hpp"
#include "widening_search.hpp"

namespace lowering {

struct CalibrateToAccuracy {
  using emits = Calibrate::emits;
  using needs_absent = Calibrate::needs_absent;
  using prefers = Set<detail::ReadyForRanges, RoundWeights::prefers>;
  using establishes = Set<CalibratedToAccuracy>;

  Samples samples;
  double min_sqnr = 0;  ///< dB
  /// Int8 or Int16, then the wider ones that layers may move to: Int16, DynamicInt8 and Float, in that order.
  List<Scheme> ladder = {Scheme::Int8, Scheme::Int16};
  IntegerOptions integers = {};
  LayerSchemes layers = {};  ///< those that a pattern matches do not move

  PassResult run_on_program(Graph& graph) const;
};

namespace detail {

/// Marks one graph in many ways, with weights that are fitted and ranges that are found only once.
class MixedMarking {
 public:
  MixedMarking(const Graph& graph, const CalibrateToAccuracy& options)
      : options_(&options),
        rounded_(clone(graph)),
        floats_(round_weights()),
        ranges_(rounded_, options.samples),
        usual_(rounded_, facts(options.ladder[0]).storage, options.layers),
        stretches_(stretches_of(rounded_)),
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
        if (scheme == Scheme::Float || (scheme == Scheme::DynamicInt8 && !is_dense_layer(*node))) in_float.insert(node);
      }
    }
    for (const Nodes& stretch : stretches_) {
      for (const Node* layer : layers_beside(stretch))
        precisions.widen(stretch, precisions.of(*layer), options_->integers.kernels);
    }
    const List<std::string> kept = keep_delicate_nodes(rounded_, precisions, options_->integers.require_integer);
    for (const Node* layer : options_->integers.require_integer ? Nodes{} : layers_on_powers(rounded_))
      in_float.insert(layer);
    const auto with_weights = [&](Graph& copy, const Node& node, Values operands) {
      const List<LazyTensor>* floats = in_float.contains(&node) ? floats_.find(&node) : nullptr;
      for (Int i = 0; floats != nullptr && i < floats->length(); ++i)
        operands[i + 1] = Builder<Set<>>(copy, node.source()).constant((*floats)[i]);
      return operands;
    };
    const Marking marking(rounded_, ranges_, precisions, options_->integers.require_integer);
    if (notes != nullptr) notes->append(kept + marking.notes());
    return marking.marked(options_->integers.integer_ends, with_weights);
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

  DType precision_on(Int rung) const {
    const SchemeFacts& scheme = facts(options_->ladder[rung]);
    return scheme.kind == SchemeKind::Calibrated ? scheme.storage : DType::Float32;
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
    starved.erase_if([&](const Nodes& stretch) { return !is_starved(stretch, ranges_); });
    return starved;
  }

  /// Where norms are in float anyway, a fixed scale makes the layers around them, and attention, no faster.
  Nodes layers_among_floats() const {
    if (starved_.empty() || options_->ladder[1] != Scheme::DynamicInt8) return {};
    Nodes layers;
    for (const Nodes& stretch : starved_) {
      if (ranges::any_of(stretch, &divides_by_a_norm)) layers.append(layers_beside(stretch));
    }
    return layers.empty() ? layers : layers + rounded_.nodes_of<MatMul>();
  }

  /// The layers. A stretch follows those beside it, and moves by itself only if none of them can.
  List<Nodes> movable_parts() const {
    const auto can_move = [&](const Node* node) { return is_layer(*node) && !usual_.is_decided(*node); };
    List<Nodes> parts;
    for (const Node* node : all_nodes(rounded_)) {
      if (can_move(node)) parts.push_back({node});
    }
    for (const Nodes& stretch : stretches_) {
      if (ranges::none_of(layers_beside(stretch), can_move)) parts.push_back(stretch);
    }
    return parts;
  }

  const CalibrateToAccuracy* options_;
  Graph rounded_;
  FloatWeights floats_;
  Ranges ranges_;
  Precisions usual_;
  List<Nodes> stretches_, starved_;
  WideningSearch search_;
};

}  // namespace detail

inline PassResult CalibrateToAccuracy::run_on_program(Graph& graph) const {
  require(!ladder.empty() && detail::facts(ladder[0]).kind == detail::SchemeKind::Calibrated,
          {"the ladder of schemes starts with Int8 or Int16"});
  const detail::MixedMarking mixed(graph, *this);
  const auto trial = [&](const Ints& rungs) {
    Graph tried = mixed.marked(rungs);
    if (ladder.contains(Scheme::DynamicInt8)) run(MakeLayersDynamic{layers}, tried);
    AssignQuantizedTypes{{integers.kernels, true}}.run_on_program(tried);
    return tried;
  };
  const Ints rungs = mixed.search().rungs_for(min_sqnr, graph, samples, trial);
  PassResult result{true, mixed.search().notes(rungs, min_sqnr)};
  graph = mixed.marked(rungs, &result.notes);
  return result;
}

}  // namespace lowering
