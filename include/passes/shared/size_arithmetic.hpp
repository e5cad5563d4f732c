// Sizes as integer tensors of one element.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

using SizeArithmeticOps = Set<Add, Mul, FloorDiv, Minimum, Maximum, Reshape>;

/// Where sizes come from. Each gives null for what has to be computed from its parts.
struct SizeSources {
  Callback<Value(const Atom&)> of_atom;
  Callback<Value(const Size&)> of_sum = {};
  DType dtype = DType::Int32;  ///< of what they give
};

inline Value computed_size(Builder<SizeArithmeticOps> b, const Size& size, const SizeSources& sources);

inline Value computed_atom(Builder<SizeArithmeticOps> b, const Atom& atom, const SizeSources& sources) {
  if (const Value given = sources.of_atom(atom)) return reshape(b, given, {1});
  require(atom.kind != Atom::Kind::Symbol,
          {"no input has the dynamic size ", atom.key, " in its shape; fix it with --dim INPUT:AXIS=N"});
  const BinaryArgs operands{computed_size(b, atom.left, sources), computed_size(b, atom.right, sources)};
  if (atom.kind == Atom::Kind::FloorDiv) return b.make<FloorDiv>(operands);
  return atom.kind == Atom::Kind::Min ? b.make<Minimum>(operands) : b.make<Maximum>(operands);
}

inline Value computed_size(Builder<SizeArithmeticOps> b, const Size& size, const SizeSources& sources) {
  if (const Value given = sources.of_sum && size.terms().size() > 1 ? sources.of_sum(size) : Value()) return given;
  Value sum = size.is_fixed() || size.offset() != 0 ? b.integers({size.offset()}, sources.dtype) : Value();
  for (const Term& term : size.terms()) {
    Value product = term.coefficient != 1 ? b.integers({term.coefficient}, sources.dtype) : Value();
    for (const auto& factor : term.factors) {
      const Value next = computed_atom(b, *factor, sources);
      product = product ? mul(b, product, next) : next;
    }
    sum = sum ? add(b, sum, product) : product;
  }
  return sum;
}

/// The tensor that a DefineSize of the graph gives the symbol, or null.
inline Value count_behind(const Graph& graph, const std::string& symbol) {
  for (const Value each : graph.size_definitions()) {
    const Match<DefineSize> definition(each.node());
    if (to_string(definition->symbol) == symbol) return definition->count;
  }
  return {};
}

/// Whether it has symbols, and the graph defines them all.
inline bool comes_from_data(const Graph& graph, const Size& size) {
  const List<std::string> names = symbols_of(size);
  const auto is_defined = [&](const std::string& name) { return static_cast<bool>(count_behind(graph, name)); };
  return !names.empty() && std::all_of(names.begin(), names.end(), is_defined);
}

}  // namespace lowering::detail
