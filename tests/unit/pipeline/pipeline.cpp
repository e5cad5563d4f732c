// The rewrite driver, the ways to put pipelines together, and observers.
#include <lowering/pipeline/edit.hpp>
#include <lowering/pipeline/observers.hpp>
#include <passes/decompose/decompose_max_pool1d.hpp>
#include <passes/decompose/decompose_max_pool2d.hpp>
#include <sstream>

#include "../support.hpp"

namespace lowering {
namespace {

struct ShiftSine {
  using removes = Set<Sin>;
  using emits = Set<Cos, Sub>;
  Value operator()(Match<Sin> sine, Builder<emits> b) const {
    return b.make<Cos>({sub(b, sine->self, std::numbers::pi / 2)});
  }
};

/// Wrong on purpose.
struct SwapCosine {
  using removes = Set<Cos>;
  using emits = Set<Sin>;
  Value operator()(Match<Cos> cosine, Builder<emits> b) const { return b.make<Sin>({cosine->self}); }
};

struct GiveUpOnExp {
  using removes = Set<Exp>;
  using emits = Set<Neg>;
  Rewrite operator()(Match<Exp> power, Builder<emits> b) const {
    b.make<Neg>({power->self});
    require(power->self.rank() == 1, {"it has too many axes"});
    return decline({"it is a vector"});
  }
};

/// Wrong on purpose: it makes a node that is malformed.
struct MisshapeExp {
  using matches = Set<Exp>;
  using emits = Set<Reshape>;
  Value operator()(Match<Exp> power, Builder<emits> b) const { return reshape(b, power->self, {7}); }
};

/// Wrong on purpose: it reads an operand that is not there.
struct OverreadExp {
  using matches = Set<Exp>;
  using emits = Set<>;
  Value operator()(Match<Exp> power, Builder<emits> /*b*/) const { return power.node().operands()[3]; }
};

struct NarrowSine {
  using removes = Set<Sin>;
  using emits = Set<Cast>;
  Value operator()(Match<Sin> sine, Builder<emits> b) const { return cast(b, sine->self, DType::Float16); }
};

struct RunsLate {
  using emits = Set<>;
  using needs = Ran<ShiftSine>;
  PassResult operator()(Graph& /*graph*/) const { return {}; }
};

struct TakesCosines {
  using accepts = Set<Cos, Sub>;
};

template <class Passes>
std::string labels_of(const Passes& passes) {
  List<std::string> labels;
  for (const detail::Step& step : passes.steps()) labels.push_back(label_of(*step.contract));
  return detail::join(labels, " ");
}

Graph sine_graph(const SharedSource& source = {}) {
  Graph graph;
  const AnyBuilder b(graph, source);
  b.output(b.make<Sin>({b.input("x", {4})}));
  return graph;
}

TEST_CASE("A mistake in a rule is reported as one, and not taken for the rule declining") {
  Example g;
  g.output(g.make<Exp>({g.input({4})}));
  g.is_refused_by(MisshapeExp{}, "a bug in the pass");
  g.is_refused_by(OverreadExp{}, "a bug in the pass");
  g.is_refused_by(GiveUpOnExp{}, "it is a vector");
}

TEST_CASE("A rewrite keeps the source line, and leaves nothing dead behind") {
  const auto source = std::make_shared<const Source>(Source{"aten.sin.default", "model.py:3", "x.sin()", ""});
  Graph graph = sine_graph(source);
  CHECK(run(ShiftSine{}, graph).changed);
  CHECK(graph.output_values()[0].node().source() == source);
  CHECK_FALSE(graph.erase_unused());
  CHECK_FALSE(run(ShiftSine{}, graph).changed);
}

TEST_CASE("A rewrite that does not settle names the rules that still fire") {
  Graph graph = sine_graph();
  CHECK_THROWS_WITH(run(together(ShiftSine{}, SwapCosine{}), graph),
                    says("does not settle") && says("ShiftSine") && says("SwapCosine"));
}

TEST_CASE("A rewrite may not change a type") {
  Graph graph = sine_graph();
  CHECK_THROWS_WITH(run(NarrowSine{}, graph), says("NarrowSine changed the type"));
}

TEST_CASE("Declined and refused nodes are reported all at once, with their reasons and lines") {
  const auto source = std::make_shared<const Source>(Source{"aten.exp.default", "model.py:7", "x.exp()", "head"});
  Graph graph;
  const AnyBuilder b(graph);
  b.output(AnyBuilder(graph, source).make<Exp>({b.input("vector", {2})}));
  b.output(b.make<Log>({b.make<Exp>({b.input("matrix", {2, 2})})}));
  const Lowering lowering = lower<Set<Exp, Log>, TakesCosines>(GiveUpOnExp{} | Refuse<Log, Neg>{});
  CHECK_THROWS_WITH(lowering(graph), says("3 operations") && says("it is a vector\n    at model.py:7: x.exp()") &&
                                         says("it has too many axes") && says("this target has no Log"));
  CHECK(graph.nodes_of<Neg>().empty());
}

TEST_CASE("An op that the source did not promise is refused at run time") {
  Graph graph = sine_graph();
  CHECK_THROWS_WITH((lower<Set<Cos>, TakesCosines>(sequence())(graph)), says("this target has no Sin"));
}

TEST_CASE("ordered() moves only the passes that contracts say must move") {
  CHECK(labels_of(ordered(DecomposeMaxPool2d{}, DecomposeMaxPool1d{})) == "DecomposeMaxPool1d DecomposeMaxPool2d");
  CHECK(labels_of(ordered(GiveUpOnExp{}, RunsLate{}, ShiftSine{})) == "GiveUpOnExp ShiftSine RunsLate");
  CHECK(labels_of(ordered(ShiftSine{}, GiveUpOnExp{})) == "ShiftSine GiveUpOnExp");
}

TEST_CASE("insert_before, insert_after and without edit the type and the steps alike") {
  const auto passes = ShiftSine{} | GiveUpOnExp{} | ShiftSine{};
  const Pipeline<RunsLate, ShiftSine, GiveUpOnExp, ShiftSine> early = insert_before<ShiftSine>(passes, RunsLate{});
  const Pipeline<ShiftSine, RunsLate, GiveUpOnExp, ShiftSine> late = insert_after<ShiftSine>(passes, RunsLate{});
  const Pipeline<GiveUpOnExp> fewer = without<ShiftSine>(passes);
  CHECK(labels_of(early) == "RunsLate ShiftSine GiveUpOnExp ShiftSine");
  CHECK(labels_of(late) == "ShiftSine RunsLate GiveUpOnExp ShiftSine");
  CHECK(labels_of(fewer) == "GiveUpOnExp");
}

TEST_CASE("Edits reach into groups") {
  const auto passes = sequence(together(ShiftSine{}, SwapCosine{}, GiveUpOnExp{}));
  CHECK(labels_of(insert_after<SwapCosine>(passes, RunsLate{})) ==
        "Group(ShiftSine, SwapCosine, GiveUpOnExp) RunsLate");
  Example(sine_graph()).run(without<SwapCosine>(passes)).has<Cos>(1);
}

TEST_CASE("insert_into puts a pass into a group, whose rules then feed it") {
  Example g;
  g.output(g.make<MaxPool1d>({g.input({2, 3, 9}), {3}, {2}, {1}, {2}}));
  const auto group = sequence(together(ShiftSine{}, DecomposeMaxPool1d{}));
  const auto larger = insert_into<DecomposeMaxPool1d>(group, DecomposeMaxPool2d{});
  CHECK(labels_of(larger) == "Group(ShiftSine, DecomposeMaxPool2d, DecomposeMaxPool1d)");
  g.run(larger).lacks<MaxPool1d, DilatedMaxPool2d>();
}

TEST_CASE("when() switches a pass off") {
  const Example g(sine_graph());
  g.run(when(true, ShiftSine{})).lacks<Sin>();
  g.run(when(false, ShiftSine{})).changes_nothing();
}

TEST_CASE("ValueCheck names the first pass that changes a value") {
  Graph graph = sine_graph();
  const Tensors inputs = random_inputs(graph);
  ValueCheck check(inputs, interpret(graph, inputs), 1e-5);
  CHECK_THROWS_WITH(run(ShiftSine{} | SwapCosine{} | ShiftSine{}, graph, {&check}),
                    says("the values change in SwapCosine"));
}

TEST_CASE("Tracer prints what each pass took out and put in") {
  Graph graph = sine_graph();
  std::ostringstream out;
  Tracer tracer(out);
  run(ShiftSine{} | RunsLate{}, graph, {&tracer});
  CHECK_THAT(out.str(), says("== ShiftSine: ") && says("-  %1: float32[4] = Sin(self=%x)") &&
                            says("+  %4: float32[4] = Cos(") && says("ms, no change"));
}

}  // namespace
}  // namespace lowering
