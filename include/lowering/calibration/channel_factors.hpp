// How far to shrink the channels of a tensor that stand out, if those who read it make up for that.
//
// A tensor has one step for all channels, so its largest channel sets the noise of all. Shrinking that one makes the
// step finer, but the weights that make up for it larger, and their own step coarser.
#pragma once

#include <lowering/eval/float_matrix.hpp>

#include "../../passes/shared/scales.hpp"

namespace lowering::detail {

/// What the samples show of each channel, which is along the last axis.
struct ChannelSums {
  struct Channel {
    double low = 0, high = 0, magnitudes = 0, squares = 0;
  };

  List<Channel> channels;
  double count = 0;

  void add(const Tensor& x) {
    channels.extend_to(x.shape().back());
    for (const Int *cell = x.cells(), *end = cell + x.count(); cell != end; ++count) {
      for (Channel& channel : channels) {
        const auto value = std::bit_cast<double>(*cell++);
        channel = {std::min(channel.low, value), std::max(channel.high, value), channel.magnitudes + std::abs(value),
                   channel.squares + value * value};
      }
    }
  }

  void add(const ChannelSums& other) {
    channels.extend_to(other.channels.length());
    for (Int c = 0; c < other.channels.length(); ++c) {
      const Channel &a = channels[c], &b = other.channels[c];
      channels[c] = {std::min(a.low, b.low), std::max(a.high, b.high), a.magnitudes + b.magnitudes,
                     a.squares + b.squares};
    }
    count += other.count;
  }

  /// The factor for each channel. A strength of 1 shrinks large channels to the median. Smaller ones are left alone.
  Reals factors(double strength) const {
    Reals reaches;
    for (const Channel& channel : channels) reaches.push_back(std::max(channel.high, -channel.low));
    Reals sorted = reaches;
    std::sort(sorted.begin(), sorted.end());
    const double ordinary = std::max(sorted[sorted.length() / 2], sorted.back() / 1024);
    for (double& each : reaches)
      each = each > ordinary ? round_to(DType::Float32, std::pow(each / ordinary, strength)) : 1;
    return reaches;
  }

  /// The span of all channels, each divided by its factor.
  double span(const Reals& factors) const {
    Range all{0, 0};
    for (Int c = 0; c < channels.length(); ++c)
      all = hull(all, {channels[c].low / factors[c], channels[c].high / factors[c]});
    return all.high - all.low;
  }

  /// An estimate of Histogram::int8_loss() for the shrunken channels.
  double int8_loss() const {
    double magnitudes = 0;
    for (const Channel& channel : channels) magnitudes += channel.magnitudes;
    const double mean = magnitudes / count / static_cast<double>(channels.length());
    return span(Reals::filled(channels.length(), 1)) / 255 / 4 / mean;
  }
};

/// Some rows of a dense layer's weight, and how many each stands for.
struct WeightRows {
  FloatMatrix rows;
  double share = 1;
};

struct ChannelFactors {
  Reals factors;
  double gain = 1;  ///< the noise without them, over the noise with them
  double loss = 0;  ///< what int8 costs the tensor without them
};

class ChannelNoise {
 public:
  /// `importance` is how much of each channel's noise the readers pass on. `weights` are rounded to int8.
  ChannelNoise(const std::array<ChannelSums, 2>& halves, Reals importance, List<WeightRows> weights, DType storage)
      : halves_(&halves),
        sums_(halves[0]),
        importance_(std::move(importance)),
        weights_(std::move(weights)),
        steps_(2 * highest_of(storage)) {
    sums_.add(halves[1]);
  }

  ChannelFactors best() const {
    ChannelFactors best{Reals::filled(sums_.channels.length(), 1), 1, sums_.int8_loss()};
    const double plain = noise(best.factors);
    for (const double strength : {0.25, 0.5, 0.75}) {
      if (overflow(strength) > 1.25 * overflow(0)) break;
      const Reals factors = sums_.factors(strength);
      const double gain = plain / noise(factors);
      if (std::isfinite(gain) && gain > best.gain) best = {factors, gain, best.loss};
    }
    return best;
  }

 private:
  /// How far one half of the samples goes beyond the range that the other would get. Channels that are quiet only by
  /// chance, as those after a ReLU are, saturate on new inputs once the large ones no longer leave them room.
  double overflow(double strength) const {
    double most = 1;
    for (const std::size_t half : {0U, 1U}) {
      const ChannelSums& known = halves_->at(half);
      const Reals factors = known.factors(strength);
      most = std::max(most, halves_->at(1 - half).span(factors) / known.span(factors));
    }
    return most;
  }

  double noise(const Reals& factors) const {
    constexpr double left_by_feedback = 0.25;
    double passed_on = 0, energy = 0;
    for (Int c = 0; c < factors.length(); ++c) {
      passed_on += importance_[c] * factors[c] * factors[c];
      energy += sums_.channels[c].squares / sums_.count / (factors[c] * factors[c]);
    }
    double total = std::pow(sums_.span(factors) / steps_, 2) * passed_on;
    for (const WeightRows& weight : weights_) total += left_by_feedback * energy * squared_steps(weight, factors);
    return total;
  }

  /// Summed over the rows, and over the taps of each.
  static double squared_steps(const WeightRows& weight, const Reals& factors) {
    const Int taps = weight.rows.columns() / factors.length();
    double sum = 0;
    for (Int r = 0; r < weight.rows.rows(); ++r) {
      const float* element = weight.rows.row(r);
      double peak = 0;
      for (Int tap = 0; tap < taps; ++tap) {
        for (const double factor : factors) peak = std::max(peak, std::abs(*element++) * factor);
      }
      sum += std::pow(peak / 127, 2);
    }
    return sum * weight.share * static_cast<double>(taps);
  }

  const std::array<ChannelSums, 2>* halves_;
  ChannelSums sums_;
  Reals importance_;
  List<WeightRows> weights_;
  double steps_;
};

}  // namespace lowering::detail
