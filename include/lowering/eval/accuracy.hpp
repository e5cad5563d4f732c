// How near a quantized graph comes to the one that it was made from.
#pragma once

#include "output_parts.hpp"
#include "sample_runs.hpp"

namespace lowering {

namespace detail {

/// The indices of the outputs that are no state.
inline Ints user_outputs(const Graph& graph) {
  auto is_state = List<char>::of_length(graph.outputs().length());
  for (const State& state : graph.states()) is_state[state.output] = 1;
  Ints outputs = iota(is_state.length());
  outputs.erase_if([&](Int i) { return is_state[i] != 0; });
  return outputs;
}

/// The float values from which outputs such as labels are computed without another float on the way.
inline Values last_floats(const Graph& graph) {
  Values pending = graph.output_values().picked(user_outputs(graph)), found;
  pending.erase_if([](Value output) { return is_float(output.dtype()); });
  Dictionary<const void*> visited;
  for (Int next = 0; next < pending.length(); ++next) {
    const Node& node = pending[next].node();
    for (const Value operand : visited.insert(&node) ? node.operands() : Values{}) {
      if (!is_stored_weight(operand)) (is_float(operand.dtype()) ? found : pending).push_back(operand);
    }
  }
  return found;
}

/// With those as further outputs, so that they are measured.
inline Graph with_last_floats(Graph graph) {
  for (const Value value : last_floats(graph)) graph.add_output(value);
  return graph;
}

}  // namespace detail

/// The ratio of signal to noise at the float outputs of graphs, against one graph, on samples. An output that is a
/// concatenation is also measured part by part. Each graph carries its own state from sample to sample.
///
/// The signal is an output's variation about its mean, since an offset that all its elements share says nothing. That
/// of an output of one element is its size. In float16 that goes for up to seven, since one example may be all there
/// is, and a few numbers can lie close together by chance.
class AccuracyMeter {
 public:
  static constexpr double exact = 200;  ///< dB, for no noise at all

  /// The reference must outlive it, unchanged. Its results are kept, as far as they fit in some tens of megabytes.
  AccuracyMeter(const Graph& reference, Samples samples)
      : run_reference_(reference), samples_(std::move(samples)), parts_(reference) {
    const Values outputs = reference.output_values();
    measured_ = detail::user_outputs(reference);
    measured_.erase_if([&](Int i) { return !is_float(outputs[i].dtype()); });
  }

  /// The signal to noise in dB of the output or part where it is lowest. Empty if no output is float. `precision` is
  /// that of `graph` alone.
  std::optional<double> sqnr_db(const Graph& graph, std::string_view stage = "measuring",
                                FloatPrecision precision = FloatPrecision::Full) {
    if (measured_.empty()) return std::nullopt;
    const TunedInterpreter run(graph, {}, precision);
    const double fewest = precision == FloatPrecision::Full ? 2 : 8;
    detail::SampleCalls reference(run_reference_, samples_), calls(run, samples_);
    const auto look = [&](Int sample) {
      Compared compared{sample < kept_.length() ? kept_[sample] : wanted_of(reference, sample), {}, sample};
      const Tensors got = calls(sample);
      for (Int i = 0; i < measured_.length(); ++i)
        compared.sums.push_back(sums_by_part(got[measured_[i]], compared.wanted[i], fewest));
      return compared;
    };
    auto totals = List<List<Sums>>::of_length(measured_.length());
    detail::for_each_sample(calls, stage, look, [&](Compared& compared) {
      for (Int i = 0; i < totals.length(); ++i) {
        totals[i].extend_to(compared.sums[i].length());
        for (Int part = 0; part < compared.sums[i].length(); ++part) totals[i][part].add(compared.sums[i][part]);
      }
      if (compared.sample == kept_.length()) keep(std::move(compared.wanted));
    });
    double lowest = exact;
    for (const List<Sums>& output : totals) {
      for (const Sums& sums : output.first(1) + pooled(output.from(1))) lowest = std::min(lowest, decibels(sums));
    }
    return lowest;
  }

 private:
  struct Sums {
    double signal = 0, noise = 0, count = 0;

    void add(const Sums& more) { *this = {signal + more.signal, noise + more.noise, count + more.count}; }
    double power() const { return signal / count; }
  };

