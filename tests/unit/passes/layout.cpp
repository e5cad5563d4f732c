// Channels-last legalization, the choice of layouts, and the solvers behind it.
#include <passes/cleanup/simplify_movement.hpp>
#include <passes/layout/choose_layouts.hpp>
#include <passes/layout/fold_shuffles.hpp>
#include <passes/layout/legalize_pre_defined_layout_operators.hpp>
#include <passes/layout/stack_outermost.hpp>
#include <passes/layout/use_channels_last_ends.hpp>
#include <passes/legalize/legalize_shapes.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("LegalizePreDefinedLayoutOperators takes convolutions of any groups, batched or not") {
  for (const Int groups : {1, 2, 4}) {
    Example g;
    g.output(g.make<Conv2d>(
        {g.input({2, 4, 6, 7}), g.weight({8, 4 / groups, 3, 2}), g.weight({8}), {2, 1}, {1, 2}, {1, 2}, groups}));
    g.output(
        g.make<Conv2d>({.input = g.input({4, 4, 4}), .weight = g.weight({4, 4 / groups, 4, 4}), .groups = groups}));
    g.run(LegalizePreDefinedLayoutOperators{})
        .has<NhwcDepthwiseConv2d>(groups == 4 ? 2 : 0)
        .never_feeds<Constant, Permute>();
  }
}

/// Of an image with channels last.
Value shuffled(Example& g, Value x, Int groups) {
  const Shape parts = x.shape().with(3, groups) + Shape{floor_div(x.size(3), groups)};
  return reshape(g, transpose(g, reshape(g, x, parts)), x.shape());
}

TEST_CASE("FoldShuffles moves a chain of shuffles into the weights") {
  for (const Int groups : {2, 3}) {
    Example g;
    Value x = cat(g, {g.input({2, 3, 4, 9}), g.input({2, 3, 4, 9})}, 3);
    for (Int block = 0; block < 3; ++block) {
      x = shuffled(g, x, groups);
      const Value branch = g.make<NhwcConv2d>({slice(g, x, 3, 9, 9), g.weight({9, 1, 1, 9}), g.weight({9})});
      x = cat(g, {slice(g, x, 3, 0, 9), branch}, 3);
    }
    const Value spatial = g.make<NhwcDepthwiseConv2d>({shuffled(g, x, 2), g.weight({1, 2, 2, 18}), g.weight({18})});
    g.output(g.make<NhwcConv2d>({spatial, g.weight({5, 2, 1, 18})}));
    const testing::Outcome outcome = g.run(FoldShuffles{}).changes();
    if (groups == 2) outcome.lacks<Permute>().lacks<Reshape>();
  }
}

TEST_CASE("FoldShuffles leaves a shuffle that something else reads, and a transpose of pixels") {
  Example g;
  const Value x = g.input({1, 4, 4, 4}), kept = shuffled(g, x, 2);
  g.outputs({kept, g.make<NhwcConv2d>({kept, g.weight({3, 1, 1, 4})})});
  const Value pixels = reshape(g, transpose(g, reshape(g, x, {1, 4, 2, 2, 4}), 2, 3), x.shape());
  g.output(g.make<NhwcConv2d>({pixels, g.weight({3, 1, 1, 4})}));
  g.output(g.make<NhwcConv2d>({shuffled(g, g.input({1, 2, 2, 6}), 2), g.weight({4, 1, 1, 3})}));
  g.run(FoldShuffles{}).changes_nothing();
}

TEST_CASE("Every second row is a slice without steps") {
  Example g;
  g.output(g.make<Slice>({g.input({6, 4, 3}), {1, 0, 0}, {3, 2, 3}, {2, 2, 1}}));
  g.run(DecomposeSliceOfSpacedRows{}).changes().lacks<Pad>();
}

TEST_CASE("Seven parts are joined five at a time") {
  Example g;
  Values parts;
  for (const Int width : iota(1, 8)) parts.push_back(g.input({2, width}));
  g.output(cat(g, parts, 1));
  g.run(SplitCatIntoFives{}).has<Cat>(3);
}

TEST_CASE("StackOutermost joins the parts of a channel shuffle end to end") {
  for (const Int batch : {1, 3}) {
    Example g;
    const Values parts{g.input({batch, 3, 3, 3}), g.input({batch, 3, 3, 3}), g.input({batch, 3, 3, 3})};
    g.output(transpose(g, reshape(g, cat(g, parts, 3), {batch, 3, 3, 3, 3})));
    CHECK(g.run(StackOutermost{}).has<Permute>(1).only<Cat>()->dim == (batch == 1 ? 1 : 0));
  }
}

