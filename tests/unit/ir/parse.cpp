// Graphs as text, both ways.
#include "../backends/risky_graph.hpp"

namespace lowering {
namespace {

Graph parsed(std::string_view text) { return parse_graph<AllOps>(text); }

void check_round_trip(const Graph& graph, const Tensors& inputs) {
  const std::string text = to_text(graph);
  const Graph copy = parsed(text);
  CHECK(to_text(copy) == text);
  CHECK(difference(interpret(copy, inputs), interpret(graph, inputs), 0).value_or("").empty());
}

TEST_CASE("A printed graph parses to one with the same text and values", "[random]") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const Graph plain = testing::random_graph(seed);
    check_round_trip(plain, random_inputs(plain));
    for (const Risk risk : {Risk::Sizes, Risk::Control, Risk::Half, Risk::Quantized}) {
      Graph graph = risky_graph(risk, seed);
      const Tensors inputs = later_inputs(graph, seed);
      check_round_trip(graph, inputs);
      target_called("tflite").lowering({})(graph);
      check_round_trip(graph, inputs);
    }
  }
}

// Users store such texts. This one must parse, to these values, in every release.
constexpr std::string_view version_1 = R"(lowering 1
symbol n = 2 in 1..9
graph(%x: float32[n, 2], %1 "a \"flag\"": bool[], %total: float32[2]) {
  %3: float32[2]{int8 scale 0.5 zero 1} = Constant(data=int8[2]{3, -3})
  %4: float32[n, 2] = Mul(self=%x, other=%3)
  %5: float32[n, 2] = Cond(pred=%1, true_graph=graph(%a: float32[n, 2]) {
    %1: float32[n, 2] = Clamp(self=%a, bounds=0..inf)
    return y=%1
  }, false_graph=graph(%a: float32[n, 2]) {
    return y=%a
  }, operands=[%4])
  %6: float32[2] = Sum(self=%5, dim=[0], keepdim=false)
  %7: float32[2] = Add(self=%6, other=%total)
  return rows=%5, total=%7
}
state 2 -> 1 = float32[2]{all 0.5}
assumes "n < 10"
note "a remark"
)";

TEST_CASE("Version 1 of the format is read whole") {
  const Graph graph = parsed(version_1);
  const Tensors results = interpret(graph, {Tensor(DType::Float32, {3, 2}, {1, 2, 3, -4, -5, 6}),
                                            Tensor(DType::Bool, {}, {1}), Tensor(DType::Float32, {2}, {10, 20})});
  CHECK(results[0].reals() == Reals{1, 0, 3, 8, 0, 0});
  CHECK(results[1].reals() == Reals{14, 28});
  CHECK(graph.input_name(1) == "a \"flag\"");
  CHECK(graph.states()[0].initial.load().reals() == Reals{0.5, 0.5});
  CHECK(graph.provenance().guards == List<std::string>{"n < 10"});
  CHECK(graph.provenance().notes == List<std::string>{"a remark"});
}

TEST_CASE("Any name and any number survive being printed") {
  for (const std::string name :
       {"", "0", "%x", "return", "two\nlines", "a\\\"b", "# no comment", "\xff\x01", "größe"}) {
    Graph graph;
    const AnyBuilder b(graph);
    const Tensor numbers(DType::Float32, {6}, {-0.0, infinity, -infinity, 1e-45, 0.1, 3.4e38});
    graph.add_output(add(b, b.input(name, {6}), b.constant(numbers)), name);
    graph.add_output(b.constant(Tensor::of_integers({std::numeric_limits<Int>::min(), (Int{1} << 53) + 1})), "wide");
    const Graph copy = parsed(to_text(graph));
    CHECK(copy.input_name(0) == name);
    CHECK(copy.outputs()[0].name == graph.outputs()[0].name);
    CHECK(constant_data(copy.output_values()[1])->load().integer(1) == (Int{1} << 53) + 1);
    check_round_trip(graph, random_inputs(graph));
  }
}

TEST_CASE("A mistake in a text is named, with its line") {
  const auto with_node = [](const std::string& node) {
    return parsed("graph(%x: float32[2]) {\n" + node + "\nreturn %y }");
  };
  CHECK_THROWS_WITH(with_node("%y = Sine(self=%x)"), says("line 2: there is no op called Sine"));
  CHECK_THROWS_WITH(with_node("%y = Sin(input=%x)"), says("no argument 'input'; it has self"));
  CHECK_THROWS_WITH(with_node("%y = Sin(self=%x, self=%x)"), says("given twice"));
  CHECK_THROWS_WITH(with_node("%y = Sin(self=%z)"), says("%z is not defined"));
  CHECK_THROWS_WITH(with_node("%y = Sin()"), says("line 2") && says("self"));
  CHECK_THROWS_WITH(with_node("%x = Sin(self=%x)"), says("%x is defined twice"));
  CHECK_THROWS_WITH(with_node("%y: float32[3] = Sin(self=%x)"), says("gives float32[2], not float32[3]"));
  CHECK_THROWS_WITH(with_node("%y = Reshape(self=%x, size=[n])"), says("put 'symbol n = 4' before the graph"));
  CHECK_THROWS_WITH(with_node("%y = Constant(data=int8[1]{200})"), says("200 does not fit in int8"));
  CHECK_THROWS_WITH(with_node("%y = Constant(data=int8[3]{1, 2})"), says("has 2 elements, but needs 3"));
  CHECK_THROWS_WITH(with_node("%y = Constant(data=int8[30]{...})"), says("left out"));
  CHECK_THROWS_WITH(parsed("lowering 2 graph() { return }"), says("version 2"));
}

TEST_CASE("A text that is cut short, or lacks any one letter, gives a graph or an error with a line") {
  for (std::size_t position = 0; position < version_1.size(); ++position) {
    for (const std::size_t length : {std::size_t{1}, version_1.size()}) {
      try {
        verify(parsed(std::string(version_1).erase(position, length)));
      } catch (const Error& error) {
        CHECK_THAT(error.what(), says("line "));
      }
    }
  }
}

TEST_CASE("The kit takes a graph as text, and compares with one") {
  const Example g = Example::of_text(R"(graph(%x: float32[2, 3]) {
    %flat = Reshape(self=%x, size=[6])
    %tall = Reshape(self=%flat, size=[3, 2])
    return y=%tall
  })");
  const testing::Outcome outcome = g.lower({target_called("tflite")});
  outcome.is_graph("graph(%x: float32[2, 3]) { %y = Reshape(self=%x, size=[3, 2]) return y=%y }");
  CHECK_THROWS_WITH(outcome.is_graph("graph(%x: float32[2, 3]) { return y=%x }"), says("it should be"));
}

}  // namespace
}  // namespace lowering