  struct Wanted {
    Tensor values;
    std::optional<Tensor> parts;
  };

  struct Compared {
    List<Wanted> wanted;
    List<List<Sums>> sums;
    Int sample = 0;
  };

  List<Wanted> wanted_of(detail::SampleCalls& reference, Int sample) const {
    detail::OutputParts::Labels labels;
    Tensors results =
        reference(sample, {}, [&](const Node& node, const Evaluation& e) { parts_.follow(node, e, labels); });
    const Values outputs = run_reference_.graph().output_values();
    List<Wanted> wanted;
    for (const Int i : measured_) {
      const Tensor* parts = labels.find(&outputs[i].node());
      wanted.push_back({std::move(results[i]), parts != nullptr ? std::optional(*parts) : std::nullopt});
    }
    return wanted;
  }

  /// The sums for the whole output, and then those for each of its parts.
  List<Sums> sums_by_part(const Tensor& got, const Wanted& wanted, double fewest) const {
    const Sums whole = sums_of(got, wanted.values, nullptr, fewest)[0];
    return wanted.parts ? sums_of(got, wanted.values, &*wanted.parts, fewest).with(0, whole) : List<Sums>{whole};
  }

  /// Elements that are not finite in the reference do not count. A selection of another length is all noise.
  List<Sums> sums_of(const Tensor& got, const Tensor& wanted, const Tensor* parts, double fewest) const {
    auto sums = List<Sums>::of_length(parts != nullptr ? parts_.count() : 1);
    Reals means = Reals::filled(sums.length(), 0), sizes = means;
    const auto part_of = [&](Int i) { return parts != nullptr ? parts->integer(i) : 0; };
    for (Int i = 0; i < wanted.count(); ++i) {
      const Int part = part_of(i);
      if (std::isfinite(wanted.real(i))) means[part] += (wanted.real(i) - means[part]) / ++sums[part].count;
    }
    for (Int i = 0; i < wanted.count(); ++i) {
      if (!std::isfinite(wanted.real(i))) continue;
      const Int part = part_of(i);
      sums[part].signal += std::pow(wanted.real(i) - means[part], 2);
      sums[part].noise += std::pow((got.count() == wanted.count() ? got.real(i) : 0) - wanted.real(i), 2);
      sizes[part] += std::pow(wanted.real(i), 2);
    }
    for (Int part = 0; part < sums.length(); ++part) {
      if (sums[part].signal == 0 || sums[part].count < fewest) sums[part].signal = sizes[part];
    }
    return sums;
  }

  /// Pools parts of like size. Among many, such as the steps of a sequence, one would look bad by chance.
  static List<Sums> pooled(List<Sums> parts) {
    constexpr Int most_apart = 8;
    parts.erase_if([](const Sums& part) { return !(part.signal > 0); });
    if (parts.length() <= most_apart) return parts;
    std::stable_sort(parts.begin(), parts.end(), [](const Sums& a, const Sums& b) { return a.power() > b.power(); });
    List<Sums> pools;
    double largest = 0;  // of the last pool
    for (const Sums& part : parts) {
      if (pools.empty() || part.power() * 16 < largest) {
        pools.emplace_back();
        largest = part.power();
      }
      pools.back().add(part);
    }
    return pools;
  }

  static double decibels(const Sums& sums) {
    if (sums.noise == 0) return exact;
    const double ratio = 10 * std::log10(sums.signal / sums.noise);
    return std::isnan(ratio) ? -exact : std::clamp(ratio, -exact, exact);
  }

  void keep(List<Wanted> outputs) {
    constexpr Int room = 1 << 23;  // elements
    for (const Wanted& output : outputs) kept_elements_ += output.values.count() * (output.parts ? 2 : 1);
    kept_elements_ = std::min(kept_elements_, room);
    if (kept_elements_ < room) kept_.push_back(std::move(outputs));
  }

  TunedInterpreter run_reference_;
  Samples samples_;
  detail::OutputParts parts_;
  Ints measured_;  // the indices of outputs
  List<List<Wanted>> kept_;
  Int kept_elements_ = 0;
};

}  // namespace lowering
