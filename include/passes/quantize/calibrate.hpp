// Runs the graph on samples, and marks each float tensor with the quantization that its range needs.
//
// It must come after the decompositions, so that each piece of a norm gets a scale of its own. Ops that only move data
// get no mark, and share their neighbour's.
#pragma once

#include <future>
#include <map>

#include "../../lowering/eval/samples.hpp"
#include "integer_kernels.hpp"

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
  /// A second thread takes half of the samples.
  Calibration(const Graph& graph, const Samples& samples, DType storage) : storage_(storage) {
    const Int count = samples.count(graph);
    std::future<Ranges> later = std::async([&] { return observe(graph, samples, iota(count / 2, count)); });
    ranges_ = observe(graph, samples, iota(count / 2));
    for (const auto& [value, seen] : later.get()) {
      Range& range = ranges_.emplace(value, seen).first->second;
      range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
    }
  }

  Graph marked(const Graph& graph) const {
    Graph copy;
    ValueMap<Value> values;
    for (const Node* node : graph.order()) {
      const Values results =
          node->is<Input>() ? Values{copy.add_input(Match<Input>(*node)->name, node->types()[0])}
                            : copy.add_like(*node, values.of(node->operands()),
                                            with_subgraphs(*node, [&](const Graph& inner) { return marked(inner); }))
                                  .results();
      const Builder<FakeQuantize> b(copy, node->source());
      for (const Value old : node->results()) {
        const Value value = results[old.index()];
        values[old] = needs_mark(old) ? b.make<FakeQuantize>({value, quantization_for(range(old), storage_)}) : value;
      }
    }
    for (const Output& output : graph.outputs()) copy.add_output(values[output.value], output.name);
    for (const State& state : graph.states()) copy.add_state(state);
    copy.erase_unused();
    return copy;
  }

 private:
  using Ranges = std::map<std::pair<const Node*, Int>, Range>;

  static std::pair<const Node*, Int> key(Value value) { return {&value.node(), value.index()}; }

  static Ranges observe(const Graph& graph, const Samples& samples, const Ints& chosen) {
    Ranges ranges;
    const Watcher watch = [&](Value value, const Tensor& tensor) {
      if (!is_float(value.dtype())) return;
      Range& range = ranges.emplace(key(value), Range{0, 0}).first->second;
      range = range_of(tensor, range);
      if (range.low > -1e30 && range.high < 1e30) return;
      fail({describe_value(value), " is infinite, NaN or beyond 1e30 on a sample, so it has no usable scale",
            range.high < 1e30 ? "; if that is an attention mask, add --mask-value -120" : ""});
    };
    for (const Int sample : chosen) interpret(graph, samples.inputs(graph, sample), watch);
    return ranges;
  }

  Range range(Value value) const {
    const auto found = ranges_.find(key(value));
    if (found == ranges_.end() && value.node().is<Input>()) return {0, 0};  // the op after it is the one to name
    require(found != ranges_.end(),
            {"no sample reaches the branch or loop that computes ", describe_value(value), "; add one that does"});
    return found->second;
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
  Ranges ranges_;
};

}  // namespace detail

struct Calibrate {
  using emits = Set<FakeQuantize, SameOps>;
  using needs_absent = Set<BatchNorm, LayerNorm, GroupNorm, InstanceNorm, Var, CDist, PoolingOps, Conv2d, Conv2dPadding,
                           Conv3d, AddTensor, PowScalar>;

  Samples samples;
  DType storage = DType::Int8;  ///< of activations: Int8 or Int16

  PassResult run_on_program(Graph& graph) const {
    graph = detail::Calibration(graph, samples, storage).marked(graph);
    return {true};
  }
};

}  // namespace lowering
