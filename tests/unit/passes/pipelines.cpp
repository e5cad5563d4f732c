#include <passes/all.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a transform of one turn has one spectral line") {
  Example g;
  const Value x = g.input_of({4}, {0, 1, 0, -1});
  const Values half = g.make_all<RealFft>({x});
  g.outputs(half + g.make_all<Fft>({x, x}) + Values{g.make<InverseRealFft>({half[0], half[1], 4})});
  const Tensors got = g.evaluate();
  CHECK(got[0].reals() + got[1].reals() == Reals{0, 0, 0, 0, -2, 0});
  CHECK(got[2].reals() + got[3].reals() == Reals{0, 2, 0, -2, 0, -2, 0, 2});
  CHECK(got[4].reals() == Reals{0, 4, 0, -4});
}

TEST_CASE("transforms become products whose matrices stay small") {
  const Int length = GENERATE(1, 6, 131, 200, 521, 1030);
  Example g;
  const Value x = g.input({2, length});
  const Values half = g.make_all<RealFft>({x});
  g.outputs(half + g.make_all<Fft>({x, g.input({2, length})}));
  g.output(g.make<InverseRealFft>({half[1], half[0], length}));
  const testing::Outcome done = g.run(together(DecomposeRealFft{}, DecomposeInverseRealFft{}, DecomposeFft{}));
  done.lacks<FourierOps>();
  for (const Node* layer : done.graph().nodes_of<Linear>())
    CHECK(element_count(layer->operand(1).shape()).fixed() < 150'000);
}

TEST_CASE("a layer that had its batch first is scanned along its second axis, with no transpose") {
  const Int steps = GENERATE(3, 9, 101);
  Example g({.tolerance = 1e-4});
  const Value x = transpose(g, g.input({3, steps, 2}), 0, 1), hidden = mul(g, g.weight({24, 8}), 0.2);
  g.output(transpose(g, g.make<Recurrent>({"gru", x, {g.input({3, 8})}, g.weight({24, 2}), hidden}), 0, 1));
  g.run(sequence(DecomposeRecurrent{}, together(LowerScanToLoop{}, UnrollScan{}), SimplifyMovement{}))
      .lacks<Scan, Permute>();
}

TEST_CASE("a recurrent layer is a loop, or is unrolled") {
  const std::string cell = GENERATE("lstm", "gru", "tanh", "relu");
  const Int steps = GENERATE(3, 9, 101), gates = 8 * Recurrent::gates_of(cell);
  Example g({.tolerance = 1e-4});
  const Values state = Values{g.input({3, 8}), g.input({3, 8})}.first(cell == "lstm" ? 2 : 1);
  const Value hidden = mul(g, g.weight({gates, 8}), 0.2);
  g.outputs(
      g.make_all<Recurrent>({cell, g.input({steps, 3, 2}), state, g.weight({gates, 2}), hidden, g.weight({gates})}));
  const testing::Outcome looped = g.run(sequence(DecomposeRecurrent{}, together(LowerScanToLoop{}, UnrollScan{})));
  looped.lacks<Recurrent, Scan>().has<WhileLoop>(steps == 101 ? 2 : steps / 9);
  g.run(sequence(DecomposeRecurrent{}, UnrollScan{})).lacks<Scan, WhileLoop>();
}

TEST_CASE("a scan past the limit for unrolling stays a loop, though each of its rounds is short") {
  Example g;
  const Subgraph body = std::make_shared<Graph>();
  const Value total = body->add_input("total", {DType::Float32, {1}});
  const Value next = add(AnyBuilder(*body), total, body->add_input("row", total.type()));
  body->add_output(next);
  body->add_output(next);
  g.outputs(g.make_all<Scan>({body, {g.input({1})}, {g.input({4900, 1})}}));
  g.run(together(LowerScanToLoop{.only_if_needed = true}, UnrollScan{})).has<WhileLoop>(1).has_at_most<Add>(71);
}

TEST_CASE("a pipeline that knows no recurrent layer gets it unrolled") {
  struct Anything {
    using accepts = SourceOps;
  };
  Example g;
  g.outputs(g.make_all<Recurrent>({"gru", g.input({7, 1, 2}), {g.input({1, 3})}, g.weight({9, 2}), g.weight({9, 3})}));
  Graph graph = clone(g.graph());
  lower<SourceOps, Anything>(RemoveDeadCode{})(graph);
  CHECK(testing::count<Recurrent>(graph) == 0);
  CHECK(!difference(g.evaluate(graph), g.evaluate(), 1e-5));
}

TEST_CASE("a box is suppressed only above the threshold, and only by one that is kept") {
  Example g;
  const Value boxes = g.input_of({5, 4}, {0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1, 0, 0, 2, 1, 3, 3, 1, 1});
  g.outputs(suppress(g, boxes, 0.5));
  CHECK(g.evaluate()[0].reals() + g.evaluate()[1].reals() == Reals{0, 2, 3, 4, 0, 4});
  g.run(sequence(DecomposeNms{}, UnrollScan{})).lacks<Nms>();
}

/// The elements of `x` that are above zero.
Value positives(Example& g, Value x) {
  const Value mask = greater(g, x, 0);
  const Size count = Size::symbol("n", x.size(0).fixed(), {0, static_cast<double>(x.size(0).fixed())});
  g.make<DefineSize>({reduce<Sum>(g, cast(g, mask, DType::Int32), {0}, false), count});
  return gather(g, x, 0, g.make<Nonzero>({mask, count}));
}

TEST_CASE("a size that the data defines outlives cleaning up, copying and printing") {
  Example g;
  g.output(arange(g, positives(g, g.input_of({4}, {1, -1, 2, 3})).size(0) * 2));
  CHECK(g.evaluate()[0].reals() == Reals{0, 1, 2, 3, 4, 5});
  g.lower({target_called("tflite"), target_called("circle")}).lacks<Nonzero, Arange>();
  CHECK(g.evaluate(parse_graph<AllOps>(to_text(g.graph()))) == g.evaluate());
}

TEST_CASE("padding stays out of sums, and is zero in the outputs") {
  Example g;
  const Value chosen = g.make<Exp>({positives(g, g.input_of({4}, {-1, 1, -2, 0.5}))});
  g.outputs({g.make<Log>({g.make<Flip>({chosen, 0})}), g.make<Log>({reduce<Prod>(g, chosen, {0}, false)})});
  Graph padded = clone(g.graph());
  run(PadToBounds{}, padded);
  const Tensors wanted{Tensor(DType::Float32, {4}, {0.5, 1, 0, 0}), Tensor(DType::Float32, {}, {1.5}),
                       Tensor(DType::Int32, {}, {2})};
  CHECK(!difference(g.evaluate(padded), wanted, 1e-6));
}

TEST_CASE("an index from item() needs no dynamic size") {
  Example g;
  const Size row = Size::symbol("row", 1, {0, 3});
  g.make<DefineSize>({g.input_of({}, {2}, DType::Int32), row});
  g.output(add(g, slice(g, g.input({6, 2}), 0, row + 1, 2), number(g, row * 3, DType::Float32)));
  g.run(ReadIndices{}).lacks<DefineSize, SizeValue>().has<Gather>(1);
}

TEST_CASE("writes to known places are summed by a gather") {
  Example g;
  g.output(g.make<Scatter>({g.input({2, 4}), 1, g.integers({3, 0, 3, 1, 3}), g.input({2, 5}), "sum"}));
  g.run(DecomposeScatter{}).lacks<Equal>().has<Gather>(1);
}

}  // namespace
}  // namespace lowering
