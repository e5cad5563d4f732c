#pragma once

#include "../shared/masks.hpp"

namespace lowering {

/// In a constant attention mask of 0 and "minus infinity", the latter becomes a moderate number.
///
/// exp(-120) is as good as 0 to a softmax, and unlike -3e38 it leaves a quantized tensor some precision. The result
/// changes where a whole row is masked, or scores reach that size, so the pass runs only when asked for.
struct LegalizeCausalMaskValue {
  using matches = Set<Add, AddTensor, Where>;
  using emits = Set<SameOps>;

  double value = -120;

  static bool is_wanted(const Setup& setup) { return setup.options.mask_value.has_value(); }

  void set_up(const Setup& setup) { value = setup.options.mask_value.value_or(value); }

  /// Only this node's operand is replaced, so other readers of the constant keep theirs.
  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!is_float(node.result().dtype()) || (node.is<AddTensor>() && !Match<AddTensor>(node)->alpha.is(1)))
      return decline();
    Values operands = node.operands();
    for (Value& operand : operands) {
      if (unquantized_data(operand) == nullptr || !is_float(operand.dtype()) || !detail::feeds_only_softmax(node))
        continue;
      if (const std::optional<Tensor> mask = moderated(unquantized_data(operand)->load())) operand = b.constant(*mask);
    }
    return operands == node.operands() ? decline() : b.rebuild(node, operands);
  }

 private:
  std::optional<Tensor> moderated(Tensor mask) const {
    const double threshold = std::max(-1e38, lowest_of(mask.dtype()));
    bool masks_any = false;
    for (Int i = 0; i < mask.count(); ++i) {
      if (mask.real(i) == 0) continue;
      if (!(mask.real(i) <= threshold) || mask.real(i) == value) return std::nullopt;
      mask.set_real(i, value);
      masks_any = true;
    }
    return masks_any ? std::optional(mask) : std::nullopt;
  }
};

}  // namespace lowering
