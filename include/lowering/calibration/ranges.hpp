// Runs a graph on samples, and says what range each of its float tensors needs.
#pragma once

#include <lowering/eval/sample_runs.hpp>
#include <lowering/eval/tuned_elements.hpp>

#include "readings.hpp"
#include "unmoved_values.hpp"
#include "unscalable_values.hpp"

namespace lowering::detail {

inline std::string describe_value(Value value) {
  if (const auto input = made_by<Input>(value)) return "the input " + (*input)->name;
  const Source source = value.node().problem("").source;
  return text({"the result of ", source.op, source.module.empty() ? "" : " in " + source.module,
               source.line.empty() ? "" : " (" + source.line + ")"});
}

inline bool looks_up_a_constant(const Node& node) {
  return is_any<Gather, GatherRows>(node) && is_stored_weight(node.operand(0));
}

/// The range of each float tensor on the samples. The graph must outlive this, unchanged.
class Ranges {
 public:
  Ranges(const Graph& graph, const Samples& samples) {
    for (const Node* node : all_nodes(graph)) {
      if (node->is<Softmax>() && node->operand(0).use_count() == 1)
        softmaxes_.insert(address_of(node->operand(0)), node);
      if (const OptionalValue divisor = divisor_of(*node)) near_zero_matters_.insert(address_of(*divisor));
      if (is_steep_at_zero(*node)) near_zero_matters_.insert(address_of(node->operand(0)));
      if (compares_integers(*node)) may_be_unmoved_.insert(address_of(node->result()));
    }
    for (const Value input : graph.inputs()) may_be_unmoved_.insert(address_of(input));
    seen_ = observed(TunedInterpreter(graph), samples, "finding ranges");
    require_a_moved_input(graph, seen_);
    try_masks(graph, samples, unmoved_input_masks(graph, seen_));
    try_masks(graph, samples, unmoved_computed_masks(graph, seen_));
    unmoved_ = UnmovedInputs(graph, seen_);
    for (const State& state : graph.states()) hold_last_state(graph, state);
    for (const Node* node : all_nodes(graph)) {
      if (node->is<WhileLoop>()) hold_last_round(Match<WhileLoop>(*node));
    }
  }

  const Observations& seen() const { return seen_; }
  const UnmovedInputs& unmoved() const { return unmoved_; }

  /// The range that the value's scale must hold. Empty if no one scale serves, or if the samples do not show which.
  std::optional<Range> needed(Value value, DType storage) const {
    value = observed_for(value);
    if (unmoved_.spoils(value) || unusable_when_masked_.contains(address_of(value))) return std::nullopt;
    Dictionary<const void*, std::optional<Range>>& known = storage == DType::Int8 ? int8_ranges_ : int16_ranges_;
    if (!known.contains(address_of(value))) known.insert(address_of(value), chosen(value, storage));
    return *known.find(address_of(value));
  }

  /// The width of the range that the value was seen in, widened to hold zero. It is 0 for a constant.
  double span(Value value) const {
    const Observation* seen = seen_.find(address_of(observed_for(value)));
    return seen != nullptr ? seen->all().high - seen->all().low : 0;
  }

  /// The share of the value's magnitude that int8 would lose, or 0 if that cannot be told.
  double int8_loss(Value value) const {
    const Observation* seen = seen_.find(address_of(observed_for(value)));
    const std::optional<Range> range =
        seen != nullptr && is_usable(seen->all()) ? needed(value, DType::Int8) : std::nullopt;
    return range ? seen->histogram().int8_loss(*range) : 0;
  }

 private:
  static bool is_usable(Range range) { return range.low > -1e30 && range.high < 1e30; }

  Observations observed(const TunedInterpreter& run, const Samples& samples, std::string_view stage) const {
    const auto watch_terms = [](Observations& seen, const Node& node, const Evaluation& e) {
      observe_terms(seen, node, e);
    };
    const auto watch = [this](Observations& seen, Value value, const Tensor& tensor) { observe(seen, value, tensor); };
    return watch_samples<Observation>(run, samples, stage, watch, watch_terms);
  }

