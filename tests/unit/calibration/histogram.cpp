#include <lowering/calibration/histogram.hpp>
#include <passes/shared/scales.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a histogram gives the exact range, and cuts off only what is too rare to be worth its steps") {
  Tensor values = Random(1).tensor(DType::Float32, {200000});
  values.set_real(0, 12);
  values.set_real(1, -6);
  detail::Histogram histogram;
  const Range whole = histogram.add(values);
  CHECK(whole == Range{-6, 12});
  const Range best = histogram.least_error_range(whole);
  const auto squared_error = [&](Range range) {
    const Tensor rounded = detail::snapped(values, *detail::quantization_for(range, DType::Int8));
    double sum = 0;
    for (Int i = 0; i < values.count(); ++i) sum += std::pow(rounded.real(i) - values.real(i), 2);
    return sum;
  };
  CHECK(squared_error(best) < 0.75 * squared_error(whole));
  values.set_real(2, not_a_number);
  CHECK(!detail::is_finite(histogram.add(values)));
}

}  // namespace
}  // namespace lowering
