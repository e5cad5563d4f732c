// Runs a graph on each sample, on every core, with results that do not depend on how many there are.
#pragma once

#include "../support/parallel.hpp"
#include "samples.hpp"
#include "tuned_interpreter.hpp"

namespace lowering::detail {

inline Int threads_for(const Samples& samples) {
  const Int wanted = samples.running().threads;
  return wanted > 0 ? wanted : std::max<Int>(std::thread::hardware_concurrency(), 1);
}

inline void show_progress(const Samples& samples, std::string_view stage, Int done, Int total) {
  if (samples.running().progress) samples.running().progress(stage, done, total);
}

/// `look(sample, inputs)` gives what was seen of one sample, and may run on any thread. `gather(seen)` then takes
/// those in order, on this one. So only one for each thread is ever in memory.
template <class Look, class Gather>
void for_each_sample(const Graph& graph, const Samples& samples, std::string_view stage, Look look, Gather gather) {
  using Seen = decltype(look(Int{}, Tensors{}));
  const Int count = samples.count(graph), threads = threads_for(samples);
  for (Int first = 0; first < count; first += threads) {
    auto wave = List<Seen>::of_length(std::min(threads, count - first));
    in_parallel(wave.length(), threads,
                [&](Int i, Int /*worker*/) { wave[i] = look(first + i, samples.inputs(graph, first + i)); });
    for (Seen& seen : wave) gather(seen);
    show_progress(samples, stage, first + wave.length(), count);
  }
}

/// What `watch(seen, value, tensor)` and `before(seen, node, evaluation)` make of all samples, by the address of a
/// value. `Seen` has `add(const Seen&)`.
template <class Seen, class ByValue = Dictionary<const void*, Seen>>
ByValue watch_samples(const TunedInterpreter& run, const Samples& samples, std::string_view stage,
                      std::type_identity_t<Callback<void(ByValue&, Value, const Tensor&)>> watch,
                      std::type_identity_t<Callback<void(ByValue&, const Node&, const Evaluation&)>> before = {}) {
  ByValue all;
  const auto look = [&](Int /*sample*/, const Tensors& inputs) {
    ByValue seen;
    const auto see_operands = [&](const Node& node, const Evaluation& e) {
      if (before) before(seen, node, e);
    };
    run(
        inputs, [&](Value value, const Tensor& tensor) { watch(seen, value, tensor); }, see_operands);
    return seen;
  };
  for_each_sample(run.graph(), samples, stage, look, [&](const ByValue& seen) {
    for (const auto& [value, more] : seen) all[value].add(more);
  });
  return all;
}

}  // namespace lowering::detail