  /// Runs some samples with these inputs partly masked, and adds what that shows. If that fails, they were no masks.
  void try_masks(const Graph& graph, const Samples& samples, const UnmovedMasks& masks) {
    if (masks.empty()) return;
    const auto masked = [&](Value value, const Ints& shape) -> std::optional<Tensor> {
      const UnmovedMask* mask = masks.find(address_of(value));
      if (mask == nullptr) return std::nullopt;
      return mask->partly_masked(value.dtype(), shape);
    };
    Observations more;
    try {
      more = observed(TunedInterpreter(graph, masked), samples.some(8), "trying masks");
    } catch (const Refusal&) {
      return;
    }
    for (const Value output : graph.output_values()) {
      const Observation* seen = more.find(address_of(observed_for(output)));
      if (seen != nullptr && !(seen->all().high < infinity)) return;
    }
    for (const auto& [value, observation] : more) {
      if (is_usable(observation.all())) {
        seen_[value].add(observation);
      } else {
        unusable_when_masked_.insert(value);
      }
    }
  }

  /// Widens the range of each state to hold what the last sample wrote, which no later sample has read.
  void hold_last_state(const Graph& graph, const State& state) {
    const Observation* written = seen_.find(address_of(observed_for(graph.output_values()[state.output])));
    if (written != nullptr) seen_[address_of(graph.inputs()[state.input])].add(Observation(*written));
  }

  /// The same for what the last round of a loop gives, which its body has not read.
  void hold_last_round(Match<WhileLoop> loop) {
    for (const Value result : loop.node().results()) {
      const Observation* last = seen_.find(address_of(result));
      if (last == nullptr) continue;
      const Observation copy = *last;  // looking up the other may move it
      seen_[address_of(loop->body_graph->inputs()[result.index()])].add(copy);
    }
  }

  /// The value whose observations serve for this one. One that only rearranges another is not observed again.
  Value observed_for(Value value) const {
    while (is_any<Reshape, Permute>(value.node()) && !near_zero_matters_.contains(address_of(value)) &&
           !is_stored_weight(value.node().operand(0)))
      value = value.node().operand(0);
    return value;
  }

  void observe(Observations& seen, Value value, const Tensor& tensor) const {
    if (may_be_unmoved_.contains(address_of(value))) seen[address_of(value)].add_extremes(tensor);
    if (!is_float(value.dtype())) return;
    if (observed_for(value) == value && !is_term_under_a_relu(value)) seen[address_of(value)].add(tensor);
    if (near_zero_matters_.contains(address_of(value))) seen[address_of(value)].add_magnitudes(tensor);
    const Node* const* softmax = softmaxes_.find(address_of(value));
    if (softmax == nullptr) return;
    while (is_any<Reshape, Permute>(value.node()) && value.node().operand(0).use_count() == 1)
      value = value.node().operand(0);
    seen[address_of(value)].add_as_logits(tensor, Match<Softmax>(**softmax)->dim);
  }

  /// Whether all that reads it is a sum of two like tensors, of which only the positive part is kept.
  static bool is_term_under_a_relu(Value x) {
    if (x.use_count() != 1 || x.node().users().empty() || !multiplies_matrices(x.node())) return false;
    const Node& sum = *x.node().users()[0];
    if (!is_any<Add, ClampedAdd>(sum) || sum.operand(0).shape() != sum.operand(1).shape()) return false;
    if (sum.is<ClampedAdd>()) return Match<ClampedAdd>(sum)->bounds.low >= 0;
    const Nodes readers = sum.users();
    return sum.result().use_count() == 1 && !readers.empty() && readers[0]->is<Clamp>() &&
           Match<Clamp>(*readers[0])->bounds.low >= 0;
  }

  /// Such a term need not go lower than it takes to cancel the other.
  static void observe_terms(Observations& seen, const Node& sum, const Evaluation& e) {
    for (Int side = 0; side < 2 && is_any<Add, ClampedAdd>(sum); ++side) {
      const Value term = sum.operand(side);
      if (!is_term_under_a_relu(term)) continue;
      const auto as_needed = [](double x, double other) { return std::max(x, -std::max(other, 0.0)); };
      seen[address_of(term)].add(combined(e[term], e[sum.operand(1 - side)], e.result(), as_needed));
    }
  }

