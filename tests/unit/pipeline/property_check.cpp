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

TEST_CASE("A stock property is never presumed") {
  CHECK(error_in<DecomposeLayerNorm> == Fault::NeverEstablished);
  CHECK(error_in<DecomposeLayerNorm, WidenHalfStatistics> == Fault::EstablishesTooLate);
  CHECK(error_in<WidenHalfStatistics, DecomposeLayerNorm> == Fault::None);
}

struct PrefersIdle : Idle {
  using prefers = Ran<Idle>;
};
struct NeedsIdle : Idle {
  using needs = Ran<Idle>;
};

TEST_CASE("A pass that another only prefers may be left out, but may not come later") {
  CHECK(warning_in<PrefersIdle> == Fault::None);
  CHECK(warning_in<Optional<Idle>, PrefersIdle> == Fault::None);
  CHECK(warning_in<PrefersIdle, Idle> == Fault::EstablishesTooLate);
  CHECK(error_in<NeedsIdle> == Fault::NeverEstablished);
}

struct FirstGuard : Idle {
  static constexpr bool is_safeguard = true;
  using undone_by = Set<Idle>;
};
struct SecondGuard : Idle {
  static constexpr bool is_safeguard = true;
  using prefers = Ran<FirstGuard>;
};

TEST_CASE("A safeguard must stay in its stage, in order with other safeguards, and must not be undone") {
  using Guarded = StartOf<Stage::Guard, Set<FirstGuard>>;
  using Next = StartOf<Stage::Legalize>;
  CHECK(error_in<Guarded, Idle, FirstGuard, SecondGuard, Next> == Fault::None);
  CHECK(error_in<Guarded, Group<FirstGuard>, Next> == Fault::None);
  CHECK(error_in<Guarded, Next> == Fault::SafeguardOutsideItsStage);
  CHECK(error_in<Guarded, Next, FirstGuard> == Fault::SafeguardOutsideItsStage);
  CHECK(error_in<FirstGuard, Guarded> == Fault::SafeguardOutsideItsStage);
  CHECK(error_in<SecondGuard, FirstGuard> == Fault::EstablishesTooLate);
  CHECK(error_in<FirstGuard, Idle> == Fault::Undone);
  CHECK(error_in<FirstGuard, Idle, FirstGuard> == Fault::None);
}

template <class Root, class Removed = Set<>, class Emitted = Set<>>
struct Rule {
  using matches = Set<Root>;
  using removes = Removed;
  using emits = Emitted;
};

TEST_CASE("A host's pass must have something to match in one of its runs") {
  using RemovesSines = Rule<Sin, Sin>;
  using MakesSines = Rule<Cos, Set<>, Sin>;
  CHECK(error_in<Rule<Sin>, RemovesSines> == Fault::None);
  CHECK(error_in<RemovesSines, Rule<Sin>> == Fault::NeverFires);
  CHECK(error_in<RemovesSines, Group<Rule<Cos>, Rule<Sin>>> == Fault::NeverFires);
  CHECK(error_in<RemovesSines, Group<MakesSines, Rule<Sin>>> == Fault::None);
  CHECK(error_in<Rule<Sin>, RemovesSines, Rule<Sin>> == Fault::None);
  CHECK(error_in<ClaimsToRemoveSteps, Rule<SteppedSlice>> == Fault::NeverFires);
  CHECK(error_in<ClaimsToRemoveSteps, DoublesSteps, Rule<SteppedSlice>> == Fault::None);
  CHECK(std::is_same_v<detail::Sorted<Pipeline<RemovesSines, Rule<Sin>>>::type, Pipeline<Rule<Sin>, RemovesSines>>);
}

}  // namespace
}  // namespace lowering
