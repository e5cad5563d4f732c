// Gives each size that depends on the data the largest value that it can have, for targets with fixed sizes.
//
// A padded tensor has its true elements at the front of each axis, and anything behind them. An op that would read
// those gets harmless values there first. Outputs are filled up with zeros, and their true sizes are further outputs.
#pragma once

#include "../../ops/checks.hpp"
#include "../legalize/read_indices.hpp"

namespace lowering {

namespace detail {

class Padder {
 public:
  /// `counts` stand for the symbols in the graph that `b` builds.
  Padder(AnyBuilder b, const Dictionary<std::string, Value>& counts) : b_(b), counts_(&counts) {}

  /// Of rank 0.
  Value true_size(const Size& size) const {
    const auto count = [&](const Atom& atom) {
      return counts_->contains(atom.key) ? *counts_->find(atom.key) : Value();
    };
    return reshape(b_, computed_size(b_, size, {count}), {});
  }

  /// `x` stands for a tensor of `shape`, and gets `filler` behind the true elements of `axes`.
  Value filled(Value x, const Shape& shape, const Ints& axes, double filler) const {
    if (!is_float(x.dtype())) filler = std::clamp(filler, lowest_of(x.dtype()), highest_of(x.dtype()));
    for (const Int axis : axes) {
      if (shape[axis].is_fixed()) continue;
      const Value place = positions(b_, x.shape(), axis);
      x = where(b_, less(b_, place, true_size(shape[axis])), x, filler);
    }
    return x;
  }

  /// What stands for the results of `node`, if `x` stand for its operands.
  Values copy(const Node& node, Values x) const {
    if (node.is<SizeValue>()) return {cast(b_, true_size(Match<SizeValue>(node)->size), node.result().dtype())};
    if (node.is<CheckIndex>()) return {checked_indices(Match<CheckIndex>(node), x[0])};
    if (node.is<Arange>()) return {arange(b_, bounds_of(node.result())[0])};
    if (node.is<Slice>()) return {sliced(*Match<Slice>(node), x[0], bounds_of(node.result()))};
    if (node.is<DynamicTopK>())
      return top_k(b_, masked(node, x, 0, {x[0].rank() - 1}, -infinity), bounds_of(node.result()).back());
    const Values all = node.operands() + node.results();
    if (std::all_of(all.begin(), all.end(), [](Value each) { return is_fixed(each.shape()); }))
      return b_.rebuild(node, x, with_subgraphs(node, &clone));

    if (node.is<Expand>()) return {expand(b_, x[0], bounds_of(node.result()))};
    if (node.is<Reshape>()) return {reshaped(node, x[0])};
    if (node.is<Cat>()) return {joined(*Match<Cat>(node), x)};
    if (node.is<Scatter>()) return {scattered(node, x)};
    if (node.is<Nonzero>()) return {first_set(b_, masked(node, x, 0, {0}, 0), bounds_of(node.result())[0])};
    if (node.is<Nms>()) return suppressed(node, x);
    if (node.is<MeanDim>()) return {mean(node, x)};
    if (node.is<Flip>()) return {flipped(*Match<Flip>(node), x[0])};
    return b_.rebuild(node, harmless(node, x));
  }

 private:
  static Shape bounds_of(Value value) {
    Shape bounds;
    for (const Size& size : value.shape()) {
      require(size.range().high <= highest_of(DType::Int32),
              {"the size ", size, " has no bound; give it one with torch._check(n <= BOUND)"});
      bounds.push_back(truncate(size.range().high));
    }
    return bounds;
  }

  Value masked(const Node& node, const Values& x, Int operand, const Ints& axes, double filler) const {
    return filled(x[operand], node.operand(operand).shape(), axes, filler);
  }

