#include <lowering/targets/onert/empty_slices.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("PadBeforeSlices keeps the scale of a quantized slice, and a target refuses one that has lost it") {
  const std::string head = "symbol n = 4 in 2..9 graph(%x: float32[n]{int8 scale 0.5 zero 1}) { %y";
  const std::string tail = " = Slice(self=%x, starts=[2], sizes=[n-2], steps=[1]) return %y }";
  Example::of_text(head + ": float32[n-2]{int8 scale 0.5 zero 1}" + tail)
      .run(PadBeforeSlices{})
      .changes()
      .computes_in<Slice>(DType::Int8);
  const Graph scaleless = parse_graph<AllOps>(head + tail);
  MemorySink sink;
  CHECK_THROWS_WITH(target_called("tflite").write({{"main", &scaleless}}, sink, {}), says("lost the scale"));
}

}  // namespace
}  // namespace lowering
