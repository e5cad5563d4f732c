#include <passes/shared/kernel_limits.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("An int16 function whose bend falls between the entries of its table stays in float") {
  for (const double scale : {1e-4, 0.1}) {
    Example g(within_steps);
    const Value x = rounded_to(g, g.input_of({2}, {0.7, -1.5}), scale, 0, DType::Int16);
    g.output(rounded_to(g, g.make<Tanh>({x}), 0x1p-15, 0, DType::Int16));
    g.lower({target_called("tosa")}).has<Table>(scale < 0.01 ? 1 : 0);
  }
}

}  // namespace
}  // namespace lowering
