#include <passes/cleanup/simplify_movement.hpp>
#include <passes/fuse/simplify_products.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SimplifyProducts makes linear layers of products with one constant matrix") {
  Example g;
  const Value x = g.input({2, 3, 3});
  g.outputs({g.make<MatMul>({x, x}), g.make<MatMul>({x, g.weight({2, 3, 3})}), g.make<MatMul>({g.weight({3, 3}), x})});
  g.run(SimplifyProducts{}).changes_nothing();
  g.outputs({g.make<MatMul>({x, g.weight({3, 3})}), g.make<MatMul>({x, g.weight({1, 3, 3}), false, true})});
  g.run(SimplifyProducts{}).has<Linear>(2);
}

TEST_CASE("SimplifyProducts sees through the reshapes of Core ATen") {
  Example g;
  const Value batches = merge_axes(g, g.input({2, 2, 3, 3}), 0, 2);
  g.output(reshape(g, g.make<MatMul>({batches, batches}), {2, 2, 3, 3}));
  g.output(reshape(g, g.make<Linear>({merge_axes(g, g.input({2, 2, 3}), 0, 2), g.weight({3, 3})}), {2, 2, 3}));
  g.run(together(SimplifyProducts{}, SimplifyMovement{})).lacks<Reshape>();
}

TEST_CASE("AbsorbTransposes takes only a swap of the last two axes") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.output(g.make<MatMul>({x, transpose(g, x, 0, 2)}));
  g.run(AbsorbTransposes{}).changes_nothing();
  g.output(g.make<MatMul>({transpose(g, x), transpose(g, x), false, true}));
  g.run(AbsorbTransposes{}).has<Permute>(1);
}

}  // namespace
}  // namespace lowering
