#include <passes/quantize/fold_quantize_ops.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldQuantizeOps turns a pair into one mark, and uint8 into int8") {
  Example g;
  g.output(rounded_to(g, g.input({3, 8}), 0.02, 100, DType::UInt8));
  g.run(FoldQuantizeOps{}).lacks<QuantizationOps>().has<FakeQuantize>(1);
}

TEST_CASE("FoldQuantizeOps keeps limits that are narrower than the dtype") {
  Example g;
  const Value stored = g.make<QuantizePerTensor>({g.input({32}), 0.1, 0, -8, 7, DType::Int8});
  g.output(g.make<DequantizePerTensor>({stored, 0.1, 0, -8, 7, DType::Int8}));
  g.run(FoldQuantizeOps{}).has<Clamp>(1).has<FakeQuantize>(1);
}

TEST_CASE("a limit one step inside the dtype's holds, and costs nothing where it cannot be passed") {
  const auto limited = [](Example& g, Value x) {
    const Value stored = g.make<QuantizePerTensor>({x, 0.1, 0, -127, 127, DType::Int8});
    return g.make<DequantizePerTensor>({stored, 0.1, 0, -127, 127, DType::Int8});
  };
  Example g({.second_run = false});
  const Value x = limited(g, g.input_of({2, 2}, {-20, -12.76, 1, 20}));
  g.output(limited(g, transpose(g, x)));
  g.run(FoldQuantizeOps{}).has<Clamp>(1).has<FakeQuantize>(2);
  g.lower(float_targets());
}

TEST_CASE("a pair whose scales differ is not folded, but spelled out") {
  Example g;
  const Value stored = g.make<QuantizePerTensor>({g.input({32}), 0.1, 3, -128, 127, DType::Int8});
  g.outputs({stored, g.make<DequantizePerTensor>({stored, 0.2, 3, -128, 127, DType::Int8})});
  g.run(FoldQuantizeOps{}).changes_nothing();
  g.run(DecomposeQuantizeOps{}).lacks<QuantizationOps>().returns(DType::Int8);
}

}  // namespace
}  // namespace lowering