TEST_CASE("StackOutermost leaves parts that are not what the transpose interleaves") {
  Example g;
  const Value two = g.input({4, 2}), four = g.input({4, 4}), six = g.input({4, 6});
  g.output(transpose(g, reshape(g, cat(g, {two, six}, 1), {4, 2, 4})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {4, 4, 2})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {2, 2, 8})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {4, 2, 4}), 0, 1));
  g.run(StackOutermost{}).changes_nothing();
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes padding by name, and a weight that is shared or an input") {
  Example g;
  const Value x = g.input({1, 2, 6, 6}), shared = g.weight({2, 2, 2, 4});
  g.output(g.make<Conv2dPadding>({x, shared, {}, {1}, "same", {3, 1}}));
  g.output(g.make<Conv2dPadding>({x, shared, {}, {2}, "valid"}));
  g.outputs({g.make<Sum>({shared, {1}}), g.make<Conv2d>({x, g.input({2, 2, 2, 2})})});
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcConv2d>(3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators permutes weights behind a dequantize, whose axis follows") {
  Example g;
  const Value x = g.input({1, 3, 5, 5});
  const Value by_tensor =
      g.make<DequantizePerTensor>({g.weight({3, 3, 3, 3}, DType::Int8), 0.5, 1, -128, 127, DType::Int8});
  const Value by_channel =
      g.make<DequantizePerChannel>({g.weight({3, 1, 3, 3}, DType::Int8), g.constant_of({3}, {0.5, 1, 2}),
                                    g.integers({0, 1, 2}), 0, -128, 127, DType::Int8});
  g.outputs({g.make<Conv2d>({x, by_tensor}), g.make<Conv2d>({.input = x, .weight = by_channel, .groups = 3})});
  const testing::Outcome outcome = g.run(LegalizePreDefinedLayoutOperators{});
  outcome.never_feeds<DequantizePerTensor, Permute>().never_feeds<DequantizePerChannel, Permute>();
  CHECK(outcome.only<DequantizePerChannel>()->axis == 3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators honours every argument of an average pool") {
  Example g;
  for (const Value x : {g.input({1, 2, 6, 7}), g.input({2, 5, 4})}) {
    for (const bool ceil_mode : {false, true}) {
      for (const Int padding : {0, 1}) {
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, true}));
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, false}));
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, false, 5}));
      }
    }
  }
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcAvgPool2d>(24);
  g.lower(float_targets());
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes max pools, with their indices") {
  Example g;
  g.output(g.make<MaxPool2d>({g.input({2, 6, 6}), {3}, {2}, {1}, {1}, true}));
  g.output(g.make<MaxPool2d>({g.input({1, 2, 4, 4}, DType::UInt8), {2}}));
  g.outputs(g.make_all<MaxPool2dWithIndices>({g.input({1, 2, 5, 6}), {2, 3}, {2}, {1}}));
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcMaxPool2d>(3).returns(DType::UInt8, 1).returns(DType::Int64, 3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes instance norms, with or without parameters") {
  Example g;
  g.output(g.make<InstanceNorm>({g.input({2, 3, 3, 3}), g.weight({3}), g.weight({3}), 0.1}));
  g.outputs(
      {g.make<InstanceNorm>({g.input({2, 3, 5})}), g.make<InstanceNorm>({g.input({1, 2, 2, 3, 2}), g.weight({2})})});
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcInstanceNorm>(3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators leaves channels-last ops, and refuses dilation") {
  Example g;
  const Value x = g.input({1, 5, 5, 5});
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {1, 1}}));
  g.run(LegalizePreDefinedLayoutOperators{}).changes_nothing();
  g.output(g.make<MaxPool2d>({x, {2}, {1}, {0}, {2}}));
  g.is_refused_by(LegalizePreDefinedLayoutOperators{}, "run DecomposeMaxPool2d first");
}

TEST_CASE("ChooseLayouts leaves transposes only at the ends of a network") {
  Example g;
  const auto convolved = [&](Value x) {
    return g.make<Conv2d>({x, g.weight({3, x.size(1).fixed(), 3, 3}), {}, {1}, {1}});
  };
  const Value stem = convolved(g.input({1, 3, 3, 3}));
  const Value gated = mul(g, g.make<Tanh>({convolved(stem)}), reduce<MeanDim>(g, stem, {2, 3}));
  g.output(convolved(pad_axis(g, cat(g, {add(g, gated, stem), slice(g, stem, 1, 1, 2)}, 1), 3, 1, 0)));
  g.run(LegalizePreDefinedLayoutOperators{} | SimplifyMovement{} | ChooseLayouts{} | SimplifyMovement{})
      .has<Permute>(2);
  g.lower(float_targets()).has<Permute>(2);
}

