// Runs the graph on samples, and marks each float tensor with the quantization that its range needs.
//
// It must come after the decompositions, so that each piece of a norm gets a scale of its own. Ops that only move data
// get no mark, and share their neighbour's.
#pragma once

#include <map>

#include "../../lowering/eval/samples.hpp"
#include "../../lowering/support/parallel.hpp"
#include "integer_kernels.hpp"
#include "unscalable_values.hpp"

namespace lowering {

namespace detail {

inline std::string describe_value(Value value) {
  if (const auto input = made_by<Input>(value)) return "the input " + (*input)->name;
  const Source source = value.node().problem("").source;
  return text({"the result of ", source.op, source.module.empty() ? "" : " in " + source.module,
               source.line.empty() ? "" : " (" + source.line + ")"});
}

class Calibration {
 public:
  Calibration(const Graph& graph, const Samples& samples, DType storage) : storage_(storage) {
    for (const Node* node : all_nodes(graph)) {
      if (node->is<Softmax>() && node->operand(0).use_count() == 1)
        softmaxes_.insert(address_of(node->operand(0)), node);
      if (const OptionalValue divisor = divisor_of(*node)) near_zero_matters_.insert(address_of(*divisor));
      if (is_steep_at_zero(*node)) near_zero_matters_.insert(address_of(node->operand(0)));
    }
    auto by_worker = List<Observations>::of_length(2);
    in_parallel(samples.count(graph), 2,
                [&](Int sample, Int worker) { observe(graph, samples.inputs(graph, sample), by_worker[worker]); });
    seen_ = std::move(by_worker[0]);
    for (const auto& [value, seen] : by_worker[1]) seen_[value].add(seen);
  }

  /// Keeps the marks off values that no one scale serves. With `only_warns`, norms and tables keep theirs.
  List<std::string> spare_unscalable_values(const Graph& graph, bool only_warns) {
    const Node* first = nullptr;
    for (const Node* node : all_nodes(graph)) {
      if (node->is<Exp>() && !spared_.contains(address_of(node->result())))
        spare(large_powers_under_a_log(node->result(), seen_, storage_));
      Values unscalable = variances_too_far_apart(*node, seen_, storage_);
      if (storage_ == DType::Int16) unscalable.append(beyond_an_int16_table(*node, seen_));
      if (first == nullptr && !unscalable.empty()) first = node;
      if (!only_warns) spare(unscalable);
    }
    if (first == nullptr) return {};
    return {text({describe_value(first->result()), " comes from values that lie too far apart for ", storage_,
                  only_warns ? ", so it may be far off; --verify measures that" : ", so such ops stay in float"})};
  }

  Graph marked(const Graph& graph) const {
    const auto mark = [&](Graph& copy, Value old, Value value) {
      const std::optional<Range> needed = needs_mark(old) ? range(old) : std::nullopt;
      if (!needed) return value;
      return Builder<FakeQuantize>(copy, old.node().source())
          .make<FakeQuantize>({value, quantization_for(*needed, storage_)});
    };
    const auto mark_input = [&](Graph& copy, Int i) {
      return mark(copy, graph.inputs()[i], copy.add_input(graph.input_name(i), graph.inputs()[i].type()));
    };
    const auto mark_node = [&](Graph& copy, const Node& node, const Values& operands) {
      const std::any args = with_subgraphs(node, [&](const Graph& inner) { return marked(inner); });
      Values results = copy.add_like(node, operands, args).results();
      for (Int i = 0; i < results.length(); ++i) results[i] = mark(copy, node.result(i), results[i]);
      return results;
    };
    return copy_graph(graph, {.input = mark_input, .node = mark_node});
  }

 private:
  void observe(const Graph& graph, const Tensors& inputs, Observations& seen) const {
    const Watcher watch = [&](Value value, const Tensor& tensor) {
      if (!is_float(value.dtype())) return;
      seen[address_of(value)].add(tensor);
      if (near_zero_matters_.contains(address_of(value))) seen[address_of(value)].add_magnitudes(tensor);
      const Node* const* softmax = softmaxes_.find(address_of(value));
      if (softmax == nullptr) return;
      while (is_any<Reshape, Permute>(value.node()) && value.node().operand(0).use_count() == 1)
        value = value.node().operand(0);
      seen[address_of(value)].add_as_logits(tensor, Match<Softmax>(**softmax)->dim);
    };
    interpret(graph, inputs, watch);
  }

  void spare(const Values& values) {
    for (const Value value : values) spared_.insert(address_of(value));
  }

  /// Empty for a value that has to stay in float.
  std::optional<Range> range(Value value) const {
    if (spared_.contains(address_of(value))) return std::nullopt;
    const Observation* seen = seen_.find(address_of(value));
    if (seen == nullptr && value.node().is<Input>()) return Range{0, 0};  // the op after it is the one to name
    require(seen != nullptr,
            {"no sample reaches the branch or loop that computes ", describe_value(value), "; add one that does"});
    require(seen->all().low > -1e30 && seen->all().high < 1e30,
            {describe_value(value), " is infinite, NaN or beyond 1e30 on a sample, so it has no usable scale",
             seen->all().high < 1e30 ? "; if that is an attention mask, add --mask-value -120" : ""});
    return seen->needed(storage_);
  }

  static bool needs_mark(Value value) {
    const Node& node = value.node();
    if (value.dtype() != DType::Float32 || is_any<Constant, FakeQuantize, Sigmoid, Tanh, Softmax>(node)) return false;
    const bool pads_with_more =
        node.is<Pad>() && !Match<Pad>(node)->value.is(0) && !Match<Pad>(node)->value.is(-infinity);
    if (node.op().moves_data && !node.is<Cat>() && !pads_with_more && !is_constant(node.operand(0))) return false;
    if (is_any<NhwcMaxPool2d, Amax>(node)) return false;
    return value.use_count() != 1 || node.users().empty() || !makes_range_needless(*node.users()[0]);
  }

  /// What a ReLU or any other bound cuts off needs no range.
  static bool makes_range_needless(const Node& reader) {
    return is_any<Clamp, FakeQuantize>(reader) || (is_any<Maximum, Minimum>(reader) && is_constant(reader.operand(1)));
  }

  DType storage_;
  Dictionary<const void*, const Node*> softmaxes_;  // by the operand that only they read
  Observations seen_;
  Dictionary<const void*> near_zero_matters_, spared_;
};

}  // namespace detail

struct Calibrate {
  using emits = Set<FakeQuantize, SameOps>;
  using needs_absent = Set<BatchNorm, LayerNorm, GroupNorm, InstanceNorm, Var, CDist, PoolingOps, Conv2d, Conv2dPadding,
                           Conv3d, AddTensor, PowScalar>;
  using prefers =
      Set<Gone<Linear, NhwcTransposeConv2d>, RmsNormsDecomposed, ActivationsFused, RanksLimited, ConstantsFolded>;
  using establishes = Set<Calibrated>;

  Samples samples;
  DType storage = DType::Int8;   ///< of activations: Int8 or Int16
  bool require_integer = false;  ///< whether a value is marked even where it would be more exact in float

  PassResult run_on_program(Graph& graph) const {
    detail::Calibration calibration(graph, samples, storage);
    PassResult result{true, calibration.spare_unscalable_values(graph, require_integer)};
    graph = calibration.marked(graph);
    return result;
  }
};

}  // namespace lowering
