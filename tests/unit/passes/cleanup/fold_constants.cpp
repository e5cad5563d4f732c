#include <passes/cleanup/fold_constants.hpp>
#include <passes/cleanup/simplify_arithmetic.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldConstants computes what depends on no input") {
  Example g;
  const Value table = g.make<Exp>({slice(g, transpose(g, g.weight({3, 4})), 0, 1, 2, 2)});
  g.output(add(g, g.input({2, 3}), mul(g, table, 2)));
  g.run(FoldConstants{}).lacks<Permute, Slice, Exp, Mul>().has<Add>(1);
}

TEST_CASE("FoldConstants neither blows a constant up nor undoes quantization") {
  Example g;
  g.output(add(g, g.weight({1024, 1}), g.weight({1, 1024})));
  g.output(g.make<DequantizePerTensor>({g.weight({4}, DType::Int8), 0.5, 1, -128, 127, DType::Int8}));
  g.run(FoldConstants{}).changes_nothing();
}

TEST_CASE("A constant index out of range is refused") {
  Example g;
  g.output(gather(g, g.weight({3}), 0, Ints{3}));
  g.is_refused_by(FoldConstants{}, "index 3 is out of range");
  g.is_refused_by(SimplifyArithmetic{}, "index 3 is out of range");
}

TEST_CASE("FoldConstants views the rows that a gather takes in one run, and copies any others") {
  Example g;
  const Value table = g.weight({3, 6, 2});
  const Value run = g.make<Gather>({table, 1, g.constant(Tensor(DType::Int64, {2, 2}, {2, 3, 4, 5}))});
  g.outputs({run, g.make<Gather>({table, 0, g.integers({0, 2})}), g.make<Gather>({table, 2, g.integers({1, 0})})});
  g.run(FoldConstants{}).lacks<Gather>();

  Graph graph = clone(g.graph());
  const SharedStorage stored = constant_data(graph.output_values()[0].node().operand(0))->view().storage;
  lowering::run(FoldConstants{}, graph);
  CHECK(constant_data(graph.output_values()[0])->view().storage == stored);
}

}  // namespace
}  // namespace lowering
