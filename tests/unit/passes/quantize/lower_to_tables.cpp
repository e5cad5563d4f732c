#include <passes/quantize/lower_to_tables.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("LowerToTables looks a quantized function up") {
  const Example g = Example::of_text(R"(graph(%x: float32[64]{int8 scale 0.03 zero -5}) {
    %y: float32[64]{int8 scale 0.008 zero 2} = Tanh(self=%x)
    return %y
  })",
                                     exactly);
  g.run(LowerToTables{}).lacks<Tanh, Requantize>().has<Table>(1);
}

}  // namespace
}  // namespace lowering
