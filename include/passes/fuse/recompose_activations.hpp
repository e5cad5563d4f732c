// Finds GELU, hard-swish, ELU and softmax where a model spells them out.
//
// People write the first two in many orders, so they are recognised by algebra: a short chain of arithmetic round one
// tanh, erf or clamp is multiplied out, and must have the function's coefficients, up to how constants are rounded.
#pragma once

#include "../shared/spelled_elu.hpp"
#include "chain_algebra.hpp"

namespace lowering {

/// Finds GELU in its exact form, and in its approximation by tanh.
struct RecomposeGelu {
  using matches = Set<Mul, Div>;
  using emits = Set<Gelu>;
  using only_for = emits;
  using prefers = Gone<AddTensor>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    constexpr double six_digits = 8e-7;  // inside a GELU, that moves the result by less than float32 rounds it
    static const pattern::Capture x;
    static const auto cubic = Gelu::tanh_gain * (x + Gelu::tanh_cubic * x * x * x);
    static const auto exact = detail::multiplied_out(x, {x * (1 + erf(x / std::numbers::sqrt2)) / 2}, six_digits);
    static const auto rough = detail::multiplied_out(x, {x * (1 + tanh(cubic)) / 2}, six_digits);
    if (const auto found = match(node.result(), exact)) return b.make<Gelu>({found[x]});
    if (const auto found = match(node.result(), rough)) return b.make<Gelu>({found[x], "tanh"});
    return decline();
  }
};

/// Finds hard-swish in a clamp and a product.
struct RecomposeHardSwish {
  using matches = Set<Mul, Div>;
  using emits = Set<HardSwish>;
  using only_for = emits;
  using prefers = Gone<AddTensor>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    static const pattern::Capture x;
    static const auto hard_swish = detail::multiplied_out(
        x, {x * clamp(x + 3, {0, 6}) / 6, x * clamp(x / 6 + 0.5, {0, 1}), x * (clamp(x, {-3, 3}) + 3) / 6});
    const auto found = match(node.result(), hard_swish);
    return found ? Rewrite(b.make<HardSwish>({found[x]})) : decline();
  }
};

/// Finds ELU in the choice between x and expm1(x), each of which may be scaled.
struct RecomposeElu {
  using matches = Set<Where>;
  using emits = Set<Elu, Clamp, Add, Mul>;
  using only_for = Set<Elu>;
  using prefers = Gone<AddTensor>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  Rewrite operator()(Match<Where> choice, Builder<emits> b) const {
    const std::optional<detail::SpelledElu> elu = detail::find_elu(choice);
    if (!elu) return decline();
    const bool is_plain = elu->above == 1 && elu->below == 1 && elu->inner == 1;
    return is_plain ? b.make<Elu>({elu->x}) : elu->side_by_side<Elu>(b);
  }
};

/// exp(y) / sum(exp(y)), where y is x or x - max(x).
struct RecomposeSoftmax {
  using matches = Set<Div>;
  using emits = Set<Softmax>;
  using only_for = emits;
  using prefers = Ran<MergeCommonSubexpressions>;

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const {
    static const pattern::Capture x, peak, powers, total;
    static const auto shifted = either(x - named(peak, pattern::op<Amax>(x)), x);
    static const auto softmax = named(powers, exp(shifted)) / named(total, pattern::op<Sum>(powers));
    const auto found = match(quotient.result(), softmax, [](const pattern::Found& parts) {
      const ReduceArgs& sum = *parts.as<Sum>(total);
      const ReduceArgs& maximum = parts[peak] ? *parts.as<Amax>(peak) : sum;
      return sum.dim.size() == 1 && sum.keepdim && maximum.dim == sum.dim && maximum.keepdim;
    });
    return found ? Rewrite(b.make<Softmax>({found[x], found.as<Sum>(total)->dim[0]})) : decline();
  }
};

}  // namespace lowering
