#include <passes/cleanup/simplify_movement.hpp>
#include <passes/layout/choose_layouts.hpp>
#include <passes/layout/legalize_pre_defined_layout_operators.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("ChooseLayouts leaves transposes only at the ends of a network") {
  Example g;
  const auto convolved = [&](Value x) {
    return g.make<Conv2d>({x, g.weight({3, x.size(1).fixed(), 3, 3}), {}, {1}, {1}});
  };
  const Value stem = convolved(g.input({1, 3, 3, 3}));
  const Value gated = mul(g, g.make<Tanh>({convolved(stem)}), reduce<MeanDim>(g, stem, {2, 3}));
  g.output(convolved(pad_axis(g, cat(g, {add(g, gated, stem), slice(g, stem, 1, 1, 2)}, 1), 3, 1, 0)));
  g.run(LegalizePreDefinedLayoutOperators{} | SimplifyMovement{} | ChooseLayouts{} | SimplifyMovement{})
      .has<Permute>(2);
  g.lower(float_targets()).has<Permute>(2);
}

TEST_CASE("ChooseLayouts transposes the smaller tensor, and leaves a graph where that is so") {
  Example early, late;
  early.output(reduce<Sum>(early, transpose(early, early.input({8, 8, 8})), {0}));
  late.output(transpose(late, reduce<Sum>(late, late.input({8, 8, 8}), {0})));
  early.run(ChooseLayouts{} | SimplifyMovement{}).never_feeds<Permute, Sum>();
  late.run(ChooseLayouts{}).changes_nothing();
}

}  // namespace
}  // namespace lowering
