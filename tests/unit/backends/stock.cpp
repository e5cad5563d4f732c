// The stock pipeline, for a target that is only a table.
#include <lowering/backends/stock.hpp>
#include <lowering/pipeline/by_name.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct TableTarget {
  using accepts = Set<NhwcConv2d, NhwcMaxPool2d, Add, Clamp, Cat, Pad, Slice, Reshape, Permute>;
  using refuses = Set<TheRest>;
  using clamps_after = Set<NhwcConv2d>;
  static constexpr TargetLimits limits{.rank = 4, .stride = 2, .kernel = 5, .cat_parts = 3, .axis = 64};

  static std::string why_not(const Node& node) {
    return node.is<Pad>() && node.result().rank() == 1 ? "it pads a vector" : "";
  }
};

Graph lowered_for_table(const Example& g) {
  Graph graph = clone(g.graph());
  stock_lowering<TableTarget>()(graph);
  CHECK(difference(g.evaluate(graph), g.evaluate(), 1e-5).value_or("").empty());
  return graph;
}

TEST_CASE("The stock passes bring ranks, strides, kernels and joins within a target's limits") {
  const Graph graph = lowered_for_table(Example::of_text(R"(graph(%x: float32[1, 2, 13, 13], %v: float32[32]) {
    %small = Constant(data=float32[3, 2, 3, 3]{...})
    %large = Constant(data=float32[3, 2, 7, 7]{...})
    %strided = Conv2d(input=%x, weight=%small, stride=[3, 3])
    %wide = Conv2d(input=%x, weight=%large)
    %joined = Cat(tensors=[%x, %x, %x, %x, %x], dim=1)
    %deep = Reshape(self=%v, size=[2, 2, 2, 2, 2])
    %bias = Constant(data=float32[2]{1, 2})
    %sum = Add(self=%deep, other=%bias)
    %flat = Reshape(self=%sum, size=[32])
    return %strided, %wide, %joined, %flat
  })"));
  for (const Node* node : graph.nodes_of<Cat>()) CHECK(node->operand_count() <= 3);
  for (const Node* node : graph.nodes_of<NhwcConv2d>()) {
    CHECK(Match<NhwcConv2d>(*node)->stride[0] <= 2);
    CHECK(Match<NhwcConv2d>(*node)->window()[0].kernel <= 5);
  }
  for (const Node* node : graph.order()) CHECK(node->result().rank() <= 4);
}

TEST_CASE("What no pass can bring within a target's table is refused, all at once") {
  const Example g = Example::of_text(R"(graph(%x: float32[4], %long: float32[65]) {
    %a = Sin(self=%x)
    %b = Add(self=%long, other=%long)
    %c = Pad(self=%x, before=[1], after=[1])
    return %a, %b, %c
  })");
  CHECK_THROWS_WITH(lowered_for_table(g), says("no Sin") && says("axis above 64") && says("it pads a vector"));
}

TEST_CASE("An activation is fused only into the ops that the target clamps after") {
  const Graph graph = lowered_for_table(Example::of_text(R"(graph(%x: float32[1, 2, 4, 4]) {
    %w = Constant(data=float32[2, 2, 1, 1]{...})
    %conv = Conv2d(input=%x, weight=%w)
    %a = Clamp(self=%conv, bounds=0..inf)
    %sum = Add(self=%a, other=%x)
    %b = Clamp(self=%sum, bounds=0..6)
    return %b
  })"));
  CHECK(Match<NhwcConv2d>(*graph.nodes_of<NhwcConv2d>()[0])->bounds == Range{0, infinity});
  CHECK(graph.nodes_of<Clamp>().size() == 1);
}

TEST_CASE("Sorting a stock pipeline keeps it sound, and so does taking out an optimization") {
  using Sorted = detail::Verdict<SourceOps, TableTarget, decltype(ordered(stock_passes<TableTarget>()))>;
  CHECK((Sorted::is_sound && Sorted::is_advisable));
  using Fewer =
      detail::Verdict<SourceOps, TableTarget, decltype(without<FoldIntoWeights>(stock_passes<TableTarget>()))>;
  CHECK((Fewer::is_sound && Fewer::is_advisable));
}

