#include <lowering/calibration/observation.hpp>
#include <lowering/calibration/ranges.hpp>
#include <passes/quantize/calibrate.hpp>

#include "../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("a term under a ReLU needs no range below what cancels the other") {
  Example g;
  const Value x = g.input({64, 8});
  const Value term = g.make<Linear>({x, g.weight({8, 8}), g.constant_of({8}, {-200, 0, 0, 0, 0, 0, 0, 0})});
  g.output(g.make<Clamp>({add(g, term, x), {0, infinity}}));
  const Samples samples = drawn({64, 8}, &as_drawn);
  CHECK(detail::Ranges(g.graph(), samples).needed(term, DType::Int8).value().low > -6);
  CHECK(sqnr_after(g, drawn({64, 8}, &as_drawn, 2), Calibrate{samples}, assigned()) > 30);
}

TEST_CASE("masked logits saturate far enough below the lowest peak, even where a step is wide") {
  const Tensor logits(DType::Float32, {2, 2}, {5000, -1e9, 0, -1e9});
  detail::Observation seen;
  seen.add(logits);
  seen.add_as_logits(logits, 1);
  const Range range = seen.needed(DType::Int8).value();
  const double step = (range.high - range.low) / 255;
  CHECK(step < 25);
  CHECK(range.low < -10 - 2 * step);
}

TEST_CASE("A mask is told from ordinary numbers by the gap between them, however large those are") {
  const auto has_a_scale = [](const Reals& values) {
    detail::Observation seen;
    seen.add(Tensor(DType::Float32, {values.length()}, values));
    return seen.needed(DType::Int8).has_value();
  };
  CHECK(has_a_scale({3000, -950, -3000}));
  CHECK(has_a_scale({0, -1e6}));
  CHECK_FALSE(has_a_scale({3000, -950, -3000, -1e6}));
  CHECK_FALSE(has_a_scale({2, -1, -1e4}));
}

}  // namespace
}  // namespace lowering
