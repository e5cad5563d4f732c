// Runs passes on copies of an example, under an auditor.
#pragma once

#include "auditor.hpp"
#include "example.hpp"

namespace lowering::testing {

LOWERING_INLINE Outcome Example::lower(const List<Target>& targets, const LoweringOptions& options,
                                       const Caller& caller) const {
  if (targets.empty()) throw Failure(caller, "there is no target to lower for");
  List<Outcome::Run> runs;
  for (const Target& target : targets) {
    const Lowering lowering = target.lowering(options);
    const auto lower_and_write = [&](Graph& graph, const Observers& observers) {
      PassResult result = lowering(graph, observers);
      MemorySink sink;
      target.write({{"serving_default", &graph}}, sink, {});
      return result;
    };
    runs.push_back(audited(target.name, lowering.steps(), lower_and_write, caller));
  }
  return Outcome(runs);
}

LOWERING_INLINE Outcome Example::round_trip(const Target& target, const std::function<Graph(ByteSpan)>& decode,
                                            const LoweringOptions& options, const Caller& caller) const {
  Outcome::Run run = lower({target}, options, caller).runs()[0];
  const std::shared_ptr<const Graph> written = run.graph;
  MemorySink file;
  target.write({{target.sole_entry, written.get()}}, file, {});
  try {
    run.graph = std::make_shared<const Graph>(decode(file.bytes()));
    verify(*run.graph);
    const std::optional<std::string> wrong = difference(evaluate(*run.graph), evaluate(*written), checks_.tolerance);
    if (wrong) fail({"the values change: ", *wrong, "\nread: ", *run.graph});
  } catch (const Error& error) {
    throw Failure(caller,
                  detail::text({"reading the file of ", target.name, ": ", error.what(), "\nwritten: ", *written}));
  }
  return Outcome({run});
}

LOWERING_INLINE Outcome::Run Example::run_steps(const std::string& name, const detail::Steps& steps,
                                                const Caller& caller) const {
  const auto action = [&](Graph& graph, const Observers& observers) {
    return detail::run_steps(steps, graph, observers);
  };
  return audited(name, steps, action, caller);
}

LOWERING_INLINE Outcome::Run Example::audited(const std::string& name, const detail::Steps& steps, const Action& action,
                                              const Caller& caller) const {
  if (graph().outputs().empty()) throw Failure(caller, "the example has no output, so nothing would be checked");
  const auto copy = std::make_shared<Graph>(clone(graph()));
  try {
    detail::Auditor auditor(steps, *copy, inputs_, checks_);
    return {name, copy, action(*copy, {&auditor})};
  } catch (const Error& error) {
    throw Failure(caller,
                  detail::text({"running ", name, ": ", error.what(), "\nbefore: ", graph(), "\nafter: ", *copy}));
  }
}

}  // namespace lowering::testing