  /// The operands with which the node itself gives the right elements.
  Values harmless(const Node& node, const Values& x) const {
    const auto with = [&](Int operand, const Ints& axes, double filler) {
      return x.with(operand, masked(node, x, operand, axes, filler));
    };
    if (node.is<Gather>()) return with(1, iota(x[1].rank()), 0);
    if (node.is<FailIf>()) return with(0, iota(x[0].rank()), 0);
    if (is_any<FloorDiv, TruncDiv>(node)) return with(1, iota(x[1].rank()), 1);
    if (node.is<Sum>()) return with(0, Match<Sum>(node)->dim, 0);
    if (node.is<Prod>()) return with(0, Match<Prod>(node)->dim, 1);
    if (node.is<Amax>()) return with(0, Match<Amax>(node)->dim, -infinity);
    if (node.is<Amin>()) return with(0, Match<Amin>(node)->dim, infinity);
    if (node.is<Any>()) return with(0, Any::axes(*Match<Any>(node)), 0);
    if (is_any<ArgMax, Softmax>(node)) return with(0, {node.args<AxisArgs>().dim}, -infinity);
    if (node.is<TopK>()) return with(0, {x[0].rank() - 1}, -infinity);
    if (node.is<Pad>()) return with(0, iota(x[0].rank()), Match<Pad>(node)->value.real());
    if (node.is<MatMul>()) {
      const Match<MatMul> product(node);
      return {masked(node, x, 0, {x[0].rank() - (product->transpose_self ? 2 : 1)}, 0),
              masked(node, x, 1, {x[1].rank() - (product->transpose_other ? 1 : 2)}, 0)};
    }
    const bool keeps_apart = node.op().layout == Layout::Pointwise ||
                             is_any<AddTensor, PowScalar, Fill, Permute, CumSum, QuantizationOps>(node);
    require(keeps_apart || has_padded_batch(node), {"--pad-to-bounds cannot keep the padding out of this op"});
    return x;
  }

  /// Whether it is a layer, and only its first axis is padded.
  static bool has_padded_batch(const Node& node) {
    if (!is_any<Linear, ConvolutionOps, PoolingOps, NormalizationOps, NhwcPools, NhwcResizeBilinear, FourierOps>(node))
      return false;
    if (node.is<LayerNorm>() && !is_fixed(Match<LayerNorm>(node)->normalized_shape)) return false;
    if (node.is<RmsNorm>() && !is_fixed(Match<RmsNorm>(node)->normalized_shape)) return false;
    const Shape& shape = node.operand(0).shape();
    const Values others = node.operands().from(is_any<FourierOps>(node) ? node.operand_count() : 1);
    return shape.length() > 1 && is_fixed(shape.from(1)) && node.result().size(0) == shape[0] &&
           std::all_of(others.begin(), others.end(), [](Value each) { return is_fixed(each.shape()); });
  }

  Value sliced(const SliceArgs& cut, Value x, const Shape& bounds) const {
    for (Int axis = 0; axis < x.rank(); ++axis) {
      const Size reach = cut.starts[axis] + (bounds[axis] - 1) * cut.steps[axis];
      if (reach.is_fixed() && reach.fixed() < x.size(axis).fixed()) {
        x = slice(b_, x, axis, cut.starts[axis], bounds[axis], cut.steps[axis]);
        continue;
      }
      const Value offsets = mul(b_, arange(b_, bounds[axis]), cut.steps[axis]);
      x = picked(x, axis, add(b_, offsets, true_size(cut.starts[axis])));
    }
    return x;
  }

  /// A kernel would check against the bound, so the true size gets a check of its own.
  Value checked_indices(Match<CheckIndex> check, Value x) const {
    const Shape& shape = check->index.shape();
    if (is_fixed(shape + Shape{check->length})) return b_.rebuild(check.node(), {x})[0];
    if (were_found_within(check->index, check->length)) return x;
    const Value fault = is_out_of_range(b_, x, true_size(check->length), check->may_be_negative);
    b_.make<FailIf>({filled(fault, shape, iota(x.rank()), 0), index_out_of_range});
    return x;
  }

  /// The indices of the padding may lie anywhere.
  Value picked(Value x, Int axis, Value index) const {
    return gather(b_, x, axis, maximum(b_, minimum(b_, index, x.size(axis) - 1), 0));
  }

  Value flipped(const AxisArgs& flip, Value x) const {
    const Value last = true_size(flip.self.size(flip.dim) - 1);
    return picked(x, flip.dim, sub(b_, last, arange(b_, x.size(flip.dim))));
  }

  /// The padding stays at the back if a padded axis is merged only with later ones.
  Value reshaped(const Node& view, Value x) const {
    const auto before_each_padded_axis = [](const Shape& shape) {
      Shape counts;
      for (Int axis = 0; axis < shape.length(); ++axis) {
        if (!shape[axis].is_fixed()) counts.push_back(element_count(shape.first(axis)));
      }
      return counts;
    };
    require(before_each_padded_axis(view.operand(0).shape()) == before_each_padded_axis(view.result().shape()),
            {"--pad-to-bounds cannot merge a padded axis with an earlier one; make it the first"});
    return reshape(b_, x, bounds_of(view.result()));
  }

