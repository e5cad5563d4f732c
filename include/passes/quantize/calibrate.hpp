// Runs the graph on samples, and marks each float tensor with the quantization that its range needs.
//
// It must come after the decompositions, so that each piece of a norm gets a scale of its own. Ops that only move data
// get no mark, and share their neighbour's.
#pragma once

#include <map>

#include "../../lowering/eval/samples.hpp"
#include "../../lowering/ir/parallel.hpp"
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
  Calibration(const Graph& graph, const Samples& samples, DType storage) : storage_(storage) {
    auto by_worker = List<Ranges>::of_length(2);
    in_parallel(samples.count(graph), 2,
                [&](Int sample, Int worker) { observe(graph, samples.inputs(graph, sample), by_worker[worker]); });
    ranges_ = std::move(by_worker[0]);
    for (const auto& [value, seen] : by_worker[1]) {
      ranges_.insert(value, seen);
      Range& range = ranges_[value];
      range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
    }
  }

  Graph marked(const Graph& graph) const {
    const auto mark = [&](Graph& copy, Value old, Value value) {
      if (!needs_mark(old)) return value;
      return Builder<FakeQuantize>(copy, old.node().source())
          .make<FakeQuantize>({value, quantization_for(range(old), storage_)});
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
  using Ranges = Dictionary<const void*, Range>;

  /// Unlike its id, a value's type has an address that is its own among all subgraphs.
  static const void* key(Value value) { return &value.type(); }

  static void observe(const Graph& graph, const Tensors& inputs, Ranges& ranges) {
    const Watcher watch = [&](Value value, const Tensor& tensor) {
      if (!is_float(value.dtype())) return;
      ranges.insert(key(value), {0, 0});
      Range& range = ranges[key(value)];
      range = range_of(tensor, range);
      if (range.low > -1e30 && range.high < 1e30) return;
      fail({describe_value(value), " is infinite, NaN or beyond 1e30 on a sample, so it has no usable scale",
            range.high < 1e30 ? "; if that is an attention mask, add --mask-value -120" : ""});
    };
    interpret(graph, inputs, watch);
  }

  Range range(Value value) const {
    const Range* found = ranges_.find(key(value));
    if (found == nullptr && value.node().is<Input>()) return {0, 0};  // the op after it is the one to name
    require(found != nullptr,
            {"no sample reaches the branch or loop that computes ", describe_value(value), "; add one that does"});
    return *found;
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
