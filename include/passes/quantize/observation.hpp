// What calibrating has seen of one tensor, and the range that it needs.
//
// A mask puts a few huge negative numbers among ordinary ones, and a scale that holds those leaves nothing of these.
#pragma once

#include "../shared/scales.hpp"

namespace lowering::detail {

class Observation {
 public:
  void add(const Tensor& values) {
    all_ = range_of(values, all_);
    if (all_.low > masked_below) {
      unmasked_ = all_;
      return;
    }
    for (Int i = 0; i < values.count(); ++i) {
      const double x = values.real(i);
      if (x > masked_below) unmasked_ = hull(unmasked_, {x, x});
      if (x <= masked_below) highest_masked_ = std::max(highest_masked_, x);
    }
  }

  /// For a tensor whose elements, arranged as `logits`, only a softmax along `axis` reads.
  void add_as_logits(const Tensor& logits, Int axis) {
    const Lanes lanes(logits.shape(), axis);
    for (Int lane = 0; lane < lanes.count(); ++lane) {
      double peak = -infinity;
      for (Int i = 0; i < lanes.length; ++i) peak = std::max(peak, logits.real(lanes.at(lane, i)));
      lowest_weighty_ =
          std::min(lowest_weighty_.value_or(infinity), peak - std::log(static_cast<double>(lanes.length)));
    }
  }

  void add_as_divisor(const Tensor& values) {
    for (Int i = 0; i < values.count(); ++i) least_magnitude_ = std::min(least_magnitude_, std::abs(values.real(i)));
  }

  void add(const Observation& other) {
    least_magnitude_ = std::min(least_magnitude_, other.least_magnitude_);
    all_ = hull(all_, other.all_);
    unmasked_ = hull(unmasked_, other.unmasked_);
    highest_masked_ = std::max(highest_masked_, other.highest_masked_);
    if (other.lowest_weighty_) lowest_weighty_ = std::min(lowest_weighty_.value_or(infinity), *other.lowest_weighty_);
  }

  const Range& all() const { return all_; }
  double least_magnitude() const { return least_magnitude_; }  ///< of a divisor

  /// Empty if no one scale serves. Logits may saturate where all of them together weigh far less than a step.
  std::optional<Range> needed(DType storage) const {
    Range range = all_;
    const double negligible = lowest_weighty_.value_or(-infinity) - (storage == DType::Int8 ? 10 : 16);
    if (negligible - range.low > range.high - negligible) range.low = negligible;
    const double spread = unmasked_.high - unmasked_.low;
    const bool is_drowned = range.low <= masked_below && spread > 0 && spread * 16 < -highest_masked_;
    return is_drowned ? std::nullopt : std::optional(range);
  }

 private:
  static constexpr double masked_below = -900;

  Range all_{0, 0}, unmasked_{0, 0};
  double highest_masked_ = -infinity, least_magnitude_ = infinity;
  std::optional<double> lowest_weighty_;
};

using Observations = Dictionary<const void*, Observation>;  ///< by the address of a value

}  // namespace lowering::detail
