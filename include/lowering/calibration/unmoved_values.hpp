// Values that are the same number in every sample. Such samples say nothing of the range that a value needs.
//
// A mask has only one other value, so the samples are run again with a part of it masked. Whatever is computed from any
// other unmoved input gets no scale.
#pragma once

#include <lowering/eval/sample_runs.hpp>

#include "../../passes/shared/masks.hpp"
#include "observation.hpp"

namespace lowering::detail {

inline bool compares_integers(const Node& node) {
  return is_any<Comparisons>(node) && !is_float(node.operand(0).dtype());
}

/// The number that it is in all samples, if there is one. Only inputs and comparisons of integers are watched for that.
inline std::optional<double> point_of(Value value, const Observations& seen) {
  const Observation* observation = seen.find(address_of(value));
  return observation != nullptr ? observation->point() : std::nullopt;
}

/// Whether truth values choose among floats or become floats, where others wrap an index or feed a check.
inline bool steers_floats(Value truths) {
  Values reached{truths};
  Dictionary<const void*> visited;
  for (Int next = 0; next < reached.length(); ++next) {
    for (const Node* user : reached[next].node().users()) {
      if (user->types().empty() || !visited.insert(user)) continue;
      if (is_float(user->result().dtype())) {
        if (is_any<Where, Cast>(*user)) return true;
      } else if (user->is<Cast>() || user->op().moves_data || user->result().dtype() == DType::Bool) {
        reached.push_back(user->result());
      }
    }
  }
  return false;
}

/// A mask that no sample moves, and the value that it has not shown.
struct UnmovedMask {
  double seen, unseen;

  /// The first quarter of its last axis is as in the samples, so that no row is masked whole.
  Tensor partly_masked(DType dtype, const Ints& shape) const {
    Int length = 1;
    for (const Int size : shape) length = size > 1 ? size : length;
    const Int kept = length > 1 ? (length + 3) / 4 : 0;
    Tensor mask(dtype, shape);
    for (Int i = 0; i < mask.count(); ++i) mask.set_real(i, i % length < kept ? seen : unseen);
    return mask;
  }
};

using UnmovedMasks = Dictionary<const void*, UnmovedMask>;  ///< by the address of a value

/// The inputs that are all ones or all zeros, and may be masks or the types of tokens.
inline UnmovedMasks unmoved_input_masks(const Graph& graph, const Observations& seen) {
  constexpr double hidden_score = -120;
  UnmovedMasks masks;
  for (const Value input : graph.inputs().first(graph.inputs().length() - graph.states().length())) {
    const std::optional<double> point = point_of(input, seen);
    if (!point || (input.dtype() != DType::Bool && element_count(input.shape()) == 1)) continue;
    if (point == 1 || (point == 0 && !is_float(input.dtype()))) {
      masks.insert(address_of(input), {*point, 1 - *point});
    } else if (point == 0 && feeds_only_softmax(input.node())) {
      masks.insert(address_of(input), {0, hidden_score});
    }
  }
  return masks;
}

/// Those that the program computes, as from lengths or from the id of a padding token.
inline UnmovedMasks unmoved_computed_masks(const Graph& graph, const Observations& seen) {
  UnmovedMasks masks;
  for (const Node* node : all_nodes(graph)) {
    const std::optional<double> point = compares_integers(*node) ? point_of(node->result(), seen) : std::nullopt;
    if (point && element_count(node->result().shape()) != 1 && steers_floats(node->result()))
      masks.insert(address_of(node->result()), {*point, 1 - *point});
  }
  return masks;
}

/// What follows from the inputs that nothing has moved.
class UnmovedInputs {
 public:
  UnmovedInputs() = default;

  UnmovedInputs(const Graph& graph, const Observations& seen) {
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const Value input = graph.inputs()[i];
      const std::optional<double> point = point_of(input, seen);
      if (!point || input.use_count() == 0) continue;
      const Int cause = causes_.length();
      causes_.push_back(text({"the input ", graph.input_name(i), " is ", *point, " in every sample"}));
      (is_float(input.dtype()) ? spoiled_ : fixed_).insert(&input.node(), cause);
    }
    for (const Node* node : causes_.empty() ? Nodes{} : graph.order()) follow(*node);
  }

  /// Whether a float is computed from one, so that the samples do not show its range.
  bool spoils(Value value) const { return spoiled_.contains(&value.node()); }

  /// Whether an integer is computed from such inputs and constants alone.
  bool fixes(Value value) const { return fixed_.contains(&value.node()); }

  /// The first that spoils any value, as a clause. Empty if none does.
  std::string cause() const { return spoiled_.empty() ? "" : causes_[spoiled_.begin()->item]; }

 private:
  void follow(const Node& node) {
    const Int* fixed_by = nullptr;
    bool is_fixed = true;
    for (const Value operand : node.operands()) {
      const Int* spoiled_by = is_float(operand.dtype()) ? spoiled_.find(&operand.node()) : nullptr;
      if (spoiled_by != nullptr) return spoil(node, *spoiled_by);
      const Int* cause = fixed_.find(&operand.node());
      if (cause != nullptr) fixed_by = cause;
      is_fixed = is_fixed && (cause != nullptr || is_constant(operand));
    }
    if (!is_fixed || fixed_by == nullptr || node.types().empty()) return;
    const Int cause = *fixed_by;
    if (!is_float(node.result().dtype())) fixed_.insert(&node, cause);
    if (is_float(node.result().dtype()) && node.is<Cast>() && node.operand(0).dtype() != DType::Bool)
      spoil(node, cause);
  }

  void spoil(const Node& node, Int cause) {
    spoiled_.insert(&node, cause);
    for (const Subgraph& subgraph : node.subgraphs()) {
      for (const Node* inner : all_nodes(*subgraph)) spoiled_.insert(inner, cause);
    }
  }

  List<std::string> causes_;
  Dictionary<const void*, Int> spoiled_, fixed_;  // by node, its place in causes_
};

/// Throws if the samples move no input at all.
inline void require_a_moved_input(const Graph& graph, const Observations& seen) {
  const Values& inputs = graph.inputs();
  if (inputs.empty() || std::any_of(inputs.begin(), inputs.end(), [&](Value x) { return !point_of(x, seen); })) return;
  fail({"the samples move no input: ", graph.input_name(0), " is ", point_of(inputs[0], seen).value_or(0),
        " in all of them; calibrate on real inputs"});
}

}  // namespace lowering::detail
