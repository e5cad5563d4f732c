#include <lowering/targets/ethos_u/flips.hpp>
#include <lowering/targets/ethos_u/known_gathers.hpp>
#include <lowering/targets/ethos_u/means.hpp>
#include <lowering/targets/ethos_u/target.hpp>
#include <lowering/targets/exynos/cumulative_sums.hpp>
#include <lowering/targets/qualcomm/integer_pads.hpp>
#include <passes/legalize/move_arg_max_last.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("ops move to the axes that an NPU has them on") {
  Example g;
  const Value x = g.input({2, 3, 4, 5});
  g.outputs({g.make<Flip>({x, 3}), g.make<ArgMax>({x, 1}), g.make<CumSum>({x, 2}), reduce<MeanDim>(g, x, {1, 3}, false),
             gather(g, x, 2, Ints{1, 2, 3, 0, 0}), pad_axis(g, cast(g, x, DType::Int32), 1, 2, 1, 7)});
  g.run(FlipAsAnImage{}).lacks<FlipOutsideAnImage>();
  g.run(FlipByGather{}).lacks<Flip>();
  g.run(MoveArgMaxLast{}).lacks<InnerArgMax>();
  g.run(MeanAsAnImage{}).lacks<MeanBeyondVela>();
  g.run(GatherBySlices{}).lacks<Gather>().has<Slice>(3);
  g.lower({target_called("exynos")}).lacks<InnerCumSum>();
  g.lower({target_called("qualcomm")}).lacks<IntegerPad>();
}

TEST_CASE("Ethos-U55 takes a stride of 4 as a stride of 2 and a slice") {
  const Tensor x = Random(6).tensor(DType::Float32, {1, 2, 32});
  Example g(within_steps);
  g.output(g.make<MaxPool1d>({input_like(g, x), {8}, {4}}));
  g.lower({target_called("ethos-u55")}, calibrating({x}))
      .has_at_least<Slice>(1)
      .computes_in<NhwcMaxPool2d>(DType::Int8);
  g.lower({target_called("ethos-u85")}, calibrating({x})).lacks<Slice>();
}

}  // namespace
}  // namespace lowering
