// Tells an attention mask by where it goes.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

/// Whether only a softmax reads it, directly or through moves, casts and further masks. Core ATen's softmax also looks
/// for rows that are all -inf.
inline bool feeds_only_softmax(const Node& node, Int depth = 0) {
  constexpr Int farthest = 8;
  const Nodes users = node.users();
  if (depth == farthest || users.length() != node.result().use_count()) return false;
  bool reaches = false;
  for (const Node* user : users) {
    if (user->is<Equal>() && is_number(user->operand(1), -infinity)) continue;
    const bool passes_on =
        is_any<Reshape, Permute, Expand, Slice, Cast, Add, AddTensor, Where>(*user) && is_float(user->result().dtype());
    if (!user->is<Softmax>() && !(passes_on && feeds_only_softmax(*user, depth + 1))) return false;
    reaches = true;
  }
  return reaches;
}

/// At most half of the lowest float16.
inline constexpr double huge_mask = -0x1p15;

inline bool is_huge_mask(Value x, double sign) {
  const LazyTensor* data = unquantized_data(x);
  if (data == nullptr || !is_float(x.dtype())) return false;
  const Tensor values = data->load();
  for (Int i = 0; i < values.count(); ++i) {
    if (sign * values.real(i) <= huge_mask) return true;
  }
  return false;
}

/// The constants with huge negative numbers that reach `logits` through moves, sums, products and choices.
inline Values huge_masks_before(Value logits, double sign = 1, Int depth = 0) {
  constexpr Int farthest = 8;
  const Node& node = logits.node();
  if (node.is<Constant>()) return is_huge_mask(logits, sign) ? Values{logits} : Values{};
  Values masks;
  if (depth == farthest || !is_any<Reshape, Permute, Expand, Slice, Neg, Add, Mul, Where>(node)) return masks;
  for (const Value operand : node.operands())
    masks.append(huge_masks_before(operand, node.is<Neg>() ? -sign : sign, depth + 1));
  return masks;
}

}  // namespace lowering::detail
