#include <passes/half/reduce_angles.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

constexpr testing::Checks as_float32_rounds_angles{.tolerance = 2e-3};

TEST_CASE("The angles of late positions keep their sines in float16") {
  Example g(as_float32_rounds_angles);
  const Value positions = cast(g, g.input_of({1, 4}, {5, -1001, 2049, 9001}, DType::Int64), DType::Float32);
  const Value frequencies = g.constant_of({3}, {1, 0.31, 0.0021});
  const Value column = reshape(g, positions, {1, 4, 1}), row = reshape(g, positions, {1, 1, 4});
  const Value by_product = transpose(g, g.make<MatMul>({g.constant_of({1, 3, 1}, {1, 0.31, 0.0021}), row}));
  const Values angles{mul(g, column, frequencies),
                      cat(g, {by_product, by_product}, 2),
                      add(g, div(g, mul(g, column, 0.5), g.constant_of({2}, {1, 7})), 0.3),
                      mul(g, add(g, column, g.constant_of({2, 1, 1}, {0, 1})), frequencies),
                      g.make<Linear>({column, g.constant_of({2, 1}, {0.7, 0.2})}),
                      positions};
  const Value angle = angles[GENERATE(0, 1, 2, 3, 4, 5)];
  g.outputs({g.make<Sin>({angle}), g.make<Cos>({angle})});
  check_mended_for_half(g, ReduceAngles{});
}

TEST_CASE("Positions of a known range need fewer tables, and other angles stay") {
  Example g(as_float32_rounds_angles);
  const Value positions = cast(g, g.input_of({3}, {0, 7, 255}, DType::UInt8), DType::Float32);
  g.output(g.make<Sin>({mul(g, positions, g.constant_of({3}, {1, 2, 3}))}));
  g.output(g.make<Sin>({mul(g, g.input({3}), 5)}));
  g.run(ReduceAngles{}).changes_nothing();
  g.output(g.make<Cos>({mul(g, positions, 9.5)}));
  g.run(ReduceAngles{}).has<Gather>(1);
}

}  // namespace
}  // namespace lowering
