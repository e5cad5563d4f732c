#include <passes/quantize/compact_tables.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("CompactTables keeps every value of a mask") {
  Example g(exactly);
  Reals mask;
  for (Int i = 0; i < Int{40} * 40; ++i) mask.push_back(i % 40 > i / 40 ? -infinity : 0.1);
  g.output(gather(g, g.constant_of({40, 40}, mask), 0, g.input({3}, DType::Int32)));
  g.run(CompactTables{}).changes();
}

}  // namespace
}  // namespace lowering
