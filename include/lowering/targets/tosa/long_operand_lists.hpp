#pragma once

#include <lowering/formats/tosa/level.hpp>
#include <lowering/ir/copy.hpp>

#include "../../../passes/common.hpp"

namespace lowering {

namespace detail {

using PackingOps = Set<Reshape, Cat, Slice>;

/// In the order of their first appearance.
inline List<DType> distinct_dtypes(const Types& types) {
  List<DType> dtypes;
  for (const Type& type : types) {
    if (!dtypes.contains(type.dtype)) dtypes.push_back(type.dtype);
  }
  return dtypes;
}

inline Values packed(Builder<PackingOps> b, const Values& values) {
  Values vectors;
  for (const DType dtype : distinct_dtypes(types_of(values))) {
    Values parts;
    for (const Value value : values) {
      if (value.dtype() == dtype) parts.push_back(flatten(b, value));
    }
    vectors.push_back(cat(b, parts, 0));
  }
  return vectors;
}

inline Values unpacked(Builder<PackingOps> b, const Values& vectors, const Types& types) {
  const List<DType> dtypes = distinct_dtypes(types);
  Shape taken = Shape::filled(dtypes.length(), 0);
  Values values;
  for (const Type& type : types) {
    const Int vector = dtypes.index_of(type.dtype);
    const Size count = element_count(type.shape);
    values.push_back(reshape(b, slice(b, vectors[vector], 0, taken[vector], count), type.shape));
    taken[vector] = taken[vector] + count;
  }
  return values;
}

/// `graph` on inputs like `vectors`.
inline Subgraph with_packed_ends(const Graph& graph, const Values& vectors, bool packs_outputs) {
  Subgraph changed = std::make_shared<Graph>();
  const Builder<PackingOps> b(*changed);
  for (const Value vector : vectors) changed->add_input(text({"arg", changed->inputs().size()}), vector.type());
  const Values outputs = copy_into(*changed, graph, unpacked(b, changed->inputs(), types_of(graph.inputs())));
  for (const Value output : packs_outputs ? packed(b, outputs) : outputs) changed->add_output(output);
  changed->erase_unused();
  return changed;
}

}  // namespace detail

/// A branch or a loop with more operands or results than TOSA's level allows gets them joined, in one vector per dtype.
struct PackOperands {
  using matches = ControlFlowOps;
  using emits = Set<SameOps, detail::PackingOps>;
  static constexpr Stage stage = Stage::Legalize;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(Match<Cond> cond, Builder<emits> b) const {
    if (!LongOperandList::matches(cond.node())) return decline();
    const Values vectors = detail::packed(b, cond->operands);
    const CondArgs args{cond->pred, detail::with_packed_ends(*cond->true_graph, vectors, true),
                        detail::with_packed_ends(*cond->false_graph, vectors, true), vectors};
    return detail::unpacked(b, b.rebuild(cond.node(), Values{cond->pred} + vectors, args), cond.node().types());
  }

  Rewrite operator()(Match<WhileLoop> loop, Builder<emits> b) const {
    if (!LongOperandList::matches(loop.node())) return decline();
    const Values vectors = detail::packed(b, loop->carried);
    const WhileLoopArgs args{detail::with_packed_ends(*loop->cond_graph, vectors, false),
                             detail::with_packed_ends(*loop->body_graph, vectors, true), vectors};
    return detail::unpacked(b, b.rebuild(loop.node(), vectors, args), loop.node().types());
  }
};

LOWERING_PASSES(PackOperands)

}  // namespace lowering
