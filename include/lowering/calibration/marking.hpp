// Copies a graph with a FakeQuantize on each float tensor, and another wherever its reader has another precision.
//
// Ops that only move data get no mark, and share their neighbour's.
#pragma once

#include "concatenations.hpp"
#include "delicate_nodes.hpp"

namespace lowering::detail {

class Marking {
 public:
  /// Nodes that no scale serves get a wider precision than the given one, or no mark. With `require_integer`, norms and
  /// tables are marked all the same.
  Marking(const Graph& graph, const Ranges& ranges, Precisions precisions, const IntegerOptions& integers)
      : graph_(&graph), ranges_(&ranges), precisions_(std::move(precisions)), usual_ends_(integers.integer_ends) {
    if (const std::string cause = ranges.unmoved().cause(); !cause.empty()) {
      require(!integers.require_integer && !integers.integer_ends,
              {cause, ", so what is computed from it gets no scale; add samples in which it varies"});
      notes_.push_back(text({cause, ", so what is computed from it stays in float; add samples in which it varies"}));
    }
    notes_.append(keep_delicate_nodes(graph, precisions_, integers.require_integer));
    notes_.append(keep_parts_apart(graph, ranges, precisions_, integers));
    for (const Node* node : all_nodes(graph)) spare_unscalable_values(*node, integers.require_integer);
  }

  const List<std::string>& notes() const { return notes_; }

  /// With integer ends, inputs and outputs have the usual precision. `operands_of` may give a node other weights.
  Graph marked(Callback<Values(Graph& copy, const Node&, Values)> operands_of = {}) const {
    return marked(*graph_, usual_ends_, operands_of);
  }

 private:
  void spare_unscalable_values(const Node& node, bool only_warns) {
    if (!node.is<Exp>() && !divisor_of(node) && !is_steep_at_zero(node)) return;
    const DType storage = precisions_.of(node);
    if (storage == DType::Float32) return;
    // The int16 table of the logarithm is as coarse as int8, so a power too large for that gains nothing by int16.
    if (node.is<Exp>() && !spared_.contains(address_of(node.result())))
      spare(large_powers_under_a_log(node.result(), ranges_->seen(), only_warns ? storage : DType::Int8));
    Values unscalable = variances_too_far_apart(node, ranges_->seen(), storage);
    const Values beyond_table = storage == DType::Int16 ? beyond_an_int16_table(node, ranges_->seen()) : Values{};
    unscalable.append(beyond_table);
    if (!only_warns) spare(unscalable);
    if (!only_warns && !beyond_table.empty()) kept_from_tables_.insert(&node);
    if (unscalable.empty() || std::exchange(has_noted_unscalable_, true)) return;
    notes_.push_back(
        text({describe_value(node.result()), " comes from values that lie too far apart for ", storage,
              only_warns ? ", so it may be far off; --verify measures that" : ", so such ops stay in float"}));
  }

  void spare(const Values& values) {
    for (const Value value : values) spared_.insert(address_of(value));
  }

  /// A function that no table serves asks for float, since its unmarked operand might yet get a neighbour's scale.
  DType precision_of_operands(const Node& node) const {
    return kept_from_tables_.contains(&node) ? DType::Float32 : precisions_.of(node);
  }

  static bool needs_mark(Value value) {
    const Node& node = value.node();
    if (value.dtype() != DType::Float32 || is_any<FakeQuantize, Sigmoid, Tanh, Softmax>(node)) return false;
    if (is_stored_weight(value) || (!node.is_leaf() && shares_a_scale(node))) return false;
    if (value.use_count() != 1 || node.users().empty()) return true;
    return !cuts_off(*node.users()[0]) && !node.users()[0]->is<FakeQuantize>();
  }

  /// `value` stands for `old` in `copy`.
  Value rounded(Graph& copy, Value old, Value value, DType storage) const {
    const Builder<FakeQuantize> b(copy, old.node().source());
    if (storage == DType::Float32) return b.make<FakeQuantize>({value, nullptr});
    const std::optional<Range> range = spared_.contains(address_of(old)) ? std::nullopt : ranges_->needed(old, storage);
    return range ? b.make<FakeQuantize>({value, quantization_for(*range, storage)}) : value;
  }

  Graph marked(const Graph& graph, bool usual_ends, Callback<Values(Graph&, const Node&, Values)> operands_of) const {
    const Int state = graph.states().length();
    const auto precision_of = [&](Value old) {
      const Node* leader = &old.node();
      while (usual_ends && follows_its_operand(*leader)) leader = &leader->operand(0).node();
      return usual_ends && leader->is<Input>() ? precisions_.usual() : precisions_.of(old.node());
    };
    const auto mark = [&](Graph& copy, Value old, Value value) {
      const bool is_marked = needs_mark(old) && precision_of(old) != DType::Float32;
      return is_marked ? rounded(copy, old, value, precision_of(old)) : value;
    };
    ValueMap<std::array<Value, 3>> conversions;  // to int8, int16 and float
    const auto converted = [&](Graph& copy, Value old, Value value, DType wanted) {
      if (old.dtype() != DType::Float32 || is_stored_weight(old)) return value;
      if (wanted != DType::Float32 && wanted == precision_of(old)) return value;
      Value& known = conversions[old].at(static_cast<std::size_t>(bits_of(wanted) / 16));
      if (!known) known = rounded(copy, old, value, wanted);
      return known;
    };
    const auto mark_input = [&](Graph& copy, Int i) {
      return mark(copy, graph.inputs()[i], copy.add_input(graph.input_name(i), graph.inputs()[i].type()));
    };
    const auto mark_node = [&](Graph& copy, const Node& node, Values operands) {
      for (Int i = 0; i < operands.length() && !follows_its_operand(node) && !node.is<FakeQuantize>(); ++i)
        operands[i] = converted(copy, node.operand(i), operands[i], precision_of_operands(node));
      if (operands_of) operands = operands_of(copy, node, operands);
      const std::any args = with_subgraphs(node, [&](const Graph& inner) { return marked(inner, false, operands_of); });
      Values results = copy.add_like(node, operands, args).results();
      for (Int i = 0; i < results.length(); ++i) results[i] = mark(copy, node.result(i), results[i]);
      return results;
    };
    const Values outputs = graph.output_values();
    const auto mark_output = [&](Graph& copy, Int i, Value value) {
      return usual_ends && i < outputs.length() - state ? converted(copy, outputs[i], value, precisions_.usual())
                                                        : value;
    };
    return copy_graph(graph, {mark_input, mark_node, mark_output});
  }

  const Graph* graph_;
  const Ranges* ranges_;
  Precisions precisions_;
  bool usual_ends_, has_noted_unscalable_ = false;
  Dictionary<const void*> spared_, kept_from_tables_;
  List<std::string> notes_;
};

}  // namespace lowering::detail
