// How the elements of a tensor are spread, and what a range would cost them.
#pragma once

#include "../../passes/shared/scales.hpp"

namespace lowering::detail {

/// Sixteen bins to an octave, on each side of zero. So it needs no range beforehand, and counts add up exactly.
class Histogram {
 public:
  /// Returns the range of the elements and zero, which is not finite if any of them is not.
  Range add(const Tensor& values) {
    if (listed_.length() + values.count() > most_listed) start_counting();
    Int* const counts = counts_.empty() ? nullptr : counts_.data();
    std::uint64_t most_negative = 0;  // as bits, which are ordered as the magnitudes are
    Int most_positive = 0;
    for (const Int *cell = values.cells(), *end = cell + values.count(); cell != end; ++cell) {
      const auto bits = static_cast<std::uint64_t>(*cell);
      most_negative = std::max(most_negative, bits);
      most_positive = std::max(most_positive, *cell);
      const Int bin = std::clamp<Int>(static_cast<Int>(bits >> 48 & 0x7fff) - first_bin, 0, per_side - 1);
      const Int place = bin + static_cast<Int>(bits >> 63) * per_side;
      if (counts != nullptr) {
        ++counts[place];
      } else {
        listed_.push_back(place);
      }
    }
    const Range range{std::min(std::bit_cast<double>(most_negative), 0.0), std::bit_cast<double>(most_positive)};
    return std::isnan(range.low) || std::isnan(range.high) ? Range{} : range;
  }

  void add(const Histogram& other) {
    listed_.append(other.listed_);
    if (listed_.length() > most_listed || !counts_.empty() || !other.counts_.empty()) start_counting();
    for (Int i = 0; i < other.counts_.length(); ++i) counts_[i] += other.counts_[i];
  }

  /// The part of `whole` in which 256 steps, with all else saturated, have the least squared error.
  Range least_error_range(Range whole) const {
    const double reach = std::max(whole.high, -whole.low);
    if (reach < 0x1p-12 || reach > 0x1p22) return whole;  // the bins do not resolve it
    const List<Bin> all = filled_bins(whole);
    Range best = whole;
    double least = squared_error(all, best);
    for (double Range::*end : {&Range::high, &Range::low, &Range::high}) {
      Range tried = best;
      for (tried.*end = whole.*end; std::abs(tried.*end) * 8 > std::abs(whole.*end); tried.*end *= 0.96) {
        const double error = squared_error(all, tried);
        if (error >= least) continue;
        least = error;
        best = tried;
      }
    }
    return best;
  }

  /// What 256 steps cost the elements in `range`: the sum of the errors, over that of the magnitudes. Squares would
  /// hide the case that matters, where a few outliers leave all others a step or two.
  double int8_loss(Range range) const {
    const double step = (range.high - range.low) / 255;
    double error = 0, magnitude = 0;
    for (const Bin& bin : filled_bins({-infinity, infinity})) {
      if (bin.middle < range.low * 1.1 || bin.middle > range.high * 1.1) continue;
      error += bin.count * std::min(std::abs(bin.middle), step / 4);
      magnitude += bin.count * std::abs(bin.middle);
    }
    return magnitude > 0 ? error / magnitude : 0;
  }

 private:
  static constexpr Int first_bin = Int{1023 - 24} * 16, per_side = Int{48} * 16, bins = 2 * per_side;

  static constexpr Int most_listed = 256;

  void start_counting() {
    counts_.extend_to(bins);
    for (const Int place : std::exchange(listed_, {})) ++counts_[place];
  }

  struct Bin {
    double middle, count;
  };

  /// Without the bins that hold zero, which is always exact.
  List<Bin> filled_bins(Range whole) const {
    List<Bin> filled;
    const auto add_bin = [&](Int i, Int count) {
      if (count == 0 || i % per_side == 0) return;
      const double magnitude = std::bit_cast<double>((i % per_side + first_bin) << 48 | Int{1} << 47);
      const double middle = std::clamp(i < per_side ? magnitude : -magnitude, whole.low, whole.high);
      filled.push_back({middle, static_cast<double>(count)});
    };
    for (Int i = 0; i < counts_.length(); ++i) add_bin(i, counts_[i]);
    Ints sorted = listed_;
    std::sort(sorted.begin(), sorted.end());
    for (auto run = sorted.begin(); run != sorted.end();) {
      const auto next = std::upper_bound(run, sorted.end(), *run);
      add_bin(*run, next - run);
      run = next;
    }
    return filled;
  }

  static double squared_error(const List<Bin>& all, Range range) {
    const double step = (range.high - range.low) / 255, noise = step * step / 12;
    double error = 0;
    for (const Bin& bin : all) {
      const double lost = bin.middle - std::clamp(bin.middle, range.low, range.high);
      error += bin.count * (lost * lost + std::min(bin.middle * bin.middle, noise));
    }
    return error;
  }

  // An unrolled sequence has many thousand small tensors. Until there are enough to count, each element's bin is
  // listed.
  Ints listed_, counts_;
};

}  // namespace lowering::detail
