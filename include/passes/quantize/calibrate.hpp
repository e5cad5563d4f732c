// Runs the graph on samples, and marks each float tensor with the quantization that its range needs.
//
// It must come after the decompositions, so that each piece of a norm gets a scale of its own. Ops that only move data
// get no mark, and share their neighbour's.
#pragma once

#include <map>

#include "../../lowering/eval/samples.hpp"
#include "../../lowering/ir/parallel.hpp"
#include "integer_kernels.hpp"
#include "observation.hpp"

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
    }
    auto by_worker = List<Observations>::of_length(2);
    in_parallel(samples.count(graph), 2,
                [&](Int sample, Int worker) { observe(graph, samples.inputs(graph, sample), by_worker[worker]); });
    seen_ = std::move(by_worker[0]);
    for (const auto& [value, seen] : by_worker[1]) seen_[value].add(seen);
    for (const Node* node : all_nodes(graph)) {
      if (node->is<Exp>()) spare_if_a_log_reads(node->result());
    }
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

  /// A norm divides by the root of its variance, so rows whose variance is less than a step come out far off.
  List<std::string> notes_on_small_variances(const Graph& graph) const {
    for (const Node* node : all_nodes(graph)) {
      const Observation* roots = node->is<Rsqrt>() ? seen_.find(address_of(node->result())) : nullptr;
      const Observation* variances = roots != nullptr ? seen_.find(address_of(node->operand(0))) : nullptr;
      if (variances == nullptr) continue;
      const double smallest = 1 / (roots->all().high * roots->all().high);
      if (smallest >= variances->all().high / (2 * highest_of(storage_))) continue;
      return {
          text({"on some samples, ", describe_value(node->result()), " comes from a variance of less than one step of ",
                storage_, ", so it may be far off there; --verify measures that"})};
    }
    return {};
  }

 private:
  using Observations = Dictionary<const void*, Observation>;

  void observe(const Graph& graph, const Tensors& inputs, Observations& seen) const {
    const Watcher watch = [&](Value value, const Tensor& tensor) {
      if (!is_float(value.dtype())) return;
      seen[address_of(value)].add(tensor);
      const Node* const* softmax = softmaxes_.find(address_of(value));
      if (softmax == nullptr) return;
      while (is_any<Reshape, Permute>(value.node()) && value.node().operand(0).use_count() == 1)
        value = value.node().operand(0);
      seen[address_of(value)].add_as_logits(tensor, Match<Softmax>(**softmax)->dim);
    };
    interpret(graph, inputs, watch);
  }

  /// Whether 1 would be less than four of its steps.
  bool dwarfs_one(Value value) const {
    const Observation* seen = seen_.find(address_of(value));
    return seen != nullptr && seen->all().high > highest_of(storage_) / 2;
  }

  /// A scale for large powers rounds the small ones away, and a logarithm, as in softplus, needs them all alike.
  void spare_if_a_log_reads(Value power) {
    if (!dwarfs_one(power) || spared_.contains(address_of(power))) return;
    Values large{power};
    Dictionary<const void*> reached;
    bool has_log = false;
    for (Int next = 0; next < large.length(); ++next) {
      for (const Node* user : large[next].node().users()) {
        has_log = has_log || user->is<Log>();
        const bool carries = is_any<Arithmetic, ClampedAdd, Abs, Where, Sum, Reshape, Permute>(*user);
        if (carries && dwarfs_one(user->result()) && reached.insert(user)) large.push_back(user->result());
      }
    }
    for (const Value value : has_log ? large : Values{}) spared_.insert(address_of(value));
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
    // What a ReLU cuts off needs no range.
    return value.use_count() != 1 || node.users().empty() || !is_any<Clamp, FakeQuantize>(*node.users()[0]);
  }

  DType storage_;
  Dictionary<const void*, const Node*> softmaxes_;  // by the operand that only they read
  Observations seen_;
  Dictionary<const void*> spared_;
};

}  // namespace detail

struct Calibrate {
  using emits = Set<FakeQuantize, SameOps>;
  using needs_absent = Set<BatchNorm, LayerNorm, GroupNorm, InstanceNorm, Var, CDist, PoolingOps, Conv2d, Conv2dPadding,
                           Conv3d, AddTensor, PowScalar>;

  Samples samples;
  DType storage = DType::Int8;  ///< of activations: Int8 or Int16

  PassResult run_on_program(Graph& graph) const {
    const detail::Calibration calibration(graph, samples, storage);
    PassResult result{true, calibration.notes_on_small_variances(graph)};
    graph = calibration.marked(graph);
    return result;
  }
};

}  // namespace lowering
