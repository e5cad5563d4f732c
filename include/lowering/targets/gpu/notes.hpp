// Tells the user what no rewrite has mended for LiteRT's GPU accelerator.
#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../../../passes/shared/masks.hpp"
#include "forms.hpp"

namespace lowering {

namespace detail::gpu {

/// One note for each PyTorch operator and reason, with the first source line.
inline PassResult notes_on(const Graph& graph, std::string (*why)(const Node&), std::string_view lead) {
  PassResult result;
  Dictionary<std::string> said;
  for (const Node* node : all_nodes(graph)) {
    const std::string reason = node->is_leaf() ? "" : why(*node);
    if (reason.empty()) continue;
    const Source source = node->problem("").source;
    if (said.insert(source.op + reason))
      result.notes.push_back(text({lead, source.op, source.line.empty() ? "" : " (" + source.line + ")", reason}));
  }
  return result;
}

/// Its softmax keeps a running maximum, and so needs a finite number at the start of each row.
inline bool may_start_with_minus_infinity(Match<Softmax> softmax) {
  for (const Value mask : huge_masks_before(softmax->self)) {
    const Tensor values = unquantized_data(mask)->load();
    const Int row = values.rank() > 0 ? values.shape().back() : 1;
    for (Int first = 0; first < values.count(); first += row) {
      if (std::isinf(values.real(first))) return true;
    }
  }
  return false;
}

inline bool is_positive_constant(Value x) {
  const LazyTensor* data = unquantized_data(x);
  return data != nullptr && ranges::all_of(data->load().reals(), [](double each) { return each > 0; });
}

inline std::string why_wrong(const Node& node) {
  if (!is_any<Softmax, Pow, ArgMax>(node) || !has_plain_types(node)) return {};
  const auto says = [](bool is_wrong, const char* fault) {
    return is_wrong ? text({fault, "; --target tflite-gpu avoids that"}) : "";
  };
  if (node.is<ArgMax>())
    return says(InnerArgMax::matches(Match<ArgMax>(node)), " may not give the first of equal elements");
  if (node.is<Softmax>())
    return says(may_start_with_minus_infinity(Match<Softmax>(node)),
                " gives NaN where a row begins with a mask of -inf");
  const double exponent = constant_number(node.operand(1)).value_or(0);
  return says(exponent == std::floor(exponent) && !is_positive_constant(node.operand(0)),
              " gives NaN for a negative base");
}

inline std::string why_on_the_cpu(const Node& node) {
  if (is_any<ControlFlowOps>(node)) return ", since it has no branches or loops";
  const Values operands = node.operands();
  if (ranges::all_of(operands, &is_constant) && !is_any<Requantize, WidenWeights>(node))
    return ", since it takes no operator on constants alone";
  if (highest_rank(node) > 4) return ", since it has no tensor of a rank above 4";
  if (node.result().shape().contains(0)) return ", since it has no empty tensors";
  return GpuFallback::matches(node) ? ", since it does not take that form" : "";
}

}  // namespace detail::gpu

/// Notes what the accelerator computes wrongly.
struct NoteGpuFaults {
  using emits = Set<>;
  static constexpr Stage stage = Stage::Finish;

  PassResult run_on_program(Graph& graph) const {
    return detail::gpu::notes_on(graph, &detail::gpu::why_wrong, "on LiteRT's GPU accelerator, ");
  }
};

/// Notes what the accelerator leaves to the CPU.
struct NoteGpuFallbacks : NoteGpuFaults {
  PassResult run_on_program(Graph& graph) const {
    return detail::gpu::notes_on(graph, &detail::gpu::why_on_the_cpu, "the GPU leaves to the CPU ");
  }
};

LOWERING_PASSES(NoteGpuFallbacks, NoteGpuFaults)

}  // namespace lowering
