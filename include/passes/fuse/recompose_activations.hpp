// Finds GELU, hard-swish and softmax where a model spells them out.
//
// People write the first two in many orders, so they are recognised by algebra: a short chain of arithmetic round one
// tanh, erf or clamp is multiplied out, and must have the function's coefficients, up to how constants are rounded.
#pragma once

#include "chain_algebra.hpp"

namespace lowering {

namespace detail {

inline constexpr double float_rounding = 2e-7;
inline constexpr double six_digits = 8e-7;  // inside a GELU, that moves the result by less than float_rounding

/// x (1 + f(inner)) / 2
inline bool is_gelu_of(const ChainAlgebra& found, const Polynomial& inner) {
  return found.inner.is(inner, six_digits) && found.outer.is({{0.5, 1}, {0.5, 1, 1}}, float_rounding);
}

inline bool is_exact_gelu(const ChainAlgebra& found) { return is_gelu_of(found, {{1 / std::numbers::sqrt2, 1}}); }

inline bool is_tanh_gelu(const ChainAlgebra& found) {
  return is_gelu_of(found, {{Gelu::tanh_gain, 1}, {Gelu::tanh_gain * Gelu::tanh_cubic, 3}});
}

/// x (f - low) / (high - low), where f clamps a line that runs from `low` at -3 to `high` at 3.
inline bool is_hard_swish(const ChainAlgebra& found) {
  const auto [low, high] = Match<Clamp>(*found.function)->bounds;
  const double height = high - low;
  return height > 0 && height < infinity && found.inner.is({{height / 6, 1}, {(low + high) / 2}}, float_rounding) &&
         found.outer.is({{1 / height, 1, 1}, {-low / height, 1}}, float_rounding);
}

/// The source of a chain round one `Key` op that ends in `result`, and of which `is_wanted` holds. Otherwise null.
template <class Key>
Value source_if(Value result, bool (*is_wanted)(const ChainAlgebra&)) {
  if (!is_float(result.dtype())) return {};
  for (UnaryChain chain(result); chain.grow(items_of<Set<Arithmetic, PowScalar, Key>>);) {
    const bool has_key =
        std::any_of(chain.nodes().begin(), chain.nodes().end(), [](const Node* node) { return node->is<Key>(); });
    if (has_key && chain.source().type() == result.type() && is_wanted(ChainAlgebra(chain))) return chain.source();
  }
  return {};
}

}  // namespace detail

struct RecomposeGelu {
  using matches = Set<Mul, Div>;
  using emits = Set<Gelu>;
  using only_for = emits;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (const Value x = detail::source_if<Erf>(node.result(), &detail::is_exact_gelu)) return b.make<Gelu>({x});
    if (const Value x = detail::source_if<Tanh>(node.result(), &detail::is_tanh_gelu)) return b.make<Gelu>({x, "tanh"});
    return decline();
  }
};

struct RecomposeHardSwish {
  using matches = Set<Mul, Div>;
  using emits = Set<HardSwish>;
  using only_for = emits;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const Value x = detail::source_if<Clamp>(node.result(), &detail::is_hard_swish);
    return x ? Rewrite(b.make<HardSwish>({x})) : decline();
  }
};

/// exp(y) / sum(exp(y)), where y is x or x - max(x).
struct RecomposeSoftmax {
  using matches = Set<Div>;
  using emits = Set<Softmax>;
  using only_for = emits;

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const {
    const auto powers = made_by<Exp>(quotient->self);
    const auto total = made_by<Sum>(quotient->other);
    if (!powers || !total || (*total)->self != quotient->self || !(*total)->keepdim || (*total)->dim.size() != 1)
      return decline();
    Value x = (*powers)->self;
    if (const auto shifted = made_by<Sub>(x)) {
      const auto peak = made_by<Amax>((*shifted)->other);
      if (peak && (*peak)->self == (*shifted)->self && (*peak)->keepdim && (*peak)->dim == (*total)->dim)
        x = (*shifted)->self;
    }
    return b.make<Softmax>({x, (*total)->dim[0]});
  }
};

}  // namespace lowering
