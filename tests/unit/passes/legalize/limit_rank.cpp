#include <passes/legalize/limit_rank.hpp>

#include "../../helpers/limited_targets.hpp"

namespace lowering {
namespace {

TEST_CASE("FlattenLinear takes the ops between two layers along") {
  Example g;
  g.output(g.make<Linear>({g.make<Tanh>({g.make<Linear>({g.input({1, 3, 4}), g.weight({4, 4})})}), g.weight({2, 4})}));
  const testing::Outcome outcome = g.run(FlattenLinear{});
  CHECK(outcome.only<Tanh>().result().rank() == 2);
}

TEST_CASE("LimitRank brings each kind of op down to rank 4") {
  Example g;
  const Value x = g.input({2, 2, 2, 2, 2, 2});
  const Ints ones = Ints::filled(6, 1);
  g.outputs({add(g, x, g.input({2, 1, 2, 1, 2, 1})), mul(g, x, g.input({2, 2})), g.make<Sum>({x, {0, 2, 4}})});
  g.outputs({cat(g, {x, x}, 3), g.make<Softmax>({x, 2}), pad(g, x, ones, ones.with(2, 0)), g.make<ArgMax>({x, 1})});
  g.outputs({g.make<Slice>({x, to_shape(ones.with(0, 0)), to_shape(ones), ones}), gather(g, x, 2, Ints{1, 1, 0})});
  g.outputs({g.make<MatMul>({x, g.input({2, 1, 2, 1, 2, 2})}), g.make<Linear>({x, g.weight({3, 2})})});
  g.outputs(g.make_all<TopK>({x, 1}) + Values{expand(g, g.input({1, 2, 1, 2, 1, 2}), x.shape())});
  g.run(LimitRank{}).changes().lacks<HighRank>();
}

TEST_CASE("LimitRank spares the ranks that a target has") {
  Example g;
  const Value x = g.input({2, 2, 2, 2, 2, 2});
  g.output(g.make<Sum>({x, {1, 3}}));
  g.run(LimitRankFor<UpToRank<6>>{}).changes_nothing();
  g.output(g.make<Sum>({stack(g, {x, x}, 0), {1, 3}}));
  g.run(LimitRankFor<UpToRank<6>>{}).changes();
}

}  // namespace
}  // namespace lowering
