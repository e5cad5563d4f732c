#include <lowering/convert/measure.hpp>
#include <passes/shared/options.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

TEST_CASE("the floor holds by default, also for the last float value before labels") {
  const bool gives_labels = GENERATE(false, true);
  Example g(unchecked);
  const Value scores = g.make<Linear>({slice(g, g.input({32, 9}), 1, 1, 8), g.weight({5, 8})});
  g.output(gives_labels ? g.make<ArgMax>({scores, 1}) : scores);
  Tensor samples = normal({8, 32, 9});
  for (Int i = 0; i < samples.count(); i += 9) samples.set_real(i, samples.real(i) * 2000);
  LoweringOptions options = int8_on({samples});
  CHECK(measure(g.graph(), lowered(g.graph(), options), options).sqnr_db.value() > 30);
  options.min_sqnr = std::nullopt;
  CHECK(measure(g.graph(), lowered(g.graph(), options), options).sqnr_db.value() < 5);
}

}  // namespace
}  // namespace lowering
