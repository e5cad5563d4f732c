#include <passes/quantize/moderate_masks.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("ModerateMasks makes a computed mask finite, unless a row is masked whole") {
  const auto masked = [](double below) {
    Example g(same_floats);
    const Value x = g.input_of({2, 3}, {1, -2, 3, -1, 2, -3});
    const Value mask = mul(g, cast(g, greater(g, g.scalar(below, DType::Float32), x), DType::Float32), -3e38);
    g.output(g.make<Softmax>({add(g, x, mask), 1}));
    return g.run(ModerateMasks{Samples({{"", Tensor(DType::Float32, {1, 2, 3}, {1, -2, 3, -1, 2, -3})}})});
  };
  masked(0).changes().notes("masks are -38");
  masked(2.5).changes_nothing();
}

}  // namespace
}  // namespace lowering