  /// The result skips the padding of each part.
  Value joined(const CatArgs& whole, const Values& parts) const {
    const Value all = cat(b_, parts, whole.dim), place = arange(b_, all.size(whole.dim));
    Value origin = place;
    Size end = 0;
    for (Int i = 0; i + 1 < parts.length(); ++i) {
      const Size length = whole.tensors[i].size(whole.dim);
      end = end + length;
      if (length.is_fixed()) continue;
      const Value is_later = cast(b_, greater_equal(b_, place, true_size(end)), DType::Int32);
      origin = add(b_, origin, mul(b_, is_later, true_size(parts[i].size(whole.dim) - length)));
    }
    return origin == place ? all : picked(all, whole.dim, origin);
  }

  /// The writes of the padding go to a slice of their own.
  Value scattered(const Node& node, const Values& x) const {
    const Int axis = Match<Scatter>(node)->dim, length = x[0].size(axis).fixed();
    const Value index = masked(node, x, 1, {0}, static_cast<double>(length));
    return slice(b_, b_.rebuild(node, {pad_axis(b_, x[0], axis, 0, 1), index, x[2]})[0], axis, 0, length);
  }

  /// Boxes with no area are all kept, behind the others.
  Values suppressed(const Node& node, const Values& x) const {
    const Values kept = suppress(b_, masked(node, x, 0, {0}, 0), Match<Nms>(node)->threshold);
    return {kept[0], sub(b_, kept[1], true_size(x[0].size(0) - node.operand(0).size(0)))};
  }

  Value mean(const Node& node, const Values& x) const {
    const Match<MeanDim> mean(node);
    const Value total = reduce<Sum>(b_, masked(node, x, 0, mean->dim, 0), mean->dim, mean->keepdim);
    return div(b_, total, cast(b_, true_size(element_count(mean->self.shape().picked(mean->dim))), total.dtype()));
  }

  AnyBuilder b_;
  const Dictionary<std::string, Value>* counts_;
};

}  // namespace detail

/// Gives each size that depends on the data its upper bound. The true size of the first padded axis of
/// NAME is NAME_count, and that of the next NAME_count_1; they follow the other outputs, but for state.
struct PadToBounds {
  using removes = Set<DefineSize>;
  using emits = Set<SameOps, SourceOps, Nms, FailIf>;
  static constexpr bool changes_ends = true;

  static bool is_wanted(const Setup& setup) { return setup.options.pads_to_bounds; }

  PassResult run_on_program(Graph& graph) const {
    PassResult read = ReadIndices{}(graph);
    if (graph.size_definitions().empty()) return read;
    Graph padded;
    Values inputs;
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      require(is_fixed(graph.inputs()[i].shape()),
              {"--pad-to-bounds needs fixed inputs; fix the sizes of ", graph.input_name(i), " with --dim"});
      inputs.push_back(padded.add_input(graph.input_name(i), graph.inputs()[i].type()));
    }
    detail::Dictionary<std::string, Value> counts;
    const auto copy_node = [&](Graph& copy, const Node& node, const Values& operands) {
      if (node.is<DefineSize>()) return Values{counts[to_string(Match<DefineSize>(node)->symbol)] = operands[0]};
      try {
        return detail::Padder(AnyBuilder(copy, node.source()), counts).copy(node, operands);
      } catch (const Error& error) {
        throw Error(to_string(node.problem(error.what())), {node.problem(error.what())});
      }
    };
    const Values results = detail::copy_into(padded, graph, inputs, {.node = copy_node});
    add_outputs(padded, graph, results, detail::Padder(AnyBuilder(padded), counts));
    padded.set_provenance(graph.provenance());
    padded.erase_unused();
    graph = std::move(padded);
    return {true};
  }

 private:
  static void add_outputs(Graph& padded, const Graph& graph, const Values& results, const detail::Padder& padder) {
    const List<Output> outputs = graph.outputs();
    List<Output> counts;
    for (Int i = 0; i < outputs.length() - graph.states().length(); ++i) {
      const Shape& shape = outputs[i].value.shape();
      padded.add_output(padder.filled(results[i], shape, iota(shape.length()), 0), outputs[i].name);
      Int found = 0;
      for (const Size& size : shape) {
        if (size.is_fixed()) continue;
        const std::string suffix = found++ == 0 ? "" : "_" + std::to_string(found - 1);
        counts.push_back({outputs[i].name + "_count" + suffix, padder.true_size(size)});
      }
    }
    for (const Output& count : counts) padded.add_output(count.value, count.name);
    for (const State& state : graph.states()) {
      padded.add_output(results[state.output], outputs[state.output].name);
      padded.add_state({state.input, state.output + counts.length(), state.initial});
    }
  }
};

}  // namespace lowering
