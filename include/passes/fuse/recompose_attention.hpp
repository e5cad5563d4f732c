// Finds attention and rotary embedding in their spelled-out forms: as imported, in Core ATen, and written by hand.
#pragma once

#include "../../ops/attention.hpp"
#include "../../ops/patterns.hpp"
#include "../common.hpp"

namespace lowering {

/// Finds attention. Grouped heads have been folded by now, so the rows of a product may be those of several heads.
struct RecomposeAttention {
  using matches = Set<MatMul>;
  using emits = Set<Attention, Reshape, Permute, Mul>;
  using only_for = Set<Attention>;
  using prefers = Ran<FoldGroupedHeads, NarrowSafeSoftmax, RecomposeSoftmax, SkipBroadcasts>;

  Rewrite operator()(Match<MatMul> second, Builder<emits> b) const {
    static const pattern::Capture first, factor, divisor, mask, weights, gate;
    static const auto product = rows(named(first, pattern::op<MatMul>()));
    static const auto scaled = either(product, rows(product * named(factor, pattern::any_number())),
                                      rows(product / named(divisor, pattern::any_number())));
    static const auto softmax = named(weights, unshared(pattern::op<Softmax>(either(scaled, unshared(scaled + mask)))));
    const auto found = match(second->self, rows(either(softmax, softmax * gate)), [&](const pattern::Found& parts) {
      const Shape& scores = parts[weights].shape();
      return parts.as<Softmax>(weights)->dim == scores.length() - 1 && has_rows_of(parts[first], scores) &&
             has_rows_of(second->self, scores) &&
             (!parts[gate] || element_count(with_rank(parts[gate].shape(), scores.length()).last(1)) == 1);
    });
    if (!found) return decline();
    const double scale = found[factor]    ? *constant_number(found[factor])
                         : found[divisor] ? 1 / *constant_number(found[divisor])
                                          : 1;
    if (!std::isnormal(static_cast<float>(scale))) return decline();
    const Value result = attend(*found.as<MatMul>(first), *second, found[weights].shape(), found[mask], scale, b);
    if (!result) return decline();
    return reshape(b, found[gate] ? mul(b, result, found[gate]) : result, second.result().shape());
  }

 private:
  /// Through reshapes that keep the rows, and only if nothing else reads what it matches.
  static pattern::Pattern rows(const pattern::Pattern& inner) {
    return unshared(inner).through([](Value x) {
      while (made_only_for<Reshape>(x) && has_rows_of(x.node().operand(0), x.shape())) x = x.node().operand(0);
      return x;
    });
  }

  static bool has_rows_of(Value x, const Shape& shape) {
    return x.rank() > 0 && !shape.empty() && x.size(-1) == shape.back() &&
           element_count(x.shape()) == element_count(shape);
  }

  /// Whether each matrix on the right meets one on the left, or is the only one.
  static bool pairs_matrices(const MatMulArgs& product) {
    const Shape left = product.self.shape().first(product.self.rank() - 2);
    const Shape right = product.other.shape().first(product.other.rank() - 2);
    return !product.transpose_self && !product.transpose_other && (left == right || element_count(right) == 1);
  }

  /// In the shape of the scores, but for its last axis. Null if the heads do not pair up.
  static Value attend(const MatMulArgs& first, const MatMulArgs& second, const Shape& scores, Value mask, double scale,
                      Builder<emits> b) {
    if (scores.size() < 2 || scores.size() > 4 || !pairs_matrices(first) || !pairs_matrices(second)) return {};
    const Shape all = with_rank(scores, 4);
    const Size caches = element_count(first.other.shape().first(first.other.rank() - 2));
    if (all[0].in_example() == 0 || caches != element_count(second.other.shape().first(second.other.rank() - 2)))
      return {};
    const Size shared = floor_div(caches, all[0]);
    if (!shared.is_fixed() || !all[1].is_fixed() || shared == 0 || shared * all[0] != caches ||
        all[1].fixed() % shared.fixed() != 0)
      return {};

    const Shape key{all[0], shared, all[3], first.self.size(-1)};
    const Value untransposed = detail::before_transpose(first.other);
    const Value result = b.make<Attention>({reshape(b, first.self, all.with(3, key[3])),
                                            reshape(b, untransposed ? untransposed : transpose(b, first.other), key),
                                            reshape(b, second.other, key.with(3, second.other.size(-1))),
                                            mask ? OptionalValue(mask) : std::nullopt, scale});
    return reshape(b, result, scores.with(scores.length() - 1, result.size(-1)));
  }
};

/// Finds rotary embedding in  x * cos + rotate_half(x) * sin.
struct RecomposeRotaryEmbedding {
  using matches = Set<Add>;
  using emits = Set<RotaryEmbedding>;
  using prefers = Set<Gone<AddTensor>, Ran<MergeCommonSubexpressions>>;

  Rewrite operator()(Match<Add> sum, Builder<emits> b) const {
    static const pattern::Capture x, cos, sin, front, back, halves;
    static const auto turned =
        named(halves, unshared(pattern::op<Cat>(unshared(neg(named(back, pattern::op<Slice>(x)))),
                                                named(front, pattern::op<Slice>(x)))));
    static const auto rotated = unshared(turned * sin) + unshared(x * cos);
    const auto found = match(sum.result(), rotated);
    if (!found || !is_float(found[x].dtype()) || found[x].type() != sum.result().type()) return decline();
    const bool are_halves = found.as<Cat>(halves)->dim == found[x].rank() - 1 && is_half(*found.as<Slice>(front), 0) &&
                            is_half(*found.as<Slice>(back), 1);
    return are_halves ? Rewrite(b.make<RotaryEmbedding>({found[x], found[cos], found[sin]})) : decline();
  }

 private:
  static bool is_half(const SliceArgs& part, Int which) {
    const Int last = part.self.rank() - 1;
    const Size half = part.sizes[last];
    return half.is_fixed() && part.self.shape() == part.sizes.with(last, half * 2) &&
           part.starts == Shape::filled(last, 0) + Shape{half * which} && part.steps == Ints::filled(last + 1, 1);
  }
};

}  // namespace lowering
