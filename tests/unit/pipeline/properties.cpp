// Properties in contracts: what the check at compile time finds, and what is checked at run time.
#include <lowering/pipeline/edit.hpp>
#include <passes/decompose/decompose_norms.hpp>
#include <passes/legalize/legalize_dtypes.hpp>
#include <passes/legalize/replace_dtypes.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

using detail::Fault;

struct NoSines {
  static bool holds(const Graph& graph) { return graph.nodes_of<Sin>().empty(); }
};

struct Idle {
  using emits = Set<>;
  PassResult operator()(Graph& /*graph*/) const { return {}; }
};

struct Establisher : Idle {
  using establishes = Set<NoSines>;
};
struct Clears : Idle {
  using clears = Set<NoSines>;
};
struct Needs : Idle {
  using needs = Set<NoSines>;
};
struct Prefers : Idle {
  using prefers = Set<NoSines>;
};

struct TakesAll {
  using accepts = AllOps;
};

struct NeedsAtTheEnd : TakesAll {
  using needs = Set<NoSines>;
};

template <class Backend, class... Passes>
using VerdictOn = detail::Verdict<SourceOps, Backend, Pipeline<Passes...>>;

template <class... Passes>
constexpr Fault error_in = VerdictOn<TakesAll, Passes...>::error.fault;

template <class... Passes>
constexpr Fault warning_in = VerdictOn<TakesAll, Passes...>::warning.fault;

TEST_CASE("A need is an error, and a preference a warning, unless the nearest pass to mention it establishes it") {
  CHECK(error_in<Establisher, Needs> == Fault::None);
  CHECK(error_in<Establisher, Clears, Establisher, Needs> == Fault::None);
  CHECK(error_in<Needs> == Fault::NeverEstablished);
  CHECK(error_in<Needs, Establisher> == Fault::EstablishesTooLate);
  CHECK(error_in<Establisher, Clears, Needs> == Fault::ClearsTooLate);
  CHECK(error_in<Optional<Establisher>, Needs> == Fault::NeverEstablished);
  CHECK(error_in<Prefers, Establisher> == Fault::None);
  CHECK(warning_in<Prefers, Establisher> == Fault::EstablishesTooLate);
  CHECK(VerdictOn<NeedsAtTheEnd, Establisher>::is_sound);
  CHECK_FALSE(VerdictOn<NeedsAtTheEnd, Establisher, Clears>::is_sound);
}

TEST_CASE("ordered() puts a pass after what establishes its needs, and before that what clears them") {
  CHECK(std::is_same_v<decltype(ordered(Needs{}, Establisher{}, Clears{})), Pipeline<Clears, Establisher, Needs>>);
}

TEST_CASE("A pass that claims a property which does not hold is blamed") {
  Graph graph = parse_graph<AllOps>("graph(%x: float32[2]) { %y = Sin(self=%x) return %y }");
  CHECK_THROWS_WITH((lower<SourceOps, TakesAll>(Establisher{})(graph)),
                    says("Establisher: it did not establish NoSines"));
}

TEST_CASE("A pipeline without a stock safeguard compiles, and says so when a graph needed it") {
  const auto notes_for = [](const std::string& dtype) {
    Graph graph =
        parse_graph<AllOps>("graph(%x: " + dtype + "[2]) { %y = LayerNorm(input=%x, normalized_shape=[2]) return %y }");
    return detail::join(lower<SourceOps, TakesAll>(DecomposeLayerNorm{})(graph).notes);
  };
  CHECK(notes_for("float32").empty());
  CHECK_THAT(notes_for("float16"), says("may be wrong") && says("add WidenHalfStatistics"));
  CHECK(error_in<DecomposeLayerNorm, WidenHalfStatistics> == Fault::EstablishesTooLate);
}

struct LacksInt64 : TakesAll {
  using needs = Set<NoDType<DType::Int64>>;
};

TEST_CASE("A dtype that a target must be without is looked for at the end") {
  Graph graph = parse_graph<AllOps>("graph(%x: int64[2]) { %y = Neg(self=%x) return %y }");
  CHECK_THROWS_WITH((lower<SourceOps, LacksInt64>(ReplaceDTypes{{}})(graph)), says("int64") && says("ReplaceDTypes"));
  lower<SourceOps, LacksInt64>(ReplaceDTypes{{{DType::Int64, DType::Int32}}})(graph);
  CHECK(graph.output_values()[0].dtype() == DType::Int32);
}

struct LacksSteps : TakesAll {
  using rejects = Set<SteppedSlice>;
};

struct ClaimsToRemoveSteps : Idle {
  using removes = Set<SteppedSlice>;
};

struct DoublesSteps {
  using matches = Set<Slice>;
  using emits = Set<SameOps>;

  Rewrite operator()(Match<Slice> cut, Builder<emits> b) const {
    if (cut->steps[0] > 1) return decline();
    return b.rebuild(cut.node(), {cut->self}, SliceArgs{cut->self, cut->starts, cut->sizes, {2}});
  }
};

struct DoublesStepsInSecret : DoublesSteps {
  using never_adds = Set<AnyForm>;
};

TEST_CASE("A pass that rebuilds nodes may bring a form back, and one that says it does not is held to that") {
  CHECK(VerdictOn<LacksSteps, ClaimsToRemoveSteps, DoublesSteps>::warning.fault == Fault::RebuildsTooLate);
  Graph graph =
      parse_graph<AllOps>("graph(%x: float32[4]) { %y = Slice(self=%x, starts=[0], sizes=[2], steps=[1]) return %y }");
  CHECK_THROWS_WITH((lower<SourceOps, LacksSteps>(ClaimsToRemoveSteps{} | DoublesStepsInSecret{})(graph)),
                    says("DoublesStepsInSecret: it made a SteppedSlice"));
}

}  // namespace
}  // namespace lowering
