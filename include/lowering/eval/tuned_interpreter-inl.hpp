// Which ops take which shortcut.
#pragma once

#include "tuned_elements.hpp"
#include "tuned_interpreter.hpp"
#include "tuned_layers.hpp"

namespace lowering {

namespace detail {

/// The real numbers of a constant, in float32.
inline Floats constant_floats(const Node& node) {
  const Match<Constant> constant(node);
  const SharedQuantization& q = constant->quantization;
  if (!q) return floats_of(constant->data);
  if (!all_are(q->zero_points, 0) || q->block_size != 1) return floats_of(load_constant(node));
  const Ints& shape = constant->data.shape();
  const Int run = q->per_tensor() ? product(shape) : product(shape.from(q->axis + 1));
  Floats floats = floats_of(constant->data);
  for (Int first = 0; first < floats.length(); first += run) {
    const auto scale = static_cast<float>(q->scales[first / run % q->scales.length()]);
    for (float* each = &floats[first]; each != &floats[first] + run; ++each) *each *= scale;
  }
  return floats;
}

/// Whether its second operand is a weight that can be taken as a matrix.
inline bool has_tuned_weight(const Node& node) {
  if (!is_any<Linear, Conv2d, NhwcConvolutions>(node) && !is_dynamic_layer(node)) return false;
  if (node.result().dtype() != DType::Float32 || !is_stored_weight(node.operand(1))) return false;
  if (element_count(node.operand(1).shape()) == 0) return false;
  if (node.is<NhwcDepthwiseConv2d>()) return node.operand(0).size(3) == node.operand(1).size(3);
  if (node.is<Conv2d>()) return node.operand(0).rank() == 4;
  return !is_dynamic_layer(node) || is_constant(node.operand(2));
}

/// A row for each output channel, with channels last; but for a depthwise convolution, one for each tap.
inline FloatMatrix weight_matrix(const Node& layer, FloatPrecision precision) {
  const Value weight = layer.operand(1);
  const Ints shape = fixed(weight.shape());
  const auto real_numbers = [&] {
    if (is_dynamic_layer(layer))
      return times_scales(load_constant(weight.node()), load_constant(layer.operand(2).node()));
    return is_constant(weight) ? load_constant(weight.node()) : evaluate_constant(weight.node())[0];
  };
  const bool is_plain = is_constant(weight) && !is_dynamic_layer(layer);
  Floats floats = layer.is<Conv2d>() ? floats_of(real_numbers().permuted({0, 2, 3, 1}))
                  : is_plain         ? constant_floats(weight.node())
                                     : floats_of(real_numbers());
  if (precision != FloatPrecision::Full && !weight.type().quantization) {
    for (float& each : floats) each = from_float16(to_float16(each));
  }
  return {std::move(floats), layer.is<NhwcDepthwiseConv2d>() ? shape[1] * shape[2] : shape[0]};
}

inline Tensor evaluate_layer(const Node& node, const FloatMatrix& weight, const Evaluation& e,
                             FloatPrecision precision) {
  const auto finish_as = [&](const FloatMatrix& sums, const auto& args) {
    return finished(sums, e.result_shape(), args.bias ? &e[*args.bias] : nullptr, args.bounds);
  };
  const auto as_rows = [&](const Tensor& x) { return FloatMatrix(floats_of(x), x.count() / weight.columns()); };
  const Tensor& x = e[node.operand(0)];
  if (node.is<Linear>()) return finish_as(products_of(as_rows(x), weight, precision), node.args<LinearArgs>());
  if (node.is<DynamicLinear>()) {
    const Tensor rounded = rounded_by_own_range(x, weight.columns());
    return finish_as(products_of(as_rows(rounded), weight, precision), node.args<DynamicLinearArgs>());
  }
  if (node.is<DynamicConv2d>()) {
    const auto& args = node.args<DynamicConv2dArgs>();
    return finish_as(convolved({rounded_by_own_range(x, product(x.shape().from(1))), args.window()}, weight, precision),
                     args);
  }
  if (node.is<Conv2d>()) {
    const auto& args = node.args<Conv2DArgs>();
    const ImageWindows windows(x.permuted({0, 2, 3, 1}), Conv2d::window(args));
    return finished(convolved(windows, weight, precision), windows.result_shape(weight.rows()),
                    args.bias ? &e[*args.bias] : nullptr)
        .permuted({0, 3, 1, 2});
  }
  const auto& args = node.args<NhwcConv2dArgs>();
  const ImageWindows windows(x, args.window());
  return finish_as(
      node.is<NhwcConv2d>() ? convolved(windows, weight, precision) : convolved_by_channel(windows, weight), args);
}

/// Empty unless it looks up whole rows of a constant table, of which only those are then read.
inline std::optional<Tensor> looked_up_rows(const Node& node, const Evaluation& e) {
  if (!is_any<Gather, GatherRows>(node) || !is_constant(node.operand(0))) return std::nullopt;
  const Match<Constant> table(node.operand(0).node());
  const Ints& shape = table->data.shape();
  const Int axis = node.is<Gather>() ? Match<Gather>(node)->dim : 1;
  const SharedQuantization& q = table->quantization;
  const Tensor& index = e[node.operand(1)];
  const bool is_worth_it = index.count() * 16 < shape[axis];
  if (product(shape.first(axis)) != 1 || (q && !q->per_tensor()) || !is_worth_it) return std::nullopt;
  const Ints zeros = Ints::filled(shape.length(), 0), ones = Ints::filled(shape.length(), 1);
  Tensor result = e.result();
  for (Int i = 0; i < index.count(); ++i) {
    Tensor row =
        table->data.sliced(zeros.with(axis, checked_index(index, i, shape[axis])), shape.with(axis, 1), ones).load();
    if (q) row = dequantized(row, *q);
    std::copy_n(row.cells(), row.count(), result.cells() + i * row.count());
  }
  return result;
}

/// Empty for an op that has no tuned evaluator.
inline std::optional<Tensor> evaluate_tuned(const Node& node, const Evaluation& e, FloatPrecision precision) {
  if (std::optional<Tensor> rows = looked_up_rows(node, e)) return rows;
  const auto both = [&](auto function) {
    return combined(e[node.operand(0)], e[node.operand(1)], e.result(), function);
  };
  if (node.is<Add>()) return both(std::plus<>{});
  if (node.is<Sub>()) return both(std::minus<>{});
  if (node.is<Mul>()) return both(std::multiplies<>{});
  if (node.is<Div>()) return both(std::divides<>{});
  if (node.is<ClampedAdd>()) {
    const Range bounds = Match<ClampedAdd>(node)->bounds;
    return both([=](double x, double y) { return std::min(std::max(x + y, bounds.low), bounds.high); });
  }
  if (node.is<MatMul>()) return batched_products(*Match<MatMul>(node), e, precision);
  if (node.is<Sigmoid>()) return sigmoid_of(e[node.operand(0)]);
  if (node.is<Gelu>() && Match<Gelu>(node)->approximate == "none") return exact_gelu_of(e[node.operand(0)]);
  if (node.is<Softmax>() && Match<Softmax>(node)->dim == node.result().rank() - 1)
    return softmax_of_rows(e[node.operand(0)]);
  if (node.is<MeanDim>()) {
    const Ints& axes = Match<MeanDim>(node)->dim;
    if (axes.empty() || axes != iota(axes[0], axes[0] + axes.length())) return std::nullopt;
    return mean_over(e[node.operand(0)], axes, e.result());
  }
  if (node.is<NhwcMaxPool2d>()) {
    const Match<NhwcMaxPool2d> pool(node);
    return finished(window_peaks({e[pool->input], pool->window()}), e.result_shape(), nullptr, pool->bounds);
  }
  return std::nullopt;
}

}  // namespace detail

LOWERING_INLINE TunedInterpreter::TunedInterpreter(const Graph& graph, StandIns stand_ins, FloatPrecision precision)
    : graph_(&graph), stand_ins_(std::move(stand_ins)), precision_(precision) {
  constexpr Int small = 1 << 16;  // elements
  const Nodes nodes = all_nodes(graph);
  detail::Dictionary<const void*, Int> places;
  for (const Node* node : nodes) {
    if (!detail::has_tuned_weight(*node)) continue;
    const void* key = node->is<Linear>() ? &node->operand(1).node() : node;  // unrolled steps share their weights
    if (places.insert(key, matrices_.length())) matrices_.push_back(detail::weight_matrix(*node, precision));
    weights_.insert(node, places[key]);
  }
  for (const Node* node : nodes) {
    if (!detail::is_stored_weight(node->result())) continue;
    if (is_only_a_tuned_weight(node->result())) {
      unread_.insert(node);
    } else if (precision == FloatPrecision::Full && node->is<Constant>() &&
               element_count(node->result().shape()).fixed() <= small) {
      constants_.insert(node, detail::load_constant(*node));
    }
  }
}

LOWERING_INLINE Tensors TunedInterpreter::operator()(const Tensors& inputs, const Watcher& watcher,
                                                     const OperandWatcher& before) const {
  detail::Frame frame({}, watcher, this, before, precision_);
  return stand_ins_ ? frame.run(*graph_, with_stand_ins(inputs)) : frame.run(*graph_, inputs);
}

LOWERING_INLINE Tensors TunedInterpreter::with_stand_ins(Tensors inputs) const {
  for (Int i = 0; i < std::min(inputs.length(), graph_->inputs().length()); ++i)
    inputs[i] = stand_ins_(graph_->inputs()[i], inputs[i].shape()).value_or(inputs[i]);
  return inputs;
}

LOWERING_INLINE bool TunedInterpreter::is_only_a_tuned_weight(Value x) const {
  const Nodes users = x.node().users();
  const auto holds_it = [&](const Node* user) { return weights_.contains(user) && user->operand(1) == x; };
  return users.length() == x.use_count() && std::all_of(users.begin(), users.end(), holds_it);
}

LOWERING_INLINE std::optional<Tensor> TunedInterpreter::result(const Node& node, const Evaluation& e) const {
  if (const Int* place = weights_.find(&node)) return detail::evaluate_layer(node, matrices_[*place], e, precision_);
  if (node.types().size() != 1) return std::nullopt;
  if (std::optional<Tensor> other = stand_ins_ ? stand_ins_(node.result(), e.result_shape()) : std::nullopt)
    return other;
  if (node.result().dtype() != DType::Float32) return std::nullopt;
  for (const Value value : node.operands() + node.results()) {
    if (product(e.sizes(value.shape())) == 0) return std::nullopt;
  }
  return detail::evaluate_tuned(node, e, precision_);
}

}  // namespace lowering
