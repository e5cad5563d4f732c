#include <passes/quantize/gather_zero_points.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A table with zero points stays in bytes, and only the rows that are picked are widened") {
  Example g({.second_run = false});
  const Value stored = g.constant_of({3, 2}, {0, 255, 7, 130, 99, 100}, DType::UInt8);
  const Value scales = g.constant_of({3}, {0.5, 0.1, 2}), zeros = g.constant_of({3}, {3, 127.25, 200});
  const Value table = g.make<DequantizePerChannel>({stored, scales, zeros, 0, 0, 255, DType::UInt8});
  g.output(gather(g, table, 0, g.input_of({2, 2}, {2, 0, 1, 1}, DType::Int64)));
  g.lower({target_called("tflite")}).has<LookUpRows>(1).lacks<Requantize>();
}

}  // namespace
}  // namespace lowering
