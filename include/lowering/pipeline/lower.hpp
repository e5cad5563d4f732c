// lower<Source, Backend>(pipeline): a pipeline that is proved, at compile time, to leave only what a backend accepts.

#pragma once

#include "../ir/acceptance.hpp"
#include "diagnosis.hpp"
#include "pipeline.hpp"

namespace lowering {

namespace detail {

template <class Source, class Backend, class Passes>
struct Verdict;

template <class Source, class Backend, class... Passes>
struct Verdict<Source, Backend, Pipeline<Passes...>> {
  static constexpr Finding found = OrderCheck(items_of<Source>, contracts_of<Passes...>)
                                       .first_mistake(items_of<typename Backend::accepts>, items_of<Rejects<Backend>>);
  static constexpr bool is_sound = found.fault == Fault::None;
  static auto diagnosis() { return diagnose<found, Source, Rejects<Backend>, Passes...>(); }
};

}  // namespace detail

/// A checked pipeline. Its type says nothing of the passes, so it can be stored and handed on cheaply.
class Lowering {
 public:
  Lowering(detail::Steps steps, detail::Items accepts, detail::Items rejects)
      : steps_(std::move(steps)), accepts_(accepts), rejects_(rejects) {}

  /// Lowers the graph in place. Throws an Error that lists every node that could not be lowered.
  PassResult operator()(Graph& graph, const Observers& observers = {}) const {
    PassResult result = detail::run_steps(steps_, graph, observers);
    detail::require_no_problems(detail::problems_of(graph, accepts_, rejects_));
    return result;
  }

  detail::Items accepts() const { return accepts_; }
  const detail::Steps& steps() const { return steps_; }

  List<const Contract*> contracts() const {
    List<const Contract*> all;
    for (const detail::Step& step : steps_) all.push_back(step.contract);
    return all;
  }

 private:
  detail::Steps steps_;
  detail::Items accepts_, rejects_;
};

template <class Source, class Backend, IsPass Passes>
  requires detail::Verdict<Source, Backend, detail::Join<Passes>>::is_sound
Lowering lower(const Passes& passes) {
  return {sequence(passes).steps(), detail::items_of<typename Backend::accepts>,
          detail::items_of<detail::Rejects<Backend>>};
}

/// The diagnosis is the return type: that keeps the error to one short line, whatever the pipeline's length.
template <class Source, class Backend, IsPass Passes>
  requires(!detail::Verdict<Source, Backend, detail::Join<Passes>>::is_sound)
typename decltype(detail::Verdict<Source, Backend, detail::Join<Passes>>::diagnosis())::type lower(const Passes&);

}  // namespace lowering
