#include <lowering/calibration/error_feedback.hpp>
#include <passes/quantize/quantize_weights.hpp>
#include <passes/quantize/round_weights.hpp>

#include "../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("error feedback gains where inputs go together, in every scheme") {
  Example g;
  const Value mixed = g.make<MatMul>({g.input({64, 4}), g.weight({4, 64})});
  g.output(g.make<Linear>({mixed, g.weight({32, 64})}));
  const Samples samples = drawn({64, 4}, &as_drawn), unseen = drawn({64, 4}, &as_drawn, 2);
  const double nearest = sqnr_after(g, unseen, QuantizeWeights{});
  CHECK(sqnr_after(g, unseen, RoundWeights{samples}) > nearest + 5);
  CHECK(sqnr_after(g, unseen, QuantizeWeights{{DType::Int8, samples}}) > nearest + 5);
  CHECK(sqnr_after(g, unseen, QuantizeWeights{{DType::Int4, samples}}) >
        sqnr_after(g, unseen, QuantizeWeights{{DType::Int4}}) + 5);
  CHECK(sqnr_after(g, unseen, QuantizeDynamically{{DType::Int4, samples}}) >
        sqnr_after(g, unseen, QuantizeDynamically{{DType::Int4}}) + 5);
}

}  // namespace
}  // namespace lowering
