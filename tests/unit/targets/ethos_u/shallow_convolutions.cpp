#include <lowering/targets/ethos_u/shallow_convolutions.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a stride over few channels folds into them") {
  const Int kernel = GENERATE(4, 5, 7), padding = GENERATE(0, 1, 3), stride = GENERATE(2, 4);
  Example g;
  g.output(g.make<NhwcConv2d>(
      {g.input({2, 5, 12, 2}), g.weight({3, 2, kernel, 2}), g.weight({3}), {2, stride}, {1, 0, padding, padding}}));
  const testing::Outcome folded = g.run(FoldStrideIntoChannels{});
  if (stride == 2) folded.lacks<ShallowStridedConvolution>();
}

}  // namespace
}  // namespace lowering
