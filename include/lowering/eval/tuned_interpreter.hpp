// Runs one graph many times, at about the speed of a runtime. Weights are read once and held in float32, and the ops
// that take the time have evaluators of their own. All others run as in the reference interpreter.
#pragma once

#include "../../ops/forms.hpp"
#include "float_matrix.hpp"
#include "interpreter.hpp"

namespace lowering {

namespace detail {

/// Whether it is a constant, or what becomes of a weight that is stored in fewer bits.
inline bool is_stored_weight(Value x) {
  if (!is_any<Requantize, WidenWeights, ScaledIntegers>(x.node())) return is_constant(x);
  const Values operands = x.node().operands();
  return !x.type().quantization && std::all_of(operands.begin(), operands.end(), &is_constant);
}

inline bool is_dynamic_layer(const Node& node) { return is_any<DynamicLinear, DynamicConv2d>(node); }

}  // namespace detail

/// Gives the tensor that is to take the place of an input or of a node's only result, or nothing.
using StandIns = std::function<std::optional<Tensor>(Value, const Ints& shape)>;

/// Gives what interpret() does, but for the last bits. The graph must outlive it, unchanged. Threads may share one.
class TunedInterpreter final : detail::Shortcuts {
 public:
  explicit TunedInterpreter(const Graph& graph, StandIns stand_ins = {},
                            FloatPrecision precision = FloatPrecision::Full);

  const Graph& graph() const { return *graph_; }

  /// The watcher is not shown the real numbers of a weight that is stored in fewer bits.
  Tensors operator()(const Tensors& inputs, const Watcher& watcher = {}, const OperandWatcher& before = {}) const;

 private:
  Tensors with_stand_ins(Tensors inputs) const;

  bool is_only_a_tuned_weight(Value x) const;

  bool skips(const Node& node) const override { return unread_.contains(&node); }

  const Tensor* constant(const Node& node) const override { return constants_.find(&node); }

  // Unless it is inline here already, each file that includes this compiles the class's table and all that it leads to.
  LOWERING_INLINE std::optional<Tensor> result(const Node& node, const Evaluation& e) const override;

  const Graph* graph_;
  StandIns stand_ins_;
  FloatPrecision precision_;
  List<detail::FloatMatrix> matrices_;
  detail::Dictionary<const void*, Int> weights_;  // by layer, its place in matrices_
  detail::Dictionary<const void*, Tensor> constants_;
  detail::Dictionary<const void*> unread_;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "tuned_interpreter-inl.hpp"
#endif
