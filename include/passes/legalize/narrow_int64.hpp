// Computes in int32 what PyTorch has in int64, since delegates take no int64. Inputs and outputs keep their dtype.
//
// Values that ops tie together are narrowed together. That is exact if they end up only as indices, or start small and
// cannot grow. The rest stay wide if the target can compute them so. Otherwise they are narrowed too, with a note.
#pragma once

#include "retype.hpp"

namespace lowering {

namespace detail {

/// Sets of int64 values that must share a dtype, by union-find.
class Int64Families {
 public:
  struct Family {
    Int parent;
    bool may_be_large = false, is_observed = false, needs_int32 = false;
  };

  explicit Int64Families(const Graph& graph) {
    for (const Node* node : graph.order()) visit(*node);
    for (const Value output : graph.output_values()) {
      if (output.dtype() == DType::Int64) of(output).is_observed = true;
    }
  }

  const List<Family>& all() const { return families_; }

  Family& of(Value value) {
    Int index = indices_[value];
    while (families_[index].parent != index)
      index = families_[index].parent = families_[families_[index].parent].parent;
    return families_[index];
  }

 private:
  void visit(const Node& node) {
    Values members = node.operands();
    if (is_any<Gather, Scatter>(node)) members = members.dropping(1);  // an index in range is small
    members = members + node.results();
    members.erase_if([](Value value) { return value.dtype() != DType::Int64; });
    if (members.empty()) return;
    for (const Value result : node.results()) {
      indices_[result] = families_.length();
      families_.push_back({families_.length()});
    }
    for (const Value member : members) merge(of(members[0]), of(member));

    Family& family = of(members[0]);
    const bool keeps_values =
        node.op().moves_data || is_any<Where, Maximum, Minimum, Amax, Amin, TopK, Comparisons, Cast, SizeValue>(node);
    family.may_be_large |= node.is<Constant>()
                               ? has_large_values(node)
                               : !keeps_values || (node.is<Cast>() && is_float(node.operand(0).dtype()));
    const bool takes_low_bits = node.is<Cast>() && is_integer(node.result().dtype());
    family.is_observed |= node.result().dtype() != DType::Int64 && !takes_low_bits;
    family.is_observed |= is_any<Maximum, Minimum, Amax, Amin, TopK, FloorDiv, TruncDiv, Abs>(node);
    family.needs_int32 |= is_any<FloorDiv, TruncDiv, Abs, ArgMax>(node);
  }

  static void merge(Family& kept, Family& other) {
    if (&kept == &other) return;
    kept.may_be_large |= other.may_be_large;
    kept.is_observed |= other.is_observed;
    kept.needs_int32 |= other.needs_int32;
    other = {kept.parent};
  }

  static bool has_large_values(const Node& constant) {
    const Tensor values = Match<Constant>(constant)->data.load();
    return values.cast(DType::Int32).cast(DType::Int64) != values;
  }

  ValueMap<Int> indices_;
  List<Family> families_;
};

}  // namespace detail

struct NarrowInt64 {
  using emits = detail::Retyper::emits;

  bool keep_exact = true;  ///< whether values that may be large stay in int64

  PassResult run_on_program(Graph& graph) const {
    const Nodes nodes = all_nodes(graph);
    if (!detail::any_result_is(nodes, DType::Int64)) return {};
    const bool has_subgraphs = !graph.subgraphs().empty();  // their inputs would have to be tied to their callers'
    detail::Int64Families families(graph);
    bool is_lossy = has_subgraphs;
    const auto choice = [&](Value value) {
      if (value.dtype() != DType::Int64 || is_at_an_end(graph, value)) return value.dtype();
      if (has_subgraphs) return DType::Int32;
      const detail::Int64Families::Family& family = families.of(value);
      if (!family.may_be_large || !family.is_observed) return DType::Int32;
      if (!family.needs_int32 && keep_exact) return DType::Int64;
      is_lossy = true;
      return DType::Int32;
    };
    const auto narrows = [&](const Node* node) {
      const Values results = node->results();
      return std::any_of(results.begin(), results.end(), [&](Value value) { return choice(value) != value.dtype(); });
    };
    if (std::none_of(nodes.begin(), nodes.end(), narrows)) return {};
    graph = detail::Retyper::apply(graph, choice, true);
    if (!is_lossy) return {true};
    return {true, {"int64 is computed in int32 inside this file; its values must fit"}};
  }

 private:
  /// An input of the program that is only cast, or a cast that is only an output. Nothing is computed in those.
  static bool is_at_an_end(const Graph& program, Value value) {
    if (!program.owns(value) || !is_any<Input, Cast>(value.node())) return false;
    const Nodes users = value.node().users();
    if (value.node().is<Cast>()) return users.empty();
    return std::all_of(users.begin(), users.end(), [](const Node* user) { return user->is<Cast>(); });
  }
};

}  // namespace lowering
