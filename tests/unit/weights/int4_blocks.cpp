#include <lowering/weights/int4_blocks.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("searched scales cost less than those of the extremes, and any part can be read alone") {
  const Tensor weights = Random(3).tensor(DType::Float32, {16, 128});
  const auto [integers, scales] = detail::in_int4_blocks(weights, 32);
  const Tensor rounded = detail::times_scales(integers.load(), scales.load());
  const Bytes bytes = detail::to_bytes(weights, DType::Float32);
  double searched = 0, widest = 0;
  for (const Int i : iota(weights.count())) {
    const double step = detail::widest_int4_scale(bytes.data() + i / 32 * 128, 32), x = weights.real(i);
    widest += std::pow(std::nearbyint(x / step) * step - x, 2);
    searched += std::pow(rounded.real(i) - x, 2);
  }
  CHECK(searched < 0.92 * widest);
  CHECK(integers.sliced({5, 40}, {1, 2}, {1, 1}).load().reals() == integers.load().reals().from(680).first(2));
}

}  // namespace
}  // namespace lowering
