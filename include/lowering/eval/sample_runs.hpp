// Runs a graph on each sample, on every core, with results that do not depend on how many there are.
#pragma once

#include <lowering/support/parallel.hpp>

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

/// Runs a graph on samples. Where state goes from one to the next, a sample follows all that the user gave before it,
/// chosen or not. The interpreter must outlive this.
class SampleCalls {
 public:
  SampleCalls(const TunedInterpreter& run, const Samples& samples)
      : run_(&run),
        all_(samples.all()),
        places_(samples.places(run.graph())),
        carried_(samples.carried_states(run.graph())) {}

  const Samples& all() const { return all_; }
  Int count() const { return places_.length(); }

  /// How many may call it at once.
  Int threads() const { return carried_.empty() ? threads_for(all_) : 1; }

  /// The outputs for one of the chosen samples. With state, each must come later than the one before.
  Tensors operator()(Int sample, const Watcher& watcher = {}, const OperandWatcher& before = {}) {
    if (carried_.empty()) return (*run_)(all_.inputs(run_->graph(), places_[sample]), watcher, before);
    while (calls_ < places_[sample]) call_next({}, {});
    return call_next(watcher, before);
  }

 private:
  Tensors call_next(const Watcher& watcher, const OperandWatcher& before) {
    Tensors inputs = all_.inputs(run_->graph(), calls_);
    for (Int i = 0; i < state_.length(); ++i) inputs[carried_[i].input] = std::move(state_[i]);
    Tensors outputs;
    try {
      outputs = (*run_)(inputs, watcher, before);
    } catch (const Refusal& error) {
      if (calls_ == 0) throw;
      fail({"sample ", calls_, " fails on the state that the samples before it left: ", error.what(),
            "; give fewer samples, or an array for each buffer"});
    }
    state_.extend_to(carried_.length());
    for (Int i = 0; i < state_.length(); ++i) state_[i] = outputs[carried_[i].output];
    ++calls_;
    return outputs;
  }

  const TunedInterpreter* run_;
  Samples all_;
  Ints places_;
  List<State> carried_;
  Tensors state_;  // empty before the first call
  Int calls_ = 0;
};

/// `look(sample)` calls for one sample and gives what was seen, and may run on any thread. `gather(seen)` then takes
/// those in order, on this one. So only one for each thread is ever in memory.
template <class Look, class Gather>
void for_each_sample(const SampleCalls& calls, std::string_view stage, Look look, Gather gather) {
  using Seen = decltype(look(Int{}));
  const Int count = calls.count(), threads = calls.threads();
  for (Int first = 0; first < count; first += threads) {
    auto wave = List<Seen>::of_length(std::min(threads, count - first));
    in_parallel(wave.length(), threads, [&](Int i, Int /*worker*/) { wave[i] = look(first + i); });
    for (Seen& seen : wave) gather(seen);
    show_progress(calls.all(), stage, first + wave.length(), count);
  }
}

/// What `watch(seen, value, tensor)` and `before(seen, node, evaluation)` make of all samples, by the address of a
/// value. `Seen` has `add(const Seen&)`.
template <class Seen, class ByValue = Dictionary<const void*, Seen>>
ByValue watch_samples(const TunedInterpreter& run, const Samples& samples, std::string_view stage,
                      std::type_identity_t<Callback<void(ByValue&, Value, const Tensor&)>> watch,
                      std::type_identity_t<Callback<void(ByValue&, const Node&, const Evaluation&)>> before = {}) {
  ByValue all;
  SampleCalls calls(run, samples);
  const auto look = [&](Int sample) {
    ByValue seen;
    const auto see_operands = [&](const Node& node, const Evaluation& e) {
      if (before) before(seen, node, e);
    };
    calls(
        sample, [&](Value value, const Tensor& tensor) { watch(seen, value, tensor); }, see_operands);
    return seen;
  };
  for_each_sample(calls, stage, look, [&](const ByValue& seen) {
    for (const auto& [value, more] : seen) all[value].add(more);
  });
  return all;
}

}  // namespace lowering::detail
