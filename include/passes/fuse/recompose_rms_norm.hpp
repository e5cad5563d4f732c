#pragma once

#include "../../ops/patterns.hpp"
#include "../common.hpp"

namespace lowering {

/// x * rsqrt(mean(x ** 2) + eps) * gamma  becomes  RmsNorm(x, gamma, eps).
///
/// It is matched by ops and data flow alone. The mean must run over the trailing axes, the square must be of the same
/// x, and eps must be a constant. x / sqrt(...) and (...) ** -0.5 count too.
struct RecomposeRmsNorm {
  using matches = Set<Mul, Div>;
  using emits = Set<RmsNorm, Reshape>;
  using only_for = Set<RmsNorm, RmsNormComposite>;
  using prefers = Ran<MergeCommonSubexpressions>;

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const { return recompose(quotient.result(), b); }

  Rewrite operator()(Match<Mul> product, Builder<emits> b) const {
    static const pattern::Capture plain, gamma;
    static const auto scaled = named(plain, unshared(pattern::op<RmsNorm>(pattern::anything()))) * gamma;
    const auto found = match(product.result(), scaled, [&](const pattern::Found& parts) {
      const Int rank = product.result().rank();
      return parts[plain].rank() == rank &&
             with_rank(parts[gamma].shape(), rank) == with_rank(parts.as<RmsNorm>(plain)->normalized_shape, rank);
    });
    if (!found) return recompose(product.result(), b);
    const RmsNormArgs& norm = *found.as<RmsNorm>(plain);
    return b.make<RmsNorm>(
        {norm.input, norm.normalized_shape, reshape(b, found[gamma], norm.normalized_shape), norm.eps});
  }

 private:
  static Rewrite recompose(Value result, Builder<emits> b) {
    static const pattern::Capture x, mean, eps;
    static const auto squares = named(mean, pattern::op<MeanDim>(either(x * x, pow(x, 2))));
    static const auto y = imported_add(squares, named(eps, pattern::any_number()));
    static const auto root = either(sqrt(y), pow(y, 0.5));
    static const auto norm = either(x / root, x * either(rsqrt(y), reciprocal(root), pow(y, -0.5)));
    const auto found = match(result, norm);
    if (!found || !is_float(result.dtype()) || result.type() != found[x].type()) return decline();
    const ReduceArgs& axes = *found.as<MeanDim>(mean);
    const Shape last = result.shape().last(axes.dim.length());
    if (last.empty() || !axes.keepdim || axes.dim != iota(result.rank() - last.length(), result.rank()))
      return decline();
    return is_fixed(last) ? Rewrite(b.make<RmsNorm>({found[x], last, {}, constant_number(found[eps])})) : decline();
  }
};

}  // namespace lowering
