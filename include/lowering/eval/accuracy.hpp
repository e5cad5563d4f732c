// How near a quantized graph comes to the one that it was made from.
#pragma once

#include "sample_runs.hpp"

namespace lowering {

/// The ratio of signal to noise at the float outputs of graphs, against one graph, on samples.
///
/// The signal is an output's variation about its mean, since an offset that all its elements share says nothing. That
/// of an output of one element is its size.
class AccuracyMeter {
 public:
  static constexpr double exact = 200;  ///< dB, for no noise at all

  /// The reference must outlive it, unchanged. Its results are kept, as far as they fit in some tens of megabytes.
  AccuracyMeter(const Graph& reference, Samples samples)
      : reference_(&reference), run_reference_(reference), samples_(std::move(samples)) {}

  /// In dB, of the output where it is lowest. Empty if no output is float.
  std::optional<double> sqnr_db(const Graph& graph, std::string_view stage = "measuring") {
    const TunedInterpreter run(graph);
    const auto look = [&](Int sample, const Tensors& inputs) {
      Compared compared{sample < kept_.length() ? kept_[sample] : run_reference_(inputs), {}, sample};
      const Tensors got = run(inputs);
      for (Int i = 0; i < user_outputs(); ++i) compared.sums.push_back(sums_of(got[i], compared.wanted[i]));
      return compared;
    };
    auto totals = List<Sums>::of_length(user_outputs());
    detail::for_each_sample(*reference_, samples_, stage, look, [&](Compared& compared) {
      for (Int i = 0; i < totals.length(); ++i) {
        totals[i].signal += compared.sums[i].signal;
        totals[i].noise += compared.sums[i].noise;
      }
      if (compared.sample == kept_.length()) keep(std::move(compared.wanted));
    });
    std::optional<double> lowest;
    for (Int i = 0; i < totals.length(); ++i) {
      if (is_float(reference_->output_values()[i].dtype()))
        lowest = std::min(lowest.value_or(exact), decibels(totals[i]));
    }
    return lowest;
  }

 private:
  struct Sums {
    double signal = 0, noise = 0;
  };

  struct Compared {
    Tensors wanted;
    List<Sums> sums;
    Int sample = 0;
  };

  Int user_outputs() const { return reference_->outputs().length() - reference_->states().length(); }

  /// Elements that are not finite in the reference do not count.
  static Sums sums_of(const Tensor& got, const Tensor& wanted) {
    require(got.count() == wanted.count(), {"an output has the shape ", got.shape(), ", not ", wanted.shape()});
    double mean = 0, count = 0;
    for (Int i = 0; i < wanted.count(); ++i) {
      if (std::isfinite(wanted.real(i))) mean += (wanted.real(i) - mean) / ++count;
    }
    Sums sums;
    double size = 0;
    for (Int i = 0; i < wanted.count(); ++i) {
      if (!std::isfinite(wanted.real(i))) continue;
      sums.signal += std::pow(wanted.real(i) - mean, 2);
      sums.noise += std::pow(got.real(i) - wanted.real(i), 2);
      size += std::pow(wanted.real(i), 2);
    }
    if (sums.signal == 0) sums.signal = size;
    return sums;
  }

  static double decibels(const Sums& sums) {
    if (sums.noise == 0) return exact;
    const double ratio = 10 * std::log10(sums.signal / sums.noise);
    return std::isnan(ratio) ? -exact : std::clamp(ratio, -exact, exact);
  }

  void keep(Tensors outputs) {
    constexpr Int room = 1 << 23;  // elements
    for (const Tensor& output : outputs) kept_elements_ += output.count();
    kept_elements_ = std::min(kept_elements_, room);
    if (kept_elements_ < room) kept_.push_back(std::move(outputs));
  }

  const Graph* reference_;
  TunedInterpreter run_reference_;
  Samples samples_;
  List<Tensors> kept_;
  Int kept_elements_ = 0;
};

}  // namespace lowering
