#include <passes/fuse/fold_pad_into_convolution.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldPadIntoConvolution takes only zeros around the image") {
  const auto convolved = [](const Ints& before, double value) {
    Example g;
    const Value x = pad(g, g.input({1, 4, 4, 2}), before, {0, 0, 2, 0}, value);
    g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, x.size(3).fixed()}), {}, {2, 1}, {0, 1, 1, 0}}));
    return g.run(FoldPadIntoConvolution{});
  };
  convolved({0, 1, 0, 0}, 0).lacks<Pad>();
  convolved({0, 1, 0, 0}, 1).changes_nothing();
  convolved({0, 1, 0, 1}, 0).changes_nothing();
}

}  // namespace
}  // namespace lowering
