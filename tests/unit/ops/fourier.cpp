#include <ops/fourier.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a transform of one turn has one spectral line") {
  Example g;
  const Value x = g.input_of({4}, {0, 1, 0, -1});
  const Values half = g.make_all<RealFft>({x});
  g.outputs(half + g.make_all<Fft>({x, x}) + Values{g.make<InverseRealFft>({half[0], half[1], 4})});
  const Tensors got = g.evaluate();
  CHECK(got[0].reals() + got[1].reals() == Reals{0, 0, 0, 0, -2, 0});
  CHECK(got[2].reals() + got[3].reals() == Reals{0, 2, 0, -2, 0, -2, 0, 2});
  CHECK(got[4].reals() == Reals{0, 4, 0, -4});
}

}  // namespace
}  // namespace lowering
