// Apps often let LiteRT allocate a file before they resize its inputs, and Java's Interpreter always does. So the
// shapes that the inputs start with must be ones that the program takes.
#pragma once

#include <lowering/formats/tflite/encoders.hpp>

namespace lowering::detail::tflite {

inline Int with_each_symbol_one(const Size& size) {
  Bindings ones;
  for (const std::string& symbol : symbols_of(size)) ones[symbol] = 1;
  return size.evaluate(ones);
}

inline bool fits_sizes_of_one(const Node& node) {
  for (const Type& type : node.types()) {
    const auto vanishes = [](const Size& size) { return !size.is_fixed() && with_each_symbol_one(size) < 1; };
    if (ranges::any_of(type.shape, vanishes)) return false;
  }
  if (is_any<Reshape, DynamicReshape>(node))
    return with_each_symbol_one(element_count(node.operand(0).shape()) - element_count(node.result().shape())) == 0;
  if (node.is<TopK>()) return with_each_symbol_one(node.operand(0).size(-1)) >= Match<TopK>(node)->k;
  if (!node.is<Slice>()) return true;
  const Match<Slice> cut(node);
  for (Int axis = 0; axis < cut->self.rank(); ++axis) {
    const Size room = cut->self.size(axis) - lowering::detail::slice_end(*cut, axis);
    if (with_each_symbol_one(cut->starts[axis]) < 0 || with_each_symbol_one(room) < 0) return false;
  }
  return true;
}

/// PyTorch gives 2 as the least size of any dynamic axis, though most programs take 1 too.
inline bool takes_sizes_of_one(const Graph& graph) {
  for (const Value input : graph.inputs()) {
    for (const Size& size : input.shape()) {
      if (!size.is_fixed() && (size.range().low > 2 || with_each_symbol_one(size) != 1)) return false;
    }
  }
  return ranges::all_of(all_nodes(graph), [](const Node* node) { return fits_sizes_of_one(*node); });
}

/// A dynamic axis starts at 1, by the format's custom. Where that is too small, the inputs start as in the example.
inline Model with_starting_shapes(Model model, const List<EntryPoint>& entries) {
  for (Int entry = 0; entry < entries.length(); ++entry) {
    const Graph& graph = *entries[entry].graph;
    const auto has_fixed_shape = [](Value input) { return is_fixed(input.shape()); };
    if (ranges::all_of(graph.inputs(), has_fixed_shape) || takes_sizes_of_one(graph)) continue;
    const SignatureDef& signature = model.signature_defs[entry];
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      for (const TensorMap& input : signature.inputs) {
        if (input.name != graph.input_name(i)) continue;
        model.subgraphs[signature.subgraph_index].tensors[input.tensor_index].shape =
            wire::int32s(example_sizes(graph.inputs()[i].shape()));
      }
    }
  }
  return model;
}

}  // namespace lowering::detail::tflite
