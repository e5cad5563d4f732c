// The encodings of dtypes.
#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Every float16 survives a round trip, and ties round to even") {
  Int changed = 0;
  for (Int bits = 0; bits < 1 << 16; ++bits) {
    const float number = detail::from_float16(static_cast<std::uint16_t>(bits));
    changed += Int{!std::isnan(number) && detail::to_float16(number) != bits};
  }
  CHECK(changed == 0);
  CHECK(Tensor(DType::Float16, {4}, {2049, 2051, 65520, 0x1p-24}).reals() == Reals{2048, 2052, infinity, 0x1p-24});
  CHECK(Tensor(DType::BFloat16, {2}, {257, 259}).reals() == Reals{256, 260});
}

}  // namespace
}  // namespace lowering
