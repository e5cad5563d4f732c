// Finds  x rsqrt(mean(x²) + eps), which is what every norm is taken apart into.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

struct SpelledNorm {
  const Node* root;  ///< the Rsqrt
  Value x;
  Ints axes;
  double eps;

  Value result() const { return root->users()[0]->result(); }
};

/// The float32 `x` for which `mean` is the mean of x * x, or null.
inline Value squared_under(Match<MeanDim> mean) {
  const auto square = made_by<Mul>(mean->self);
  return square && (*square)->self == (*square)->other && mean->self.dtype() == DType::Float32 ? (*square)->self
                                                                                               : Value();
}

inline std::optional<SpelledNorm> norm_at(const Node& root) {
  Value variance = root.operand(0);
  double eps = 0;
  if (const auto sum = made_by<Add>(variance)) {
    eps = constant_number((*sum)->other).value_or(-1);
    variance = (*sum)->self;
  }
  const auto mean = made_by<MeanDim>(variance);
  const Value x = mean && (*mean)->keepdim ? squared_under(*mean) : Value();
  if (!x || !(eps >= 0) || variance.rank() != root.result().rank()) return std::nullopt;
  if (root.result().use_count() != 1 || root.users().empty()) return std::nullopt;
  const Node& product = *root.users()[0];
  if (!product.is<Mul>() || !product.operands().contains(x)) return std::nullopt;
  return SpelledNorm{&root, x, (*mean)->dim, eps};
}

}  // namespace lowering::detail
