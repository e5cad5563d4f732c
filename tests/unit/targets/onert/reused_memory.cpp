#include <lowering/targets/onert/reused_memory.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("CopyReadOutputs copies an output that another op reads") {
  Example g;
  const Value y = g.make<Sin>({g.input({2})});
  g.output(g.make<Cos>({y}));
  g.run(CopyReadOutputs{}).changes_nothing();
  g.output(y);
  g.run(CopyReadOutputs{}).has<Identity>(1);
}

}  // namespace
}  // namespace lowering
