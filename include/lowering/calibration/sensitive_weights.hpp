// Which weights of a transformer suffer most in int4, told by what they compute and not by their names.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "embeddings.hpp"

namespace lowering::detail {

/// The product of two activations, as in a gated feed-forward block, has outliers that multiply a weight's error.
inline bool reads_a_gated_product(const Node& layer) {
  const auto product = made_by<Mul>(before_movement(layer.operand(0)));
  return product && !is_constant((*product)->self) && !is_constant((*product)->other) &&
         (*product)->self.shape() == (*product)->other.shape();
}

/// Values reach attention's second product as they are. Queries and keys are rotated, and softened by the softmax.
inline bool gives_attention_values(const Node& layer) {
  const auto carries = [](const Node& node) {
    return is_any<Reshape, Permute, Expand, Cat, Scatter, UpdateSlice>(node);
  };
  return ranges::any_of(readings_through(layer.result(), carries), [](const Reading& each) {
    if (each.reader->is<Scatter>() && each.reader->users().empty()) return true;  // for another program to read
    if (!each.reader->is<MatMul>() || each.reader->operand(1) != each.value) return false;
    return before_movement(each.reader->operand(0)).node().is<Softmax>();
  });
}

/// Whether its result leaves the program, at most capped or scaled on the way. No later layer evens its errors out.
inline bool gives_an_output(const Node& layer) {
  Value x = layer.result();
  while (x.use_count() == 1 && !x.node().users().empty()) {
    const Node& user = *x.node().users()[0];
    const bool is_scaling = is_any<Mul, Div>(user) && is_constant(user.operand(1));
    if (!is_scaling && !is_any<Reshape, Slice, Tanh, Cast, Softmax>(user)) return false;
    x = user.result();
  }
  return x.node().users().empty();
}

}  // namespace lowering::detail
