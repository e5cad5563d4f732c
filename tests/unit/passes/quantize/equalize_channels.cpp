#include <passes/quantize/calibrate.hpp>
#include <passes/quantize/equalize_channels.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("EqualizeChannels moves an outlying channel from one layer into the next") {
  Example g(same_floats);
  const Value x = g.input({128, 8});
  Tensor first = Random(2).tensor(DType::Float32, {16, 8}), second = Random(3).tensor(DType::Float32, {8, 16});
  for (Int i = 0; i < 8; ++i) {
    first.set_real(i, first.real(i) * 50);
    second.set_real(i * 16, second.real(i * 16) / 50);
  }
  const Range bounds = GENERATE(Range{0, infinity}, Range{0, 60});
  g.output(g.make<Linear>({g.make<Linear>({x, g.constant(first), g.weight({16}), bounds}), g.constant(second)}));
  const Samples samples = drawn({128, 8}, &as_drawn), unseen = drawn({128, 8}, &as_drawn, 2);
  if (bounds.high != infinity) {  // a factor would move the bound
    g.run(EqualizeChannels{samples}).changes_nothing();
    return;
  }
  g.run(EqualizeChannels{samples}).changes().lacks<Mul>();
  CHECK(sqnr_after(g, unseen, EqualizeChannels{samples}, Calibrate{samples}, assigned()) >
        sqnr_after(g, unseen, Calibrate{samples}, assigned()) + 8);
}

TEST_CASE("EqualizeChannels moves outliers into a norm, or into a Mul if something else reads the norm") {
  const bool is_shared = GENERATE(false, true);
  Example g(same_floats);
  const Reals gains = Reals::filled(32, 1).with(3, 60);
  const Value normed = add(g, mul(g, rms_normed(g, g.input({128, 32})), g.constant_of({32}, gains)), g.weight({32}));
  Tensor weight = Random(2).tensor(DType::Float32, {8, 32});
  for (Int row = 0; row < 8; ++row) weight.set_real(row * 32 + 3, 0.01);
  g.output(g.make<Linear>({normed, g.constant(weight)}));
  if (is_shared) g.output(normed);
  const Samples samples = drawn({128, 32}, &as_drawn), unseen = drawn({128, 32}, &as_drawn, 2);
  const EqualizeChannels equalize{samples, DType::Int8, true};
  g.run(equalize).changes().has<Mul>(is_shared ? 4 : 3);
  const Calibrate calibrate{.samples = samples, .kernels = litert_kernels()};
  CHECK(sqnr_after(g, unseen, equalize, calibrate, assigned()) > sqnr_after(g, unseen, calibrate, assigned()) + 8);
}

}  // namespace
}  // namespace lowering
