#include <lowering/eval/samples.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

TEST_CASE("arrays are matched by their names, or in order if they have none") {
  Example g;
  g.output(sub(g, g.input({2}), g.input({2})));
  const Tensor ones = filled({1, 2}, 1), twos = filled({1, 2}, 2);
  CHECK(Samples({{"x1", ones}, {"x0", twos}}).inputs(g.graph(), 0)[0].real(0) == 2);
  CHECK(Samples({{"arr_0", ones}, {"arr_1", twos}}).inputs(g.graph(), 0)[0].real(0) == 1);
  CHECK_THROWS_WITH(Samples({{"X1", ones}, {"X0", twos}}).count(g.graph()), says("'X1'") && says("x0, x1"));
  CHECK_THROWS_WITH(Samples({{"x", filled({1, 8}, 1)}, {"summ", filled({1, 8}, 1)}}).count(running_sum()),
                    says("'summ'"));
}

TEST_CASE("samples may lie along the batch axis") {
  const Int batch = GENERATE(1, 2);
  Example g;
  g.output(g.make<Neg>({g.input({batch, 2})}));
  const Samples samples = in_order({Tensor::of_integers(iota(34)).reshaped({17, 2})});
  CHECK(samples.count(g.graph()) == 17 / batch);
  CHECK(samples.held_out().count(g.graph()) == 4 / batch);
  CHECK(samples.inputs(g.graph(), 3)[0].reals() == Tensor::of_integers(iota(6 * batch, 8 * batch)).reals());
}

}  // namespace
}  // namespace lowering
