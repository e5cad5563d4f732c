#include <lowering/targets/litert/late_sized_outputs.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("CopyLateSizedOutputs copies the fixed output of a branch that has a dynamic size") {
  const auto summing = [](const std::string& length) {
    const std::string branch = "graph(%t: float32[" + length + "]) { %s = Sum(self=%t, dim=[0]) return %s }";
    return Example::of_text("symbol n = 4 in 2..9 graph(%p: bool[], %x: float32[" + length +
                            "]) { %y = Cond(pred=%p, true_graph=" + branch + ", false_graph=" + branch +
                            ", operands=[%x]) return %y }");
  };
  summing("4").run(CopyLateSizedOutputs{}).changes_nothing();
  summing("n").run(CopyLateSizedOutputs{}).has<Identity>(1);
}

}  // namespace
}  // namespace lowering