TEST_CASE("Stock passes run by their names, alone or together") {
  const PassCatalogue catalogue(
      List<Lowering>{target_called("tflite").lowering({}), target_called("tosa").lowering({})});
  const Example g = Example::of_text("graph(%x: float32[2]) { %y = Gelu(self=%x) return %y }");
  Graph graph = clone(g.graph());
  catalogue.run({"DecomposeErf", "DecomposeGelu"}, graph);
  CHECK(graph.nodes_of<Erf>().size() == 1);
  graph = clone(g.graph());
  catalogue.run({"DecomposeErf+DecomposeGelu"}, graph);
  CHECK(graph.nodes_of<Erf>().empty());
  CHECK(difference(g.evaluate(graph), g.evaluate(), 1e-5).value_or("").empty());
  CHECK_THAT(catalogue.objection_to("DecomposeErf+Nothing"), says("no pass called 'Nothing'"));
  CHECK_THAT(catalogue.objection_to("Calibrate"), says("switched off"));
}

/// For a device whose additions are wrong if both operands are the same tensor.
struct DoubleByMul {
  using matches = Set<Add>;
  using emits = Set<Mul>;
  static constexpr Stage stage = Stage::Legalize;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(Match<Add> sum, Builder<emits> b) const {
    if (sum->self != sum->other) return decline();
    return mul(b, sum->self, 2);
  }
};

struct QuirkyTarget : TableTarget {
  using accepts = Set<TableTarget::accepts, Mul>;
  using quirks = Set<DoubleByMul>;
  using skips = Set<ChooseLayouts>;
};

struct NoteStrideLimit {
  using emits = Set<>;
  static constexpr Stage stage = Stage::Finish;

  Int limit = 0;

  static bool is_wanted(const Setup& setup) { return setup.options.checks; }
  void set_up(const Setup& setup) { limit = setup.target.limits.stride; }

  PassResult operator()(Graph& /*graph*/) const { return {false, {"strides go up to " + std::to_string(limit)}}; }
};

struct TalkativeTarget : TableTarget {
  using quirks = Set<NoteStrideLimit>;
};

TEST_CASE("A quirk reads its own options and limits") {
  const auto notes = [](const LoweringOptions& options) {
    Graph graph = parse_graph<AllOps>("graph(%x: float32[2]) { %y = Add(self=%x, other=%x) return %y }");
    return detail::join(stock_lowering<TalkativeTarget>(options)(graph).notes);
  };
  CHECK(notes({}) == "strides go up to 2");
  CHECK(notes({.checks = false}).empty());
}

TEST_CASE("A host's quirk joins its stage, and cannot be dropped if it is a safeguard") {
  const Example g = Example::of_text("graph(%x: float32[2]) { %y = Add(self=%x, other=%x) return %y }");
  Graph graph = clone(g.graph());
  stock_lowering<QuirkyTarget>()(graph);
  CHECK(g.evaluate(graph)[0].reals() == g.evaluate()[0].reals());
  CHECK(testing::count<Mul>(graph) == 1);
  CHECK_FALSE(stock_lowering<QuirkyTarget>().runs<ChooseLayouts>());
  using Dropped = decltype(without<DoubleByMul>(stock_passes<QuirkyTarget>()));
  CHECK(detail::Verdict<SourceOps, QuirkyTarget, Dropped>::error.fault == detail::Fault::SafeguardOutsideItsStage);
}

TEST_CASE("A lowering prints its stages, and marks the passes that are switched off") {
  const Target target = target_called("tflite");
  CHECK_THAT(to_string(target.lowering({})), says("== Stage Optimize\n") && says("\nQuantizeWeights (switched off)"));
  CHECK_THAT(to_string(target.lowering({.weights = DType::Int8})), says("\nQuantizeWeights\n    emits WidenWeights"));
}

}  // namespace
}  // namespace lowering
