#include <lowering/targets/xnnpack/spaced_rows.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Every second row is a slice without steps") {
  Example g;
  g.output(g.make<Slice>({g.input({6, 4, 3}), {1, 0, 0}, {3, 2, 3}, {2, 2, 1}}));
  g.run(DecomposeSliceOfSpacedRows{}).changes().lacks<Pad>();
}

}  // namespace
}  // namespace lowering
