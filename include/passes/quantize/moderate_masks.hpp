#pragma once

#include <lowering/eval/accuracy.hpp>

#include "../shared/masks.hpp"

namespace lowering {

/// The huge negative numbers of an attention mask become just large enough for the scores that the samples show.
///
/// No scale holds both -3e38 and a score. A row that is masked whole would get another result, so the change is kept
/// only if the outputs stay the same on all samples.
struct ModerateMasks {
  using emits = Set<SameOps>;
  using prefers = Set<Gone<Attention, AddTensor>, Ran<FoldConstants, RecomposeSoftmax>>;

  Samples samples;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  void set_up(const Setup& setup) { samples = setup.options.samples; }

  PassResult run_on_program(Graph& graph) const {
    const Nodes nodes = all_nodes(graph);
    const auto has_mask = [](const Node* node) {
      const Values operands = node->operands();
      return std::any_of(operands.begin(), operands.end(), [&](Value x) { return is_mask(x, *node); });
    };
    if (std::none_of(nodes.begin(), nodes.end(), has_mask)) return {};
    const Range scores = unmasked_scores(graph);
    const double value = -std::ceil(2 * (scores.high - scores.low) + 32);
    if (value <= huge / 2) return {};
    Graph changed = with_masks_of(graph, value);
    constexpr double unchanged = 70;  // dB
    if (AccuracyMeter(graph, samples).sqnr_db(changed, "checking masks").value_or(unchanged) < unchanged) return {};
    graph = std::move(changed);
    return {true,
            {detail::text({"attention masks are ", value, " in the file, which hides the scores of all samples"})}};
  }

 private:
  static constexpr double huge = -1e4;

  static bool is_mask(Value x, const Node& reader) {
    const LazyTensor* data = unquantized_data(x);
    if (data == nullptr || !is_float(x.dtype()) || !is_any<Add, Mul, Where>(reader) ||
        !detail::feeds_only_softmax(reader))
      return false;
    const Reals values = data->load().reals();
    return std::any_of(values.begin(), values.end(), [](double each) { return each <= huge; });
  }

  /// The range of the scores that are not masked. A few samples are enough, since all are checked afterwards.
  Range unmasked_scores(const Graph& graph) const {
    detail::Dictionary<const void*> logits;
    for (const Node* node : all_nodes(graph)) {
      if (node->is<Softmax>()) logits.insert(detail::address_of(node->operand(0)));
    }
    const TunedInterpreter run(graph);
    detail::SampleCalls calls(run, samples.some(8));
    const auto look = [&](Int sample) {
      Range seen{0, 0};
      calls(sample, [&](Value value, const Tensor& tensor) {
        for (const double x : logits.contains(detail::address_of(value)) ? tensor.reals() : Reals{}) {
          if (x > huge / 2) seen = detail::hull(seen, {x, x});
        }
      });
      return seen;
    };
    Range all{0, 0};
    detail::for_each_sample(calls, "finding scores", look, [&](Range seen) { all = detail::hull(all, seen); });
    return all;
  }

  static Graph with_masks_of(const Graph& graph, double value) {
    const auto moderate = [&](Graph& copy, const Node& node, Values operands) {
      const Builder<emits> b(copy, node.source());
      for (Int i = 0; i < operands.length(); ++i) {
        if (!is_mask(node.operand(i), node)) continue;
        const Tensor mask = unquantized_data(node.operand(i))->load();
        operands[i] = b.constant(detail::map_reals(mask, [&](double x) { return x <= huge ? value : x; }));
      }
      return b.rebuild(node, operands,
                       detail::with_subgraphs(node, [&](const Graph& inner) { return with_masks_of(inner, value); }));
    };
    return detail::copy_graph(graph, {.node = moderate});
  }
};

}  // namespace lowering
