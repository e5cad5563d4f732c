#include <ops/requantization.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A factor becomes a multiplier and a shift within a device's limits") {
  constexpr Requantization device{.multiplier_bits = 15, .least_shift = 2, .largest_shift = 31};
  for (const double factor : {0.75, 0.99999, 1.0, 3e-4, 1234.5}) {
    const auto [multiplier, shift] = device.of(factor);
    CHECK((multiplier >= 1 << 14 && multiplier < 1 << 15));
    CHECK(std::abs(std::ldexp(static_cast<double>(multiplier), -static_cast<int>(shift)) / factor - 1) < 0x1p-14);
  }
  CHECK(device.of(0x1p-28).multiplier == 8);
  CHECK(device.of(0x1p-28).shift == 31);
  CHECK_THROWS_WITH(device.of(1e4), says("too far apart"));
}

TEST_CASE("A quantized layer gives its stored weights, and a factor for each of their scales") {
  const Graph graph = parse_graph<AllOps>(R"(graph(%x: float32[1, 1]{int8 scale 0.5 zero 0}) {
    %w: float32[2, 1]{int8 scales [2, 4] zeros [0, 0] axis 0} = Constant(data=int8[2, 1]{3, -3})
    %y: float32[1, 2]{int8 scale 8 zero 1} = Linear(input=%x, weight=%w)
    return %y
  })");
  const Value result = graph.output_values()[0];
  const Node& layer = result.node();
  CHECK(rescaling_factors(layer) == Reals{0.125, 0.25});
  CHECK(constant_data(layer.operand(1))->load().reals() == Reals{3, -3});
  CHECK(unquantized_data(layer.operand(1)) == nullptr);
}

}  // namespace
}  // namespace lowering
