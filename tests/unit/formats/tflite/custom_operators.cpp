#include <flatbuffers/flexbuffers.h>

#include <lowering/backends/tflite.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

enum class Rounding : std::uint8_t { Down, Up };

struct BlendArgs {
  Value x;
  OptionalValue scale = {}, shift = {};
  Values others = {};
  float gain = 0.1F;
  Rounding rounding = Rounding::Up;
  std::optional<Int> limit = {};
  Shape sizes = {2, 3};
  std::string mode = "fast";
  Scalar fill = true;
  NoEffect device = {};
};

struct Blend {
  using Args = BlendArgs;
  static Types infer(const Args& args) { return {args.x.type(), {DType::Int32, {}}}; }
};

struct GateArgs {
  Values operands;
  Subgraph body;
  Int heads = 0;
};

struct Gate : Composite<GateArgs> {};

struct KernelsOfItsOwn : TfLite {
  using accepts = Set<Blend, Gate, Tanh>;
  using TfLite::encode;
  static void encode(Match<Blend> blend, Writer& w) { w.add_custom(blend.node(), "Blend"); }
  static void encode(Match<Gate> gate, Writer& w) { w.add_composite(gate.node(), "mylib.gate"); }
};

detail::tflite::Operator first_operator_of(const Graph& graph) {
  Blobs blobs;
  return build_root<KernelsOfItsOwn>({{"main", &graph}}, blobs).subgraphs[0].operators[0];
}

TEST_CASE("a custom operator keeps the place of an absent operand, and has its other fields as options") {
  Example g;
  const Value x = g.input({2}), y = g.input({2});
  g.outputs(g.make_all<Blend>({.x = x, .shift = y, .others = {y, x}}));
  const detail::tflite::Operator op = first_operator_of(g.graph());
  CHECK(op.inputs == List<std::int32_t>{0, -1, 1, 1, 0});
  CHECK(op.outputs.size() == 2);
  const Bytes options = op.custom_options.value().bytes;
  CHECK(flexbuffers::GetRoot(reinterpret_cast<const std::uint8_t*>(options.data()), options.size()).ToString() ==
        R"({ fill: true, gain: 0.10000000149, limit: null, mode: "fast", others: 2, rounding: 1, sizes: [ 2, 3 ] })");
}

TEST_CASE("a dynamic size cannot be an option") {
  Example g;
  const Value x = g.input({Size::symbol("n", 2, {1, 9})});
  g.output(g.make<Blend>({.x = x, .sizes = x.shape()}));
  CHECK_THROWS_WITH(first_operator_of(g.graph()), says("'sizes' is a dynamic size"));
}

TEST_CASE("a host's composite is written with its body and its attributes") {
  Example g;
  const Values operands{g.input({2})};
  const Subgraph body = body_for(operands);
  body->add_output(AnyBuilder(*body).make<Tanh>({body->inputs()[0]}));
  g.output(g.make<Gate>({operands, body, 4}));
  MemorySink file;
  serialize<KernelsOfItsOwn>(g.graph(), file);
  const std::string bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  CHECK_THAT(bytes, says("mylib.gate") && says("heads") && says("subgraph_1") && !says("operands"));
}

TEST_CASE("a float field is printed and read as text") {
  Example g;
  g.output(g.make<Blend>({.x = g.input({2}), .gain = 0.3F}));
  const Graph read = parse_graph<Blend>(to_text(g.graph()));
  CHECK(Match<Blend>(read.output_values()[0].node())->gain == 0.3F);
}

}  // namespace
}  // namespace lowering
