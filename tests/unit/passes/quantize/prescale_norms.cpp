#include <passes/quantize/calibrate.hpp>
#include <passes/quantize/prescale_norms.hpp>
#include <passes/shared/options.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("a norm over rows of very different sizes is prescaled, and computes in int16") {
  Example g(same_floats);
  g.output(layer_in(g, "", rms_normed(g, g.input({16, 64})), 8));
  const auto spiked = [](Int i, double x) { return i % 1024 == 5 ? 150 : x; };
  const Samples samples = drawn({16, 64}, spiked), unseen = drawn({16, 64}, spiked, 2);
  g.run(PrescaleNorms{samples}).changes();
  g.run(PrescaleNorms{drawn({16, 64}, &as_drawn)}).changes_nothing();
  const Calibrate narrow{samples, DType::Int8, true}, mixed{samples, DType::Int8, true, {}, litert_kernels()};
  CHECK(sqnr_after(g, unseen, PrescaleNorms{samples}, mixed, assigned()) > 30);
  CHECK(sqnr_after(g, unseen, narrow, assigned()) < 10);

  const Example loose(clone(g.graph()), {.values = false, .second_run = false});
  const LoweringOptions options{.activations = DType::Int8, .samples = samples, .require_integer = true};
  loose.lower({target_called("tflite")}, options).computes_in<Rsqrt>(DType::Int16).computes_in<Linear>(DType::Int8);
  Graph for_npu = clone(g.graph());
  target_called("ethos-u85").lowering(options)(for_npu);
  CHECK(for_npu.inputs()[0].type().storage() == DType::Int8);
  CHECK(for_npu.output_values()[0].type().storage() == DType::Int8);
}

}  // namespace
}  // namespace lowering
