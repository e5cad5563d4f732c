// lower<Source, Backend>(pipeline): a pipeline that is proved, at compile time, to leave only what a backend accepts.

#pragma once

#include <lowering/ir/acceptance.hpp>

#include "diagnosis.hpp"
#include "drop_checks.hpp"
#include "pipeline.hpp"

namespace lowering {

namespace detail {

/// A target in the place of a pass behind the last.
template <class Backend>
struct AsLastPass {
  using needs = Needs<Backend>;
  using prefers = Prefers<Backend>;
};

template <class Source, class Backend, class Passes>
struct Verdict;

template <class Source, class Backend, class... Passes>
struct Verdict<Source, Backend, Pipeline<Passes...>> {
  static constexpr Items source = items_of<Source>, accepts = items_of<typename Backend::accepts>,
                         rejects = items_of<Rejects<Backend>>;
  static constexpr Contracts passes = contracts_of<Passes...>;
  static constexpr Finding error = first_error(source, passes, accepts, rejects, contract_of<AsLastPass<Backend>>);
  static constexpr Finding warning =
      error ? Finding{} : first_warning(source, passes, rejects, contract_of<AsLastPass<Backend>>);
  static constexpr bool is_sound = !error, is_advisable = !warning;

  static auto diagnosis() {
    constexpr Leftovers left =
        error.is_leftover() ? OrderCheck(source, passes).leftovers(accepts, rejects) : Leftovers{};
    if constexpr (is_sound && is_advisable) {
      return std::type_identity<void>{};
    } else if constexpr (left.count > 1) {
      return diagnose_leftovers<left, Flat<Set<Rejects<Backend>, Source, Emits<Passes>...>>>(
          std::make_index_sequence<left.count>{});
    } else {
      return diagnose<(error ? error : warning), Source, Rejects<Backend>, Passes..., AsLastPass<Backend>>();
    }
  }
};

template <class Source, class Backend, class Passes>
using Diagnosis = typename decltype(Verdict<Source, Backend, Join<Passes>>::diagnosis())::type;

}  // namespace detail

/// A checked pipeline. Its type says nothing of the passes, so it can be stored and handed on cheaply.
class Lowering {
 public:
  /// A pipeline that has no pass for checks begins by dropping them, so a host need not know of checks.
  Lowering(detail::Steps steps, detail::Items source, const detail::Acceptance& backend, detail::Properties needs);

  /// Lowers the graph in place. Throws an Error that lists every node that could not be lowered.
  PassResult operator()(Graph& graph, const Observers& observers = {}) const;

  /// The same, but what the target cannot take is left in the graph, for partition().
  PassResult as_far_as_possible(Graph& graph, const Observers& observers = {}) const;

  /// The pipeline whose call is as_far_as_possible(), for a Target that partitions the graph as it writes.
  Lowering partial() const {
    Lowering copy = *this;
    copy.is_partial_ = true;
    return copy;
  }

  /// This pipeline with a pass in front. The check still holds, since the pass may emit only ops of the source.
  template <IsPass Pass>
  Lowering preceded_by(const Pass& pass) const {
    for (const detail::Item& op : contract_of<Pass>.emits) {
      require(op.id == detail::type_id<SameOps> || detail::has(source_, op.id),
              {contract_of<Pass>.name, " emits ", op.name, ", which the target's pipeline was not checked for"});
    }
    return with_steps(steps_.inserting(0, detail::step_of(pass)));
  }

  /// A copy of the graph with the inputs and outputs that lowering would give it, and no other change.
  Graph with_final_ends(const Graph& graph) const;

  /// The pipeline for a graph that with_final_ends() gave.
  Lowering without_ends() const { return with_steps(steps_where_ends_change(false)); }

  /// Whether the pass is in the pipeline, and switched on.
  template <class Pass>
  bool runs() const {
    return std::any_of(steps_.begin(), steps_.end(), [](const detail::Step& step) {
      return step.contract->includes(detail::type_id<Pass>) && !step.is_switched_off();
    });
  }

  detail::Items source() const { return source_; }
  const detail::Acceptance& backend() const { return backend_; }
  detail::Properties needs() const { return needs_; }
  const detail::Steps& steps() const { return steps_; }

 private:
  Lowering with_steps(detail::Steps steps) const {
    Lowering other(std::move(steps), source_, backend_, needs_);
    other.is_partial_ = is_partial_;
    return other;
  }

  detail::Steps steps_where_ends_change(bool changes) const {
    detail::Steps steps = steps_;
    steps.erase_if([&](const detail::Step& step) { return step.contract->changes_ends != changes; });
    return steps;
  }

  detail::Steps steps_;
  detail::Items source_;
  detail::Acceptance backend_;
  detail::Properties needs_;
  bool is_partial_ = false;
};

/// Its stages, and in each the passes with their contracts. Those that the options have switched off are marked.
std::string to_string(const Lowering& lowering);

namespace detail {

template <class Source, class Backend>
Lowering lowering_for(Steps steps) {
  static_assert(is_spelt_right<Backend>());
  return {std::move(steps), items_of<Source>, acceptance_of<Backend>, properties_of<Needs<Backend>>};
}

}  // namespace detail

/// Proves that the passes take every op of `Source` to what `Backend` accepts, or else does not compile.
template <class Source, class Backend, IsPass Passes,
          class Verdict = detail::Verdict<Source, Backend, detail::Join<Passes>>>
  requires(Verdict::is_sound && Verdict::is_advisable)
Lowering lower(const Passes& passes) {
  return detail::lowering_for<Source, Backend>(sequence(passes).steps());
}

/// The diagnosis is the return type: that keeps the error to one short line, whatever the pipeline's length. An
/// alias would be printed with all its arguments.
template <class Source, class Backend, IsPass Passes,
          class Verdict = detail::Verdict<Source, Backend, detail::Join<Passes>>>
  requires(!Verdict::is_sound)
typename decltype(Verdict::diagnosis())::type lower(const Passes&);

// A warning comes from a default argument, to be as short. It must point into the host's code, or a compiler that takes
// these for system headers drops it. g++ does that for a constructor; clang prints the diagnosis only for a function.
#ifdef __clang__

/// Calling it is what gives the warning.
template <class Diagnosis>
[[deprecated("this pipeline gives a worse file")]] constexpr int worse_file() {
  return 0;
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
template <class Source, class Backend, IsPass Passes,
          class Verdict = detail::Verdict<Source, Backend, detail::Join<Passes>>>
  requires(Verdict::is_sound && !Verdict::is_advisable)
Lowering lower(const Passes& passes,
               [[maybe_unused]] int advice = worse_file<detail::Diagnosis<Source, Backend, Passes>>())
    __attribute__((diagnose_if(advice == 0,  // reading an argument makes it come second

                               "this pipeline gives a worse file; if nothing above says why, add -Wsystem-headers",
                               "warning"))) {
  return detail::lowering_for<Source, Backend>(sequence(passes).steps());
}
#pragma clang diagnostic pop

#else

/// Making one is what gives the warning.
template <class Diagnosis>
struct WorseFile {
  [[deprecated("this pipeline gives a worse file")]] WorseFile(int /*nothing*/) {}
};

template <class Source, class Backend, IsPass Passes,
          class Verdict = detail::Verdict<Source, Backend, detail::Join<Passes>>>
  requires(Verdict::is_sound && !Verdict::is_advisable)
Lowering lower(const Passes& passes, WorseFile<detail::Diagnosis<Source, Backend, Passes>> /*advice*/ = 0) {
  return detail::lowering_for<Source, Backend>(sequence(passes).steps());
}

#endif

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "lower-inl.hpp"
#endif
