// Finds GELU, hard-swish and softmax where a model spells them out.
//
// People write the first two in many orders, so they are recognised by value: a short chain of arithmetic round one
// tanh, erf or clamp, which agrees with the function at points near zero, at its corners and far out.
#pragma once

#include "unary_chain.hpp"

namespace lowering {

namespace detail {

/// The source of the chain that ends in `result`, if the chain has a `Key` op and computes `function`. Otherwise null.
template <class Key>
Value source_if_computes(Value result, double (*function)(double)) {
  if (!is_float(result.dtype())) return {};
  Reals points{-1e6, -1e3, -30, 30, 1e3, 1e6};
  for (Int step = -32; step <= 32; ++step) points.push_back(static_cast<double>(step) / 4);
  for (UnaryChain chain(result); chain.grow(items_of<Set<Arithmetic, PowScalar, Key>>);) {
    if (!chain.has<Key>()) continue;
    const Reals values = chain.at(points);
    const auto close = [&](double x, double y) { return std::abs(y - function(x)) <= 2e-7 * std::abs(x); };
    if (std::equal(points.begin(), points.end(), values.begin(), close)) return chain.source();
  }
  return {};
}

}  // namespace detail

struct RecomposeGelu {
  using matches = Set<Mul, Div>;
  using emits = Set<Gelu>;
  using only_for = emits;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (const Value x = detail::source_if_computes<Erf>(node.result(), &Gelu::exact)) return b.make<Gelu>({x});
    if (const Value x = detail::source_if_computes<Tanh>(node.result(), &Gelu::through_tanh))
      return b.make<Gelu>({x, "tanh"});
    return decline();
  }
};

struct RecomposeHardSwish {
  using matches = Set<Mul, Div>;
  using emits = Set<HardSwish>;
  using only_for = emits;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const Value x = detail::source_if_computes<Clamp>(node.result(), &HardSwish::of);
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