TEST_CASE("ChooseLayouts transposes the smaller tensor, and leaves a graph where that is so") {
  Example early, late;
  early.output(reduce<Sum>(early, transpose(early, early.input({8, 8, 8})), {0}));
  late.output(transpose(late, reduce<Sum>(late, late.input({8, 8, 8}), {0})));
  early.run(ChooseLayouts{} | SimplifyMovement{}).never_feeds<Permute, Sum>();
  late.run(ChooseLayouts{}).changes_nothing();
}

TEST_CASE("UseChannelsLastEnds permutes the ends that it is told to") {
  Example g;
  g.output(g.make<Conv2d>({g.input({1, 2, 4, 5}), g.weight({3, 2, 2, 2})}));
  g.run(UseChannelsLastEnds{}).changes_nothing();
  g.is_refused_by(UseChannelsLastEnds{{"y"}}, "no input or output 'y'");

  Graph graph = clone(g.graph());
  run(UseChannelsLastEnds{{"all"}}, graph);
  const Tensor x = Random(0).tensor(DType::Float32, {1, 2, 4, 5});
  CHECK(interpret(graph, {x.permuted({0, 2, 3, 1})})[0] == interpret(g.graph(), {x})[0].permuted({0, 2, 3, 1}));
  Example(std::move(graph)).lower(float_targets()).lacks<Permute>();
}

TEST_CASE("MinCut agrees with brute force") {
  Random random(0);
  for (Int round = 0; round < 300; ++round) {
    const Int vertices = random.between(2, 8);
    detail::MinCut cut;
    for (Int vertex = 2; vertex < vertices; ++vertex) cut.add_vertex();
    List<Ints> edges;  // from, to, capacity
    for (Int left = random.between(0, 20); left > 0; --left) {
      edges.push_back({random.between(0, vertices - 1), random.between(0, vertices - 1), random.between(0, 9)});
      cut.add_edge(edges.back()[0], edges.back()[1], edges.back()[2]);
    }
    const auto cost_of = [&](Int sink_side) {
      Int cost = 0;
      for (const Ints& edge : edges) cost += (sink_side >> edge[0] & 1) < (sink_side >> edge[1] & 1) ? edge[2] : 0;
      return cost;
    };
    Int best = detail::MinCut::unbounded;
    for (Int others = 0; others < Int{1} << (vertices - 2); ++others) best = std::min(best, cost_of(others * 4 + 2));

    CAPTURE(round);
    REQUIRE(cut.solve() == best);
    Int chosen = 0;
    for (const Int vertex : iota(vertices)) chosen |= Int{cut.on_sink_side(vertex)} << vertex;
    REQUIRE(cost_of(chosen) == best);
  }
}

/// Free sites that start in the usual order, then a few fixed ones in any.
struct LayoutPuzzle {
  static constexpr Int tensor_count = 6, free_count = 6;
  detail::LayoutSites sites;

  LayoutPuzzle(Random& random, Int rank) {
    for (Int i = 0; i < tensor_count; ++i) sites.add_tensor({{}, 100 * random.between(1, 9)});
    for (Int i = 0; i < free_count + 5; ++i) {
      const bool is_fixed = i >= free_count;
      sites.add_site(is_fixed ? random.permutation(rank) : iota(rank), is_fixed);
      const Ints shuffled = random.permutation(tensor_count);
      for (const Int tensor : shuffled.first(is_fixed ? 1 : random.between(2, 3)))
        sites.add_port(tensor, detail::trailing_groups(rank, rank));
    }
  }

  Int cost() const { return detail::LayoutSolver(sites).total_cost(); }

  Int solved_cost() const {
    detail::LayoutSolver solver(sites);
    solver.solve();
    return solver.total_cost();
  }
};

TEST_CASE("The layout solver agrees with brute force when there are two layouts") {
  Random random(0);
  for (Int round = 0; round < 60; ++round) {
    LayoutPuzzle puzzle(random, 2);
    const Int solved = puzzle.solved_cost();
    Int best = puzzle.cost();
    for (Int flips = 1; flips < 1 << LayoutPuzzle::free_count; ++flips) {
      for (const Int site : iota(LayoutPuzzle::free_count))
        puzzle.sites.site(site).order =
            puzzle.sites.catalog().number_of((flips >> site & 1) != 0 ? Ints{1, 0} : Ints{0, 1});
      best = std::min(best, puzzle.cost());
    }
    CAPTURE(round);
    REQUIRE(solved == best);
  }
}

TEST_CASE("The layout solver is never worse than its start when there are more") {
  Random random(0);
  Int improved = 0;
  for (Int round = 0; round < 60; ++round) {
    const LayoutPuzzle puzzle(random, 3);
    const Int saving = puzzle.cost() - puzzle.solved_cost();
    REQUIRE(saving >= 0);
    improved += Int{saving > 0};
  }
  CHECK(improved > 0);
}

}  // namespace
}  // namespace lowering
