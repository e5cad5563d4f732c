// lower<Source, Backend>(pipeline): a pipeline that is proved, at compile time, to leave only what a backend accepts.

#pragma once

#include "../ir/acceptance.hpp"
#include "diagnosis.hpp"
#include "drop_checks.hpp"
#include "older_pipelines.hpp"
#include "pipeline.hpp"
#include "promise_check.hpp"

namespace lowering {

namespace detail {

/// A target in the place of a pass behind the last.
template <class Backend>
struct Requirements {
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
  static constexpr Finding error = first_error(source, passes, accepts, rejects, contract_of<Requirements<Backend>>);
  static constexpr Finding warning =
      error ? Finding{} : first_warning(source, passes, rejects, contract_of<Requirements<Backend>>);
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
      return diagnose<(error ? error : warning), Source, Rejects<Backend>, Passes..., Requirements<Backend>>();
    }
  }
};

template <class Source, class Backend, class Passes>
using Diagnosis = typename decltype(Verdict<Source, Backend, Join<Passes>>::diagnosis())::type;

}  // namespace detail

/// A checked pipeline. Its type says nothing of the passes, so it can be stored and handed on cheaply.
class Lowering {
 public:
  Lowering(detail::Steps steps, detail::Items accepts, detail::Items rejects)
      : Lowering(std::move(steps), {accepts, rejects}, {}) {}
  Lowering(detail::Steps steps, const detail::Acceptance& backend, detail::Properties needs)
      : steps_(std::move(steps)), backend_(backend), needs_(needs) {}

  /// Lowers the graph in place. Throws an Error that lists every node that could not be lowered.
  PassResult operator()(Graph& graph, const Observers& observers = {}) const {
    PassResult result = as_far_as_possible(graph, observers);
    detail::require_no_problems(detail::problems_of(graph, backend_));
    for (const detail::PropertyInfo& property : needs_)
      require(property.holds == nullptr || property.holds(graph), {"this target needs ", detail::lack_of(property)});
    return result;
  }

  /// The same, but what the target cannot take is left in the graph, for partition().
  PassResult as_far_as_possible(Graph& graph, const Observers& observers = {}) const {
    PassResult result = writes_checks() ? PassResult{} : drop_checks(graph);
    result += unroll_unless_known_(graph, steps_, backend_.accepts);
    detail::PromiseCheck promises(steps_, backend_.rejects);
    result += detail::run_steps(steps_, graph, observers + Observers{&promises});
    return result += {false, promises.notes()};
  }

  /// Whether its files fail where PyTorch raises an error. If not, it begins by dropping a graph's checks.
  bool writes_checks() const {
    const auto lowers_them = [](const detail::Step& step) {
      return detail::has(step.contract->removes, detail::type_id<CheckIndex>);
    };
    return detail::has(backend_.accepts, detail::type_id<FailIf>) &&
           std::any_of(steps_.begin(), steps_.end(), lowers_them);
  }

  detail::Items accepts() const { return backend_.accepts; }
  const detail::Steps& steps() const { return steps_; }

  List<const Contract*> contracts() const {
    List<const Contract*> all;
    for (const detail::Step& step : steps_) all.push_back(step.contract);
    return all;
  }

 private:
  detail::Steps steps_;
  detail::Acceptance backend_;
  detail::Properties needs_;
  // Through a pointer, so that code which runs a Lowering but makes none does not compile the ops of a recurrent cell.
  PassResult (*unroll_unless_known_)(Graph&, const detail::Steps&, detail::Items) = &detail::unroll_unless_known;
};

namespace detail {

template <class Backend>
Lowering lowering_for(Steps steps) {
  return {std::move(steps), acceptance_of<Backend>, properties_of<Needs<Backend>>};
}

}  // namespace detail

template <class Source, class Backend, IsPass Passes,
          class Verdict = detail::Verdict<Source, Backend, detail::Join<Passes>>>
  requires(Verdict::is_sound && Verdict::is_advisable)
Lowering lower(const Passes& passes) {
  return detail::lowering_for<Backend>(sequence(passes).steps());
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
  return detail::lowering_for<Backend>(sequence(passes).steps());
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
  return detail::lowering_for<Backend>(sequence(passes).steps());
}

#endif

}  // namespace lowering
