#include <lowering/calibration/unmoved_values.hpp>
#include <passes/shared/options.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

TEST_CASE("a mask that hides nothing in the samples still hides, on integers") {
  enum class Given : std::uint8_t { AsOnes, AsLength, AsScores };
  const Given given = GENERATE(Given::AsOnes, Given::AsLength, Given::AsScores);
  Example g(unchecked);
  const Value x = g.input({8, 8});
  Value scores;
  Tensor in_samples = filled({8, 8}, 0), in_use(DType::Float32, {8}, Reals::filled(8, -1e9).with(0, 0).with(1, 0));
  if (given == Given::AsOnes) {
    const Value hidden = sub(g, g.scalar(1, DType::Float32), cast(g, g.input({8}, DType::Int32), DType::Float32));
    scores = add(g, x, mul(g, hidden, -3e38));
    in_samples = filled({8, 8}, 1, DType::Int32);
    in_use = Tensor::of_integers({1, 1, 0, 0, 0, 0, 0, 0}, DType::Int32);
  } else if (given == Given::AsLength) {
    scores = where(g, less(g, g.integers(iota(8)), g.input({1}, DType::Int32)), x, g.scalar(-1e9, DType::Float32));
    in_samples = filled({8, 1}, 8, DType::Int32);
    in_use = Tensor::of_integers({2}, DType::Int32);
  } else {
    scores = add(g, x, g.input({8}));
  }
  g.output(g.make<Linear>({g.make<Softmax>({scores, 1}), g.weight({8, 8})}));
  LoweringOptions options = int8_on({normal({8, 8, 8}), in_samples});
  options.require_integer = true;
  CHECK(error_on({normal({8, 8}, 2), in_use}, lowered(g.graph(), options), g.graph()) < 0.12);
}

TEST_CASE("what is computed from an input that no sample moves gets no scale") {
  Example g(unchecked);
  const Value x = g.input({4, 8}), state = g.input({4, 8});
  g.output(add(g, g.make<Linear>({x, g.weight({8, 8})}), g.make<Linear>({state, g.weight({8, 8})})));
  LoweringOptions options = int8_on({normal({8, 4, 8}), filled({8, 4, 8}, 0)});
  const Tensor large = detail::map_reals(normal({4, 8}, 3), [](double each) { return each * 20; });
  CHECK(error_on({normal({4, 8}, 2), large}, lowered(g.graph(), options), g.graph()) < 0.02);
  options.require_integer = true;
  CHECK_THROWS_WITH(lowered(g.graph(), options), says("x1 is 0 in every sample"));
  CHECK_THROWS_WITH(lowered(g.graph(), int8_on({filled({8, 4, 8}, 0), filled({8, 4, 8}, 0)})), says("move no input"));
}

TEST_CASE("a table keeps the rows that an unmoved index does not pick") {
  Example g(unchecked);
  g.output(gather(g, g.constant_of({3, 2}, {0.1, -0.1, 5, 0, -7, 2}), 0, g.input({1}, DType::Int32)));
  g.output(g.make<Tanh>({g.input({4})}));
  const Graph quantized = lowered(g.graph(), int8_on({filled({4, 1}, 0, DType::Int32), normal({4, 4})}));
  CHECK(error_on({filled({1}, 2, DType::Int32), normal({4})}, quantized, g.graph()) < 0.01);
}

}  // namespace
}  // namespace lowering
