// The host's walk of docs/getting-started.md.
#include <lowering/all.hpp>
#include <lowering/testing.hpp>

#include "catch.hpp"

namespace {

using namespace lowering;

/// x * x + x  becomes  x * (x + 1), for a device on which adding a number is free.
struct FactorOutX {
  using matches = Set<Add>;
  using emits = Set<Add, Mul>;

  Rewrite operator()(Match<Add> sum, Builder<emits> b) const {
    const auto square = made_only_for<Mul>(sum->self);
    if (!square || (*square)->self != sum->other || (*square)->other != sum->other) return decline();
    const Formula x = sum->other;
    return b(x * (x + 1));
  }
};

TEST_CASE("FactorOutX keeps the values, and multiplies last") {
  testing::Example g;
  const Value x = g.input({2, 3});
  g.output(add(g, mul(g, x, x), x));
  g.run(FactorOutX{}).changes().never_feeds<Mul, Add>();
}

Lowering with_my_pass(const LoweringOptions& options) {
  return lower<SourceOps, TfLite>(insert_after<DecomposeAddTensor>(stock_passes<TfLite>(options), FactorOutX{}));
}

TEST_CASE("a target with FactorOutX converts an archive") {
  const Target target = make_target<TfLite>("mine", ".tflite", &with_my_pass);
  MemorySink file;
  const Report report = convert({LOWERING_SAMPLES "/cnn.pt2"}, file, target, aten_registry());
  CHECK(report.bytes == file.bytes().length());
  CHECK(with_my_pass({}).runs<FactorOutX>());
}

}  // namespace
