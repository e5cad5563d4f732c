// error: MissingSafeguard<PutBack<SeparateOutputs>, IntoTheStage<Stage::Finish>>
#include <lowering/backends/tosa.hpp>

namespace dropped_safeguard {
using namespace lowering;

Lowering with_a_pass_less() {
#ifdef MISTAKE
  return lower<SourceOps, Tosa>(without<SeparateOutputs>(stock_passes<Tosa>()));
#else
  return lower<SourceOps, Tosa>(without<SimplifyCats>(stock_passes<Tosa>()));
#endif
}

}  // namespace dropped_safeguard
