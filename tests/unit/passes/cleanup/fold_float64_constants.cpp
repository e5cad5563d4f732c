#include <passes/cleanup/fold_float64_constants.hpp>
#include <passes/legalize/replace_dtypes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldFloat64Constants folds what feeds float64, and nothing else") {
  Example g;
  const Value late = cast(g, add(g, g.integers({1, 2}), 1 << 30), DType::Float64);
  g.output(mul(g, g.input({2}), cast(g, sub(g, late, 0x1p30), DType::Float32)));
  g.output(g.make<Exp>({g.weight({2})}));
  g.run(FoldFloat64Constants{} | ReplaceDTypes{{{DType::Float64, DType::Float32}}}).lacks<Add, Sub, Cast>().has<Exp>(1);
}

}  // namespace
}  // namespace lowering
