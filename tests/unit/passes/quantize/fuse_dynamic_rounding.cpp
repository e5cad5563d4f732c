#include <passes/quantize/fuse_dynamic_rounding.hpp>

#include "../../helpers/integer_weights.hpp"

namespace lowering {
namespace {

/// A layer whose input is rounded to int8, at a scale of its own range over `steps`.
Example after_own_rounding(double steps, Int weight_zero_point) {
  Example g(within_int8);
  const Value x = g.input({3, 64}), zero = g.scalar(0, DType::Float32);
  const Value low = minimum(g, reduce<Amin>(g, x, {1}, true), zero),
              high = maximum(g, reduce<Amax>(g, x, {1}, true), zero);
  const Value scale = clamp(g, div(g, maximum(g, g.make<Neg>({low}), high), steps), {1e-7, infinity});
  const Value integers = clamp(g, g.make<Round>({mul(g, x, g.make<Reciprocal>({scale}))}), {-128, 127});
  const Value weight =
      g.constant(Random(2).tensor(DType::Int8, {8, 64}), share({DType::Int8, {0.5}, {weight_zero_point}}));
  g.output(g.make<Linear>({mul(g, integers, scale), weight}));
  return g;
}

TEST_CASE("rounding by the input's own range joins the layer, unless it is coarser or the weight has a zero point") {
  after_own_rounding(127.5, 0).run(FuseDynamicRounding{}).has<DynamicLinear>(1).lacks<Round>();
  after_own_rounding(7.5, 0).run(FuseDynamicRounding{}).changes_nothing();
  after_own_rounding(127.5, 2).run(FuseDynamicRounding{}).changes_nothing();
}

}  // namespace
}  // namespace lowering
