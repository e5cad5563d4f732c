#include <lowering/plan/delegate.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct AddingDevice {
  static constexpr const char* name = "the adder";
  using accepts = Set<Add, Reshape, Requantize>;
  static std::string why_not(const Node& /*node*/) { return {}; }
};

TEST_CASE("Delegate leaves the views of the outside there, and sums up its notes") {
  const Example g = Example::of_text(R"(graph(%x: float32[6]) {
    %a = Sin(self=%x)
    %b = Sin(self=%a)
    %outer = Reshape(self=%b, size=[2, 3])
    %sum = Add(self=%outer, other=%outer)
    %inner = Reshape(self=%sum, size=[3, 2])
    return y=%inner
  })");
  const testing::Outcome outcome = g.run(Delegate<AddingDevice>{});
  outcome.has<Region>(1).notes("outside the adder: 2 of Sin, since it has no Sin");
  CHECK(outcome.graph().nodes_of<Region>()[0]->operand(0).shape() == Shape{2, 3});
  CHECK(outcome.graph().output_values()[0].node().is<Region>());
}

}  // namespace
}  // namespace lowering