  std::optional<Range> chosen(Value value, DType storage) const {
    const Observation* seen = seen_.find(address_of(value));
    if (seen == nullptr && value.node().is<Input>()) return Range{0, 0};  // the op after it is the one to name
    require(seen != nullptr,
            {"no sample reaches the branch or loop that computes ", describe_value(value), "; add one that does"});
    require(seen->all().high < 1e30 || !value.node().is<Input>(),
            {describe_value(value), " is infinite, NaN or beyond 1e30 on a sample, so it has no usable scale"});
    if (!is_usable(seen->all())) return std::nullopt;
    std::optional<Range> range = seen->needed(storage);
    if (!range) return range;
    range = with_unseen(value, *range);
    if (storage == DType::Int8 && bears_clipping(value)) range = seen->histogram().least_error_range(*range);
    constexpr double headroom = 1.5;  // int16 has steps to spare, and loses most where a new input saturates
    if (storage == DType::Int16) range = Range{range->low * headroom, range->high * headroom};
    const Range useful = useful_range(value, storage);
    return Range{std::max(range->low, useful.low), std::min(range->high, useful.high)};
  }

  /// Widens a range by what the samples did not reach. A table has other rows than a fixed index picks. And a value
  /// that was always zero, as behind a ReLU that no sample opens, may be as large as what it is computed from.
  Range with_unseen(Value value, Range seen) const {
    const Node& node = value.node();
    if (looks_up_a_constant(node) && is_constant(node.operand(0)) && unmoved_.fixes(node.operand(1))) {
      const Range table = range_of(load_constant(node.operand(0).node()));
      return is_usable(table) ? table : seen;
    }
    if (seen.low != 0 || seen.high != 0) return seen;
    double reach = 0;
    for (const Value operand : node.operands()) reach = std::max(reach, span(operand));
    if (reach == 0 || reach >= 1e30) reach = 1;
    return {-reach, reach};
  }

  /// Whether rare extremes may saturate. They matter little to a long sum, but decide an output, a softmax or a
  /// comparison. A table is never clipped, since the samples show few of its rows.
  bool bears_clipping(Value value) const {
    return !is_any<Input, Softmax>(value.node()) && !looks_up_a_constant(value.node()) && is_only_summed(value);
  }

  /// Answers are kept, since thousands of steps may lead into one concatenation, and thousands out of it.
  bool is_only_summed(Value value, Int depth = 0) const {
    constexpr Int farthest = 64;
    if (const bool* known = only_summed_.find(address_of(value))) return *known;
    const auto sums = [&](const Node* reader) {
      if (reader->op().moves_data || reader->is<NhwcMaxPool2d>())
        return depth == farthest || is_only_summed(reader->result(), depth + 1);
      return multiplies_matrices(*reader) || is_any<Add, ClampedAdd, MeanDim, NhwcAvgPool2d>(*reader);
    };
    const Nodes readers = value.node().users();
    const bool answer = !is_an_output(value) && std::all_of(readers.begin(), readers.end(), sums);
    only_summed_.insert(address_of(value), answer);
    return answer;
  }

  /// The range beyond which the value's only reader gives the same result, to well within a step.
  static Range useful_range(Value value, DType storage) {
    if (value.use_count() != 1 || is_an_output(value)) return {};
    const Node& reader = *value.node().users()[0];
    const double flat = storage == DType::Int8 ? 4 : 6;
    if (reader.is<Reshape>()) return useful_range(reader.result(), storage);
    if (is_any<Gelu, HardSwish>(reader)) return {-flat, infinity};
    return {};
  }

  Dictionary<const void*, const Node*> softmaxes_;  // by the operand that only they read
  Dictionary<const void*> near_zero_matters_, may_be_unmoved_, unusable_when_masked_;
  Observations seen_;
  UnmovedInputs unmoved_;
  mutable Dictionary<const void*, bool> only_summed_;
  mutable Dictionary<const void*, std::optional<Range>> int8_ranges_, int16_ranges_;
};

}  // namespace lowering::detail
