// Turns lists of passes into the pipeline for one target and one set of options.
//
// A pass that the target does not get is left out before any of it is compiled.
#pragma once

#include <lowering/pipeline/pipeline.hpp>

#include "../../passes/shared/setup.hpp"

namespace lowering::detail {

/// A stage, and the list of its passes. An entry may also be a Set of entries.
template <Stage stage, class... Entries>
struct StageOf {};

/// In such a list, it holds rules that run together, to a fixed point.
template <class... Entries>
struct Together {};

/// In such a list, it stands for the target's quirks of that stage, in the order in which the target lists them.
template <Stage stage>
struct Quirks {};

/// Stands for those of the quirks that are made of rules, and so can run together with other rules.
template <Stage stage>
struct QuirkRules {};

/// Stands for those of the quirks that work on a whole graph.
template <Stage stage>
struct QuirkSweeps {};

// clang-format off
template <class Target> using QuirksMember = typename Target::quirks;
template <class Target> using SkipsMember = typename Target::skips;
// clang-format on

template <class Pass>
concept IsSweep = std::is_invocable_v<const Pass&, Graph&> || requires { &Pass::run_on_program; };

template <class Quirk>
constexpr Stage stage_of() {
  static_assert(
      requires { Stage{Quirk::stage}; }, "a quirk names its stage: add `static constexpr Stage stage = Stage::...`");
  return Quirk::stage;
}

template <Stage stage, bool takes_rules, bool takes_sweeps, class... All>
Set<std::conditional_t<stage_of<All>() == stage && (IsSweep<All> ? takes_sweeps : takes_rules), All, Set<>>...>
    some_quirks(Set<All...>);

template <class Target, Stage stage, bool takes_rules, bool takes_sweeps>
using SomeQuirks = decltype(some_quirks<stage, takes_rules, takes_sweeps>(Flat<MemberOrNone<QuirksMember, Target>>{}));

/// Whether one of the ops or forms is an op that the target lacks, or a form that it rejects, or is in a pass's way.
constexpr bool is_any_unwanted(Items removes, Items accepts, Items rejects, Items obstacles) {
  for (const Item& item : removes) {
    if (has(rejects, item.id) || has(obstacles, item.id) || (!item.is_form() && !has(accepts, item.op))) return true;
  }
  return false;
}

constexpr bool mentions_any(const TargetTable& target, Items items) {
  for (const Item& item : items) {
    if (has(target.accepted, item.id) || has(target.unwanted, item.id)) return true;
  }
  return false;
}

/// Whether the target gets the pass. `Obstacles` are the ops and forms that the stock passes need absent.
template <class Target, class Obstacles, class Pass>
constexpr bool gets() {
  if constexpr (contains<MemberOrNone<SkipsMember, Target>, Pass>) return false;
  if constexpr (requires { Pass::suits(table_of<Target>); }) {
    if (!Pass::suits(table_of<Target>)) return false;
  }
  if constexpr (requires { typename Pass::only_for; }) {
    if (!mentions_any(table_of<Target>, items_of<typename Pass::only_for>)) return false;
  }
  if constexpr (IsSwitchedByOptions<Pass> || std::is_same_v<Removes<Pass>, Set<>> || IsRefusal<Pass>) return true;
  return is_any_unwanted(items_of<Removes<Pass>>, table_of<Target>.accepted, items_of<Rejects<Target>>,
                         items_of<Obstacles>);
}

template <class Pass>
struct SafeguardsAmong {
  using type = std::conditional_t<IsSafeguard<Pass>, MemberAt<0, Parts<Pass>>, Set<>>;
};

template <class... Passes>
struct SafeguardsAmong<Pipeline<Passes...>> {
  using type = Flat<Set<typename SafeguardsAmong<Passes>::type...>>;
};

template <class... Members>
struct SafeguardsAmong<Group<Members...>> : SafeguardsAmong<Pipeline<Members...>> {};

/// The Pipeline that an entry of a list comes to.
template <class Target, class Obstacles, class Entry>
struct Chosen {
  using Pass = std::conditional_t<IsSwitchedByOptions<Entry>, Optional<Entry>, Entry>;
  using type = std::conditional_t<gets<Target, Obstacles, Entry>(), Pipeline<Pass>, Pipeline<>>;
};

template <class Target, class Obstacles, class... Entries>
struct Chosen<Target, Obstacles, Set<Entries...>> {
  using type = boost::mp11::mp_append<Pipeline<>, typename Chosen<Target, Obstacles, Entries>::type...>;
};

template <class Target, class Obstacles, class... Entries>
struct Chosen<Target, Obstacles, Together<Entries...>> {
  using Members = typename Chosen<Target, Obstacles, Set<Entries...>>::type;
  using type = std::conditional_t<boost::mp11::mp_empty<Members>::value, Members,
                                  Pipeline<boost::mp11::mp_rename<Members, Group>>>;
};

template <class Target, class Obstacles, Stage stage, class... Entries>
struct Chosen<Target, Obstacles, StageOf<stage, Entries...>> {
  using Passes = typename Chosen<Target, Obstacles, Set<Entries...>>::type;
  using type = boost::mp11::mp_push_front<Passes, StartOf<stage, typename SafeguardsAmong<Passes>::type>>;
};

template <class Target, class Obstacles, Stage stage>
struct Chosen<Target, Obstacles, Quirks<stage>> : Chosen<Target, Obstacles, SomeQuirks<Target, stage, true, true>> {};

template <class Target, class Obstacles, Stage stage>
struct Chosen<Target, Obstacles, QuirkRules<stage>>
    : Chosen<Target, Obstacles, SomeQuirks<Target, stage, true, false>> {};

template <class Target, class Obstacles, Stage stage>
struct Chosen<Target, Obstacles, QuirkSweeps<stage>>
    : Chosen<Target, Obstacles, SomeQuirks<Target, stage, false, true>> {};

using StepMaker = Step (*)(const Setup&);

inline Steps make_steps(std::initializer_list<StepMaker> makers, const Setup& setup) {
  Steps steps;
  for (const auto make : makers) steps.push_back(make(setup));
  return steps;
}

template <class Pass>
inline constexpr StepMaker maker_of = &step_for<Pass>;

template <class Pass>
inline constexpr StepMaker maker_of<Optional<Pass>> = &step_for<Pass>;

template <class... Members>
Step group_for(const Setup& setup) {
  return grouped(make_steps({maker_of<Members>...}, setup));
}

template <class... Members>
inline constexpr StepMaker maker_of<Group<Members...>> = &group_for<Members...>;

template <class... Passes>
Pipeline<Passes...> pipeline_of(std::type_identity<Pipeline<Passes...>> /*chosen*/, const Setup& setup) {
  return Pipeline<Passes...>(make_steps({maker_of<Passes>...}, setup));
}

template <class... Passes>
Flat<Set<NeedsAbsent<Passes>...>> obstacles_of(std::type_identity<Pipeline<Passes...>>);

template <class Target>
Setup setup_for(const LoweringOptions& options) {
  Setup setup{options, table_of<Target>, {floats_as_float32()}};
  if constexpr (requires { Target::dtypes(); }) setup.dtypes = Target::dtypes();
  require(options.activations != DType::UInt8 || !setup.dtypes.uint8_kernels.empty(),
          {"only the target circle computes in uint8; use --quantize int8"});
  check_options(options, setup.target.computes_in_half && !asks_for_rounding(options));
  return setup;
}

/// The pipeline for a target. Passes are chosen twice, since one may be there only to remove what another needs absent.
template <class Target, class Lists>
auto assembled(const LoweringOptions& options) {
  using Obstacles = decltype(obstacles_of(std::type_identity<typename Chosen<Target, Set<>, Lists>::type>{}));
  return pipeline_of(std::type_identity<typename Chosen<Target, Obstacles, Lists>::type>{}, setup_for<Target>(options));
}

}  // namespace lowering::detail
