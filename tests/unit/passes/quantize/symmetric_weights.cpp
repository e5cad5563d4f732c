#include <passes/quantize/symmetric_weights.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

constexpr Int width = 64;

/// Its rows have one -128, only even numbers, many of -128, and none.
Tensor four_kinds_of_rows() {
  Tensor integers(DType::Int8, {4, width});
  for (Int i = 0; i < width; ++i) {
    integers.set_integer(i, i == 0 ? -128 : 127 - i);
    integers.set_integer(width + i, 4 * i - 128);
    integers.set_integer(2 * width + i, i % 2 == 0 ? -128 : 127);
    integers.set_integer(3 * width + i, i - 127);
  }
  return integers;
}

double lowest_weight_in(const Graph& graph) {
  double lowest = 0;
  for (const Node* node : all_nodes(graph)) {
    if (node->is<Constant>() && element_count(node->result().shape()) == 4 * width)
      lowest = std::min(lowest, detail::range_of(Match<Constant>(*node)->data.load()).low);
  }
  return lowest;
}

TEST_CASE("each channel is brought into the symmetric range in the way that changes it least") {
  const bool is_transposed = GENERATE(false, true);
  const Ints order = is_transposed ? Ints{1, 0} : Ints{0, 1};
  const Tensor given = four_kinds_of_rows();
  const auto [integers, scales] = detail::without_lowest(given.permuted(order), {1, 1, 1, 1}, order[0]).value();
  const Tensor rows = integers.load().permuted(order);
  const auto error_in = [&, &factors = scales](Int row) {
    double sum = 0;
    for (Int i = row * width; i < (row + 1) * width; ++i) sum += std::abs(rows.real(i) * factors[row] - given.real(i));
    return sum;
  };
  CHECK(detail::range_of(rows).low == -127);
  CHECK(error_in(0) == 1);
  CHECK(error_in(1) == 0);
  CHECK(error_in(2) < 0.3);
  CHECK(error_in(3) == 0);
  CHECK(!detail::without_lowest(rows, {1, 1, 1, 1}, 0));
}

TEST_CASE("no weight of -128 reaches a kernel of LiteRT or XNNPACK, and TOSA keeps it") {
  const bool is_dynamic = GENERATE(false, true);
  Example g({.tolerance = 0.02, .second_run = false});
  const auto marked = [&](Value x, double scale) {
    return g.make<FakeQuantize>({x, share({DType::Int8, {scale}, {0}})});
  };
  const Value x = g.input({3, width}), bias = g.weight({4});
  const Reals scales{0.01, 0.02, 0.01, 0.005};
  if (is_dynamic) {
    g.output(g.make<DynamicLinear>({x, g.constant(four_kinds_of_rows()), g.constant_of({4}, scales), bias}));
    CHECK(lowest_weight_in(g.run(MakeDynamicWeightsSymmetric{}).graph()) == -127);
    return;
  }
  const Value weight = g.constant(four_kinds_of_rows(), share({DType::Int8, scales, {0, 0, 0, 0}}));
  g.output(marked(g.make<Linear>({marked(x, 0.03), weight, bias}), 0.2));
  CHECK(lowest_weight_in(g.lower({target_called("tflite")}).computes_in<Linear>(DType::Int8).graph()) == -127);
  CHECK(lowest_weight_in(g.lower({target_called("executorch")}).graph()) == -127);
  CHECK(lowest_weight_in(g.lower({target_called("tosa")}).graph()) == -128);
}

}  // namespace
}  // namespace lowering
