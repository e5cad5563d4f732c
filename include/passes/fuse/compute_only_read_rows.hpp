#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// A stretch of one axis.
struct Rows {
  Int axis;
  Size start, count;

  bool operator==(const Rows&) const = default;
};

/// The rows that a slice takes, if those are at most half of one axis.
inline std::optional<Rows> rows_taken(const SliceArgs& cut) {
  Ints axes = iota(cut.self.rank());
  axes.erase_if([&](Int axis) { return !cut.cuts(axis); });
  if (axes.size() != 1 || !all_are(cut.steps, 1)) return std::nullopt;
  const Size& count = cut.sizes[axes[0]];
  if (!never_above(1, count) || 2 * count.in_example() > cut.self.size(axes[0]).in_example()) return std::nullopt;
  return Rows{axes[0], cut.starts[axes[0]], count};
}

/// For each operand, the axis whose rows give those of a result, or `all_rows` if each of those needs the whole of it.
using RowAxes = Ints;
inline constexpr Int all_rows = -1;

inline std::optional<RowAxes> broadcast_row_axes(const Node& node, Int axis) {
  RowAxes axes;
  for (const Value x : node.operands()) {
    const Int own = axis - (node.result().rank() - x.rank());
    const bool is_repeated = own < 0 || x.size(own) == 1;
    if (!is_repeated && x.size(own) != node.result().size(axis)) return std::nullopt;
    if (!is_repeated && x.type().quantization) return std::nullopt;
    axes.push_back(is_repeated ? all_rows : own);
  }
  return axes;
}

/// Empty unless the rows along that axis of the node's result are known to be computed apart.
inline std::optional<RowAxes> row_axes(const Node& node, Int axis) {
  if (is_any<UnaryOps, BinaryOps, ClampedAdd>(node)) return broadcast_row_axes(node, axis);
  const Int last = node.result().rank() - 1;
  std::optional<Int> found;
  if (node.is<Permute>()) found = Match<Permute>(node)->dims[axis];
  if (node.is<Reshape>()) found = axis_after_reshape(node.result().shape(), axis, node.operand(0).shape());
  if (node.is<Linear>() && axis != last) found = axis;
  if (node.is<Softmax>() && axis != Match<Softmax>(node)->dim) found = axis;
  if (node.is<MatMul>() && axis == last - 1)
    found = node.operand(0).rank() - (Match<MatMul>(node)->transpose_self ? 1 : 2);
  if (is_any<Reductions>(node)) {
    const auto& reduction = node.args<ReduceArgs>();
    if (reduction.keepdim && !reduction.dim.contains(axis)) found = axis;
  }
  if (!found || node.operand(0).type().quantization) return std::nullopt;
  return RowAxes::filled(node.operand_count(), all_rows).with(0, *found);
}

}  // namespace detail

/// Where only a few rows of a product are ever read, only those are computed:
///
///     norm(x + linear(y))[:, 0]  becomes  norm(x[:, 0] + linear(y[:, 0]))
///
/// So a transformer that classifies by its first token, or gives logits for its last, runs most of its last layer on
/// one row. Known gap: the readers must all want the same rows.
struct ComputeOnlyReadRows {
  using emits = Set<SameOps, Slice>;
  using prefers = Set<Gone<LayerNorm, AddTensor>, Ran<FoldIntoWeights, FuseActivations>>;
  using clears = Ran<FoldConstants, SimplifyMovement, MergeCommonSubexpressions>;

  PassResult operator()(Graph& graph) const {
    if (graph.nodes_of<Slice>().empty()) return {};
    const Nodes order = graph.order();
    ValueMap<Demand> demands = demands_of(order);
    ValueMap<Value> narrowed;  // the rows that are read of a value, where a product is spared on the way to it
    PassResult result;
    for (const Node* node : order) {
      if (node->is<Slice>() && narrowed[node->operand(0)]) {
        graph.replace(node->result(), narrowed[node->operand(0)]);
        graph.erase_if_unused(*node);
        result.changed = true;
      } else if (node->types().size() == 1 && demands[node->result()].operand_axes) {
        narrowed[node->result()] =
            narrow(Builder<emits>(graph, node->source()), *node, demands[node->result()], narrowed);
      }
    }
    return result;
  }

 private:
  /// What the readers of a value want of it.
  struct Demand {
    std::optional<detail::Rows> rows;
    Int readers = 0;                              // that want those rows
    std::optional<detail::RowAxes> operand_axes;  // set if that is all of them, and its node can comply
  };

  static ValueMap<Demand> demands_of(const Nodes& order) {
    ValueMap<Demand> demands;
    const auto ask = [&](Value x, const detail::Rows& rows) {
      Demand& demand = demands[x];
      if (!demand.rows) demand.rows = rows;
      if (demand.rows == rows) ++demand.readers;
    };
    for (const Node* node : order.reversed()) {
      if (node->is_leaf() || node->types().size() != 1 || !node->refusal().empty()) continue;
      if (detail::has_quantized_types(*node)) continue;
      if (node->is<Slice>()) {
        if (const auto rows = detail::rows_taken(*Match<Slice>(*node))) ask(node->operand(0), *rows);
        continue;
      }
      Demand& own = demands[node->result()];
      if (!own.rows || own.readers != node->result().use_count()) continue;
      own.operand_axes = detail::row_axes(*node, own.rows->axis);
      for (Int i = 0; own.operand_axes && i < node->operand_count(); ++i) {
        const Int axis = (*own.operand_axes)[i];
        if (axis != detail::all_rows) ask(node->operand(i), {axis, own.rows->start, own.rows->count});
      }
    }
    return demands;
  }

  /// Computes only the rows that are read. Null unless that spares a product, since the slices cost something too.
  static Value narrow(Builder<emits> b, const Node& node, const Demand& demand, ValueMap<Value>& narrowed) {
    Values operands = node.operands();
    const auto is_narrowed = [&](Value x) { return static_cast<bool>(narrowed[x]); };
    if (!is_any<Linear, MatMul>(node) && std::none_of(operands.begin(), operands.end(), is_narrowed)) return {};
    const auto& [axis, start, count] = *demand.rows;
    for (Int i = 0; i < operands.length(); ++i) {
      const Int own = (*demand.operand_axes)[i];
      if (own == detail::all_rows) continue;
      operands[i] = narrowed[operands[i]] ? narrowed[operands[i]] : slice(b, operands[i], own, start, count);
    }
    if (!node.is<Reshape>()) return b.rebuild(node, operands)[0];
    return b.rebuild(node, operands, ReshapeArgs{{}, node.result().shape().with(axis, count)})[0];
  }
};

}  // namespace lowering
