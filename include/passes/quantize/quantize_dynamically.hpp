// Gives layers and embeddings integer weights, which the runtime multiplies with inputs that it rounds as it goes. So
// no samples are needed, and unlike with QuantizeWeights, no float copy of a weight is ever made.
#pragma once

#include "delicate_nodes.hpp"
#include "dynamic_layers.hpp"
#include "fitted_weights.hpp"
#include "rounding_loss.hpp"
#include "sensitive_weights.hpp"
#include "weights_to_accuracy.hpp"

namespace lowering {

struct QuantizeDynamically {
  using emits = Set<ScaledIntegers, DynamicLinear, DynamicConv2d>;
  using only_for = Set<DynamicLinear>;
  using prefers = Set<Gone<Conv2d, IrregularPadding, ConvolutionWithoutBias>, ScalesFolded, ActivationsFused,
                      ConstantsFolded, Optimized>;
  using establishes = Set<DynamicallyQuantized>;

  DType storage = DType::Int8;  ///< Int8, by channel; or Int4, in blocks, with the weights that suffer most in int8
  Int block = 32;               ///< a multiple of 32
  Samples samples = {};         ///< if there are any, the integers are fitted to them
  LayerSchemes layers = {};     ///< those of another kind of scheme are left alone
  std::optional<double> min_sqnr = {};  ///< dB on the samples, for which modules move to more bits
  bool spares_ruined = true;  ///< whether a weight that int8 would ruin stays in float, unless a pattern names it

  PassResult run_on_program(Graph& graph) const {
    if (min_sqnr) {
      const List<Scheme> ladder{Scheme::DynamicInt4, Scheme::DynamicInt8, Scheme::Float};
      const auto round = [this](Graph& each, const Samples& some, const LayerSchemes& chosen) {
        return QuantizeDynamically{storage, block, some, chosen, {}, false}.run_on_program(each);
      };
      return detail::round_to_accuracy(graph, samples, *min_sqnr, ladder.from(storage == DType::Int4 ? 0 : 1), layers,
                                       round);
    }
    PassResult result = (*this)(graph);
    const QuantizeDynamically without_samples{storage, block, {}, layers, {}, spares_ruined};
    for (const Subgraph& inner : graph.subgraphs()) result += without_samples.run_on_program(*inner);
    return result;
  }

  PassResult operator()(Graph& graph) const {
    require(storage == DType::Int8 || storage == DType::Int4, {"dynamic quantization is to int8 or int4"});
    require(block > 0 && block % 32 == 0, {"the size of a block is a multiple of 32, not ", block});
    List<Weight> weights = weights_of(graph);
    choose_int4(weights);
    PassResult result{false, detail::notes_on_spared(drop_ruined(weights))};
    find_peaks(weights);
    List<detail::WeightRounding> roundings;
    for (const Weight& weight : weights) {
      const std::string doubt = doubt_about(weight);
      if (doubt.empty())
        roundings.push_back({weight.value, nearest(weight)});
      else
        result.notes.push_back(detail::text({"not rounded: a table of ", weight.value.shape(), ", since ", doubt}));
    }
    detail::fit_weights(graph, roundings, samples);
    for (const detail::WeightRounding& rounding : roundings) store(rounding, graph);
    result.changed = !roundings.empty();
    for (const Node* weight : graph.nodes_of<ScaledIntegers>()) result.changed |= make_layers_dynamic(*weight, graph);
    return result;
  }

 private:
  struct Weight {
    Value value;
    LazyTensor rows;  // [channels, the rest]
    Nodes layers, lookups;
    bool is_int4 = false;
    Reals peaks = {};
  };

  /// A depthwise kernel is a sliver of a network, and the part that bears rounding worst.
  static bool is_layer_of(const Node& user, Value weight) {
    return is_any<Linear, NhwcConv2d, NhwcTransposeConv2d>(user) && user.operand(1) == weight;
  }

  /// Rows of an embedding, or the matrices of the experts that were chosen.
  static bool is_lookup_in(const Node& user, Value table) {
    if (!user.is<Gather>() || Match<Gather>(user)->dim != 0) return false;
    const Nodes readers = user.users();
    const auto multiplies = [](const Node* reader) { return reader->is<MatMul>(); };
    return table.rank() == 2 || (table.rank() == 3 && !readers.empty() && ranges::all_of(readers, multiplies));
  }

  List<Weight> weights_of(const Graph& graph) const {
    const Nodes on_powers = detail::layers_on_powers(graph);
    List<Weight> weights;
    for (const Node* node : graph.nodes_of<Constant>()) {
      const Value value = node->result();
      const LazyTensor* data = unquantized_data(value);
      if (data == nullptr || data->dtype() != DType::Float32 || data->count() < detail::fewest_dynamic_weights)
        continue;
      Weight weight{value, *data, node->users(), node->users()};
      weight.layers.erase_if([&](const Node* user) { return !is_layer_of(*user, value) || on_powers.contains(user); });
      weight.lookups.erase_if([&](const Node* user) { return !is_lookup_in(*user, value); });
      if (weight.layers.empty() && weight.lookups.empty()) continue;
      const DType chosen = storage_for(weight.layers + weight.lookups);
      if (chosen == DType::Float32) continue;
      weight.is_int4 = chosen == DType::Int4;
      if (value.rank() == 3) weight.rows = data->reshaped({product(data->shape().first(2)), data->shape()[2]});
      weights.push_back(weight);
    }
    return weights;
  }

