#include <passes/half/keep_norms_in_range.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

TEST_CASE("Norms, lengths and magnitudes bear float16 at both ends of its range") {
  const double gain = GENERATE(900.0, 2e-4);
  const Int kind = GENERATE(0, 1, 2, 3, 4, 5);
  CAPTURE(gain, kind);
  Example g;
  const Value x = mul(g, g.input({4, 16}), gain), squares = mul(g, x, x);
  const Value total = reduce<Sum>(g, squares, {1}), mean = reduce<MeanDim>(g, squares, {1});
  const Value other = g.make<Flip>({x, 1});
  const Value cubes = g.make<PowScalar>({g.make<Abs>({x}), 3});
  const Values results{mul(g, x, g.make<Rsqrt>({add(g, mean, 1e-12)})),
                       div(g, x, clamp(g, g.make<Sqrt>({total}), {1e-12, infinity})),
                       g.make<Sqrt>({mul(g, reduce<MeanDim>(g, squares, {0}, false), 4.0 / 3)}),
                       g.make<Sqrt>({add(g, squares, mul(g, other, other))}),
                       g.make<PowScalar>({total, -0.5}),
                       g.make<PowScalar>({reduce<Sum>(g, cubes, {1}), 1.0 / 3})};
  g.output(results[kind]);
  check_mended_for_half(g, KeepNormsInRange{});
}

TEST_CASE("A row of zeros normalizes to zeros in float16, however small the floor") {
  Example g;
  const Value x = g.input_of({2, 3}, {0, 0, 0, 3, 0, 4});
  g.output(div(g, x, maximum(g, g.make<Sqrt>({reduce<Sum>(g, mul(g, x, x), {1})}), 1e-12)));
  check_mended_for_half(g, KeepNormsInRange{});
}

TEST_CASE("A length that is compared stays in range too") {
  Example g;
  const Value x = mul(g, g.input({4, 16}), 900), length = g.make<Sqrt>({reduce<Sum>(g, mul(g, x, x), {1})});
  g.output(where(g, greater(g, length, 3), div(g, x, length), x));
  CHECK(bears_half(g, g.lower({target_called("tflite-gpu")}).graph()));
}

TEST_CASE("A mean of squares is kept in range where the squares are not") {
  Example g;
  const Value x = g.input_of({1, 4}, {400, 1, -2, 3});
  g.output(reduce<MeanDim>(g, mul(g, x, x), {1}));
  check_mended_for_half(g, KeepNormsInRange{});
}

TEST_CASE("A length along another axis than it is broadcast on does not cancel") {
  Example g;
  const Value x = mul(g, g.input({4, 4}), 900);
  g.output(div(g, x, g.make<Sqrt>({reduce<Sum>(g, mul(g, x, x), {1}, false)})));
  check_mended_for_half(g, KeepNormsInRange{});
}

}  // namespace
}  // namespace lowering
