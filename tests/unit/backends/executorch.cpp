// The files themselves run on ExecuTorch in tests/conformance.
#include <lowering/backends/executorch.hpp>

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

TEST_CASE("ComputeInFloat keeps the rounding of what the delegate lacks") {
  Example g;
  const SharedQuantization q = share({DType::Int8, {0.25}, {3}});
  const Value x = requantize(g, g.input_of({3}, {1, -2, 0.75}), q);
  g.output(requantize(g, g.make<Mul>({g.make<Add>({x, x}, q), x}, q), nullptr));
  const testing::Outcome outcome = g.run(ComputeInFloat::unless_taken_by<AddingDevice>());
  CHECK(outcome.graph().nodes_of<Add>()[0]->result().type().quantization != nullptr);
  CHECK(outcome.graph().nodes_of<Mul>()[0]->result().type().quantization == nullptr);
  CHECK(g.evaluate(outcome.graph())[0].reals() == Reals{2, 8, 1});
}

TEST_CASE("A weight's key changes with its bytes and its use, and with nothing else") {
  const auto key_of = [](double element, std::uint64_t use) {
    Blobs blobs;
    return executorch::Segments(blobs).key_of(Tensor(DType::Float32, {2}, {1, element}), use);
  };
  CHECK(key_of(2, 0) == key_of(2, 0));
  CHECK(key_of(2, 0) != key_of(3, 0));
  CHECK(key_of(2, 0) != key_of(2, 1));
}

TEST_CASE("int4 is stored with 8 added, the even columns in the low halves") {
  const LazyTensor matrix(Tensor(DType::Int4, {2, 2}, {-8, 7, 0, -1}));
  CHECK(detail::unsigned_nibbles(matrix).load().reals() == Reals{0xf0, 0x78});
}

}  // namespace
}  // namespace lowering
