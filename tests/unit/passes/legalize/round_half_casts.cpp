#include <passes/legalize/round_half_casts.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RoundHalfCasts rounds to even, through subnormals and up to infinity") {
  Example g(exactly);
  const Value x = g.input_of({6}, {2049, 2051, 0x1.8p-24, 65519, -65520, 257});
  for (const DType dtype : {DType::Float16, DType::BFloat16}) g.output(cast(g, cast(g, x, dtype), DType::Float32));
  g.run(RoundHalfCasts{}).changes();
  const Tensors got = g.evaluate(g.lower({target_called("tflite")}).graph());
  CHECK(got[0].reals() == Reals{2048, 2052, 0x1p-23, 65504, -infinity, 257});
  CHECK(got[1].reals() == Reals{2048, 2048, 0x1.8p-24, 65536, -65536, 256});
}

}  // namespace
}  // namespace lowering
