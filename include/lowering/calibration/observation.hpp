// What calibrating has seen of one tensor, and the range that it needs.
//
// A mask puts a few huge negative numbers among ordinary ones, and a scale that holds those leaves nothing of these.
#pragma once

#include "histogram.hpp"

namespace lowering::detail {

class Observation {
 public:
  void add(const Tensor& values) {
    all_ = hull(all_, histogram_.add(values));
    if (all_.low > masked_below) {
      bands_[0] = all_;
      return;
    }
    for (Int i = 0; i < values.count(); ++i) {
      const double x = values.real(i);
      widen_band(x <= masked_below && x > -infinity ? std::ilogb(x) : 0, {x, x});
    }
  }

  /// For a tensor whose elements, arranged as `logits`, only a softmax along `axis` reads.
  void add_as_logits(const Tensor& logits, Int axis) {
    const Lanes lanes(logits.shape(), axis);
    for (Int lane = 0; lane < lanes.count(); ++lane) {
      double peak = -infinity;
      const Int* const first = logits.cells() + lanes.at(lane, 0);
      for (Int i = 0; i < lanes.length; ++i) peak = std::max(peak, std::bit_cast<double>(first[i * lanes.inner]));
      lowest_weighty_ =
          std::min(lowest_weighty_.value_or(infinity), peak - std::log(static_cast<double>(lanes.length)));
    }
  }

  void add_magnitudes(const Tensor& values) {
    for (Int i = 0; i < values.count(); ++i) least_magnitude_ = std::min(least_magnitude_, std::abs(values.real(i)));
  }

  /// Records the least and the largest element of a tensor of any dtype, to tell whether it differs between samples.
  void add_extremes(const Tensor& values) {
    for (Int i = 0; i < values.count(); ++i) extremes_ = hull(extremes_, {values.real(i), values.real(i)});
    extremes_count_ += values.count();
  }

  void add(const Observation& other) {
    extremes_ = hull(extremes_, other.extremes_);
    extremes_count_ += other.extremes_count_;
    least_magnitude_ = std::min(least_magnitude_, other.least_magnitude_);
    all_ = hull(all_, other.all_);
    histogram_.add(other.histogram_);
    for (Int band = 0; band < other.bands_.length(); ++band) {
      if (other.bands_[band]) widen_band(band, *other.bands_[band]);
    }
    if (other.lowest_weighty_) lowest_weighty_ = std::min(lowest_weighty_.value_or(infinity), *other.lowest_weighty_);
  }

  const Range& all() const { return all_; }
  const Histogram& histogram() const { return histogram_; }
  double least_magnitude() const { return least_magnitude_; }  ///< if magnitudes were added

  /// The number that every element had in every sample, if there is one. A single element counts only if it is 0.
  std::optional<double> point() const {
    const bool is_unmoved = extremes_.low == extremes_.high && (extremes_count_ > 1 || extremes_.low == 0);
    return is_unmoved ? std::optional(extremes_.low) : std::nullopt;
  }

  /// The range that the scale must hold, if one scale can serve. Very low logits may saturate, since they weigh
  /// nothing.
  std::optional<Range> needed(DType storage) const {
    Range range = all_;
    const bool is_narrow = storage == DType::Int8;
    const double negligible = lowest_weighty_.value_or(-infinity) - (is_narrow ? 10 : 16);
    const double span = range.high - negligible, step = span / (is_narrow ? 255 : 65535);
    if (negligible - range.low > span) range.low = negligible - 4 * step;  // rounding may lower a peak by some steps
    return is_drowned(range.low) ? std::nullopt : std::optional(range);
  }

 private:
  static constexpr double masked_below = -900;

  void widen_band(Int band, Range more) {
    bands_.extend_to(band + 1);
    bands_[band] = hull(bands_[band].value_or(more), more);
  }

  /// Whether, above `low`, a wide gap parts huge negative numbers from all the others.
  bool is_drowned(double low) const {
    Range others = *bands_[0];
    for (const std::optional<Range>& band : bands_.from(1)) {
      if (!band || low > masked_below) continue;
      const double spread = others.high - others.low;
      if (spread > 0 && spread * 16 < -std::max(band->high, low)) return true;
      others = hull(others, *band);
    }
    return false;
  }

  Range all_{0, 0}, extremes_{infinity, -infinity};
  Int extremes_count_ = 0;
  Histogram histogram_;
  List<std::optional<Range>> bands_{
      Range{0, 0}};  // the ordinary numbers, then the huge negative ones by their exponent
  double least_magnitude_ = infinity;
  std::optional<double> lowest_weighty_;
};

using Observations = Dictionary<const void*, Observation>;  ///< by the address of a value

}  // namespace lowering::detail
