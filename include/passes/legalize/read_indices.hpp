#pragma once

#include "../shared/size_arithmetic.hpp"

namespace lowering {

/// A number from item() that changes no shape needs no symbol. As a value it is computed from the tensor that it was
/// read from, and a slice that starts there is a gather. So any target takes it.
struct ReadIndices {
  using emits = Set<detail::SizeArithmeticOps, Cast, Slice, Gather>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* node : graph.size_definitions().empty() ? Nodes{} : graph.order()) {
      const Value replacement = without_symbols(*node, Builder<emits>(graph, node->source()));
      if (!replacement) continue;
      graph.replace(node->result(), replacement);
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    for (const Value definition : graph.size_definitions().reversed()) {
      if (is_mentioned(graph, to_string(Match<DefineSize>(definition.node())->symbol))) continue;
      graph.erase_size_definition(definition);
      result.changed = true;
    }
    return result;
  }

 private:
  static bool needs_int64(const Size& size) {
    const auto is_large = [](Range range) { return std::max(-range.low, range.high) > highest_of(DType::Int32); };
    for (const detail::Term& term : size.terms()) {
      for (const auto& atom : term.factors) {
        if (is_large(atom->range) || needs_int64(atom->left) || needs_int64(atom->right)) return true;
      }
    }
    return is_large(size.range());
  }

  /// Python's integers do not overflow, so what may be large is computed in int64, from all the bits of an item.
  static Value computed(Builder<emits> b, const Size& size, DType wanted = DType::Int32) {
    const DType dtype = needs_int64(size) ? DType::Int64 : DType::Int32;
    const auto count = [&](const detail::Atom& atom) {
      const Value narrow = detail::count_behind(b.graph(), atom.key);
      return narrow && dtype == DType::Int64 ? cast(b, detail::before_narrowing(narrow), dtype) : narrow;
    };
    return cast(b, detail::computed_size(b, size, {count, {}, dtype}), wanted);
  }

  /// The node computed without those symbols, or null if it stays as it is.
  static Value without_symbols(const Node& node, Builder<emits> b) {
    if (node.is<Slice>()) return gathered(*Match<Slice>(node), b);
    if (!node.is<SizeValue>() || !detail::comes_from_data(b.graph(), Match<SizeValue>(node)->size)) return {};
    return reshape(b, computed(b, Match<SizeValue>(node)->size, node.result().dtype()), {});
  }

  static Value gathered(SliceArgs cut, Builder<emits> b) {
    const Value whole = cut.self;
    for (Int axis = 0; axis < whole.rank(); ++axis) {
      if (!cut.sizes[axis].is_fixed() || !detail::comes_from_data(b.graph(), cut.starts[axis])) continue;
      Ints offsets = iota(cut.sizes[axis].fixed());
      for (Int& offset : offsets) offset *= cut.steps[axis];
      const Value start = computed(b, std::exchange(cut.starts[axis], 0));
      cut.self = gather(b, cut.self, axis, offsets == Ints{0} ? start : add(b, start, b.integers(offsets)));
      cut.steps[axis] = 1;
    }
    if (cut.self == whole) return {};
    return cut.self.shape() == cut.sizes ? cut.self : b.make<Slice>(cut);
  }

  static bool is_mentioned(const Graph& graph, const std::string& symbol) {
    for (const Node* node : all_nodes(graph)) {
      Shape sizes;
      for (const Type& type : node->types()) sizes.append(type.shape);
      for (const Field& field : node->is<DefineSize>() ? Fields{} : node->fields()) {
        if (const Size* size = field.as<Size>()) sizes.push_back(*size);
        if (const Shape* shape = field.as<Shape>()) sizes.append(*shape);
        if (const Scalar* number = field.as<Scalar>(); number != nullptr && !number->is_fixed())
          sizes.push_back(number->size());
      }
      for (const Size& size : sizes) {
        if (symbols_of(size).contains(symbol)) return true;
      }
    }
    return false;
  }
};

}  // namespace lowering
