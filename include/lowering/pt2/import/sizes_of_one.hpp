// PyTorch traces as if a dynamic size were at least 2, so it records no guard for what goes wrong only at 1.
// A file admits that size, and so has to check those conditions itself.
#pragma once

#include "../../../ops/all.hpp"

namespace lowering::detail {

/// Its value where each symbol is `number`. Empty if that divides by zero.
inline std::optional<Int> with_all_symbols_at(const Size& size, Int number) {
  Bindings bindings;
  for (const std::string& symbol : symbols_of(size)) bindings[symbol] = number;
  try {
    return size.evaluate(bindings);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Whether PyTorch took `size` for `recorded` with no guard.
inline bool differs_only_at_one(const Size& size, Int recorded) {
  return with_all_symbols_at(size, 2) == recorded && with_all_symbols_at(size, 1) != recorded;
}

/// As fail_unless(), for a condition that the export's guards cover unless a size is 1.
inline void fail_at_one_unless(AnyBuilder b, const Size& condition) {
  if (condition.is_fixed()) return;
  if (with_all_symbols_at(condition, 2).value_or(0) > 0 && with_all_symbols_at(condition, 1).value_or(1) <= 0)
    fail_unless(b, condition, "a dynamic size of 1 is too small for a slice, a reshape, a window, a branch or a loop");
}

inline void check_slice_at_one(AnyBuilder b, const SliceArgs& args) {
  for (Int axis = 0; axis < args.self.rank(); ++axis) {
    const Size &start = args.starts[axis], &count = args.sizes[axis];
    fail_at_one_unless(b, count + 1);
    if (with_all_symbols_at(count, 1) == 0) continue;
    const Size is_empty = 1 - count, last = start + (count - 1) * args.steps[axis];
    fail_at_one_unless(b, max(start + 1, is_empty));
    fail_at_one_unless(b, max(args.self.size(axis) - last, is_empty));
  }
}

inline void check_equal_at_one(AnyBuilder b, const Size& given, const Size& wanted) {
  fail_at_one_unless(b, 1 + given - wanted);
  fail_at_one_unless(b, 1 + wanted - given);
}

/// What follows a branch or a loop relies on the sizes of the first `count` results, so `body` must give just those.
inline void check_results_at_one(Graph& body, const Node& node, Int count) {
  const AnyBuilder b(body, node.source());
  const Values outputs = body.output_values();
  for (Int i = 0; i < count; ++i) {
    for (Int axis = 0; axis < outputs[i].rank(); ++axis)
      check_equal_at_one(b, outputs[i].size(axis), node.result(i).size(axis));
  }
}

inline void check_subgraphs_at_one(const Node& node) {
  if (const auto* args = node.args_if<CondArgs>())
    check_results_at_one(*args->false_graph, node, node.results().length());
  if (const auto* args = node.args_if<WhileLoopArgs>())
    check_results_at_one(*args->body_graph, node, args->carried.length());
  if (const auto* args = node.args_if<ScanArgs>()) check_results_at_one(*args->body, node, args->carried.length());
}

/// Fails a call in which a slice reaches outside its operand, no window fits in it, a reshape lacks elements, or a
/// branch or a loop changes a size.
inline void check_sizes_of_one(Graph& graph) {
  using Windows = Set<Conv2d, Conv2dPadding, Conv3d, MaxPool1d, MaxPool2d, MaxPool3d, MaxPool2dWithIndices,
                      MaxPool3dWithIndices, AvgPool2d>;
  for (const Node* node : graph.order()) {
    for (const Subgraph& subgraph : node->subgraphs()) check_sizes_of_one(*subgraph);
    check_subgraphs_at_one(*node);
    if (node->operand_count() == 0 || is_fixed(node->operand(0).shape())) continue;
    const AnyBuilder b(graph, node->source());
    if (const auto* args = node->args_if<SliceArgs>()) check_slice_at_one(b, *args);
    if (node->is<Reshape>())
      check_equal_at_one(b, element_count(node->operand(0).shape()), element_count(node->result().shape()));
    if (!is_any<Windows>(*node)) continue;
    for (const Size& size : node->result().shape()) fail_at_one_unless(b, size);
  }
}

}  // namespace lowering::detail
