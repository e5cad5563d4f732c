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

}  // namespace lowering::detail
