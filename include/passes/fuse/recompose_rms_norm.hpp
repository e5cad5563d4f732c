// x * rsqrt(mean(x ** 2) + eps) * gamma  becomes  RmsNorm(x, gamma, eps).
//
// It is matched by ops and data flow alone. The mean must run over the trailing axes, the square must be of the same x,
// and eps must be a constant. x / sqrt(...) and (...) ** -0.5 count too.
#pragma once

#include "../common.hpp"

namespace lowering {

struct RecomposeRmsNorm {
  using matches = Set<Mul, Div>;
  using emits = Set<RmsNorm, Reshape>;
  using only_for = Set<RmsNorm, RmsNormComposite>;

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const {
    return recompose(quotient->self, under_root(quotient->other), b);
  }

  Rewrite operator()(Match<Mul> product, Builder<emits> b) const {
    for (const auto& [x, factor] : detail::either_order(product->self, product->other)) {
      if (x.shape() != product.result().shape()) continue;
      if (const auto norm = made_only_for<RmsNorm>(x); norm && is_gamma(**norm, factor)) {
        return b.make<RmsNorm>(
            {(*norm)->input, (*norm)->normalized_shape, reshape(b, factor, (*norm)->normalized_shape), (*norm)->eps});
      }
      if (Rewrite norm = recompose(x, under_inverse_root(factor), b); !norm.declined()) return norm;
    }
    return decline();
  }

 private:
  static bool is_gamma(const RmsNormArgs& norm, Value factor) {
    const Int rank = norm.input.rank();
    return !norm.weight && with_rank(factor.shape(), rank) == with_rank(norm.normalized_shape, rank);
  }

  // Each of these returns the y of its pattern, or null.

  static Value base_of(Value power, double exponent) {
    const auto raised = made_by<PowScalar>(power);
    return raised && (*raised)->exponent.is(exponent) ? (*raised)->self : Value();
  }

  static Value under_root(Value root) { return made_by<Sqrt>(root) ? root.node().operand(0) : base_of(root, 0.5); }

  static Value under_inverse_root(Value factor) {
    if (made_by<Rsqrt>(factor)) return factor.node().operand(0);
    return made_by<Reciprocal>(factor) ? under_root(factor.node().operand(0)) : base_of(factor, -0.5);
  }

  static Value under_square(Value square) {
    const auto product = made_by<Mul>(square);
    return product && (*product)->self == (*product)->other ? (*product)->self : base_of(square, 2);
  }

  static Rewrite recompose(Value x, Value radicand, Builder<emits> b) {
    if (!radicand || !is_float(x.dtype())) return decline();
    const auto scaled_sum = made_by<AddTensor>(radicand);
    if (!made_by<Add>(radicand) && !(scaled_sum && (*scaled_sum)->alpha.is(1))) return decline();
    for (const auto& [term, epsilon] : detail::either_order(radicand.node().operand(0), radicand.node().operand(1))) {
      const auto mean = made_by<MeanDim>(term);
      const std::optional<double> eps = constant_number(epsilon);
      if (!mean || !eps || term.type() != radicand.type() || under_square((*mean)->self) != x) continue;
      const Int count = (*mean)->dim.length();
      if (count == 0 || !(*mean)->keepdim || (*mean)->dim != iota(x.rank() - count, x.rank())) continue;
      if (is_fixed(x.shape().last(count))) return b.make<RmsNorm>({x, x.shape().last(count), {}, *eps});
    }
    return decline();
  }
};

}  // namespace lowering