  static bool is_embedding(const Weight& weight) { return weight.value.rank() == 2 && !weight.lookups.empty(); }

  /// The sensitive stay in int8, unless that leaves next to nothing for int4, or the user has named them.
  void choose_int4(List<Weight>& weights) const {
    if (ranges::none_of(weights, [](const Weight& weight) { return weight.is_int4; })) return;
    const bool has_embedding = ranges::any_of(weights, &is_embedding);
    const auto is_delicate = [&](const Node* layer) {
      return detail::reads_a_gated_product(*layer) || detail::gives_attention_values(*layer) ||
             (has_embedding && detail::gives_an_output(*layer));
    };
    List<Weight*> sensitive;
    Int all = 0, spared = 0;
    for (Weight& weight : weights) {
      const Ints& shape = weight.rows.shape();
      weight.is_int4 =
          weight.is_int4 && shape.size() == 2 && shape[1] % block == 0 && detail::bears_int4_blocks(weight.rows, block);
      all += weight.rows.count();
      if (detail::scheme_of(*(weight.layers + weight.lookups)[0], layers)) continue;
      if (!is_embedding(weight) && !ranges::any_of(weight.layers, is_delicate)) continue;
      sensitive.push_back(&weight);
      spared += weight.rows.count();
    }
    for (Weight* weight : sensitive) weight->is_int4 = weight->is_int4 && 4 * spared > 3 * all;
  }

  /// Returns a reader of each that it has taken off the list.
  Nodes drop_ruined(List<Weight>& weights) const {
    if (!spares_ruined || !samples.empty()) return {};
    Nodes readers;
    List<Weight> kept;
    for (const Weight& weight : weights) {
      const Node* reader = (weight.layers + weight.lookups)[0];
      if (!weight.is_int4 && !detail::scheme_of(*reader, layers) && detail::is_ruined_by(DType::Int8, weight.rows, 0)) {
        readers.push_back(reader);
      } else {
        kept.push_back(weight);
      }
    }
    weights = kept;
    return readers;
  }

  /// Scales by channel go into the file's metadata, and so must be known before any weight is written.
  static void find_peaks(List<Weight>& weights) {
    constexpr Int threads = 2;
    auto workspaces = List<detail::Workspace>::of_length(threads);
    detail::in_parallel(weights.length(), threads, [&](Int i, Int worker) {
      Weight& weight = weights[i];
      if (!weight.is_int4 || is_embedding(weight))
        weight.peaks = detail::channel_peaks(weight.rows, 0, workspaces[worker]);
    });
  }

  /// Empty if it is a layer's weight, or an embedding to all that index it.
  static std::string doubt_about(const Weight& weight) {
    if (!weight.layers.empty() || !is_embedding(weight)) return {};
    const double peak = *std::max_element(weight.peaks.begin(), weight.peaks.end());
    for (const Node* lookup : weight.lookups) {
      std::string doubt = detail::doubt_about_embedding(Match<Gather>(*lookup), peak);
      if (!doubt.empty()) return doubt;
    }
    return {};
  }

  detail::RoundedWeight nearest(const Weight& weight) const {
    return weight.is_int4 ? detail::in_int4_blocks(weight.rows, block)
                          : detail::rounded_by_channel(weight.rows, 0, weight.peaks, DType::Int8);
  }

  static void store(const detail::WeightRounding& rounding, Graph& graph) {
    const auto& [weight, rounded] = rounding;
    const Builder<emits> b(graph, weight.node().users()[0]->source());
    const Value integers = b.constant(rounded.integers.reshaped(fixed(weight.shape())));
    detail::replace_weight(graph, weight, b.make<ScaledIntegers>({integers, b.constant(rounded.scales)}));
  }

  DType storage_for(const Nodes& readers) const {
    return detail::storage_for(readers, layers, detail::SchemeKind::Dynamic, storage);
  }

  bool make_layers_dynamic(const Node& weight, Graph& graph) const {
    bool changed = false;
    for (const Node* user : weight.users()) {
      if (user->is_alive() && is_layer_of(*user, weight.result()) && storage_for({user}) != DType::Float32)
        changed |= detail::make_dynamic(*user, graph);
    }
    return changed;
  }
};

/// Stands where QuantizeDynamically would, for a target without its kernels.
struct RefuseDynamicQuantization {
  using emits = Set<>;
  using establishes = Set<DynamicQuantizationRefused>;

  bool integers_only = false;

  PassResult run_on_program(Graph& /*graph*/) const {
    fail({"this target has no kernels that quantize as they run; it has int8 and int16, with --calibrate",
          integers_only ? "" : ", and weights-int8, weights-int4 and weights-float16"});
  }
};

}  // namespace lowering
