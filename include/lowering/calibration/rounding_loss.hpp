// What rounding costs a weight, measured on some of its rows: the sum of the errors, over that of the magnitudes.
//
// Squares would hide the case that matters, where one outlier is kept and leaves all its neighbours at zero.
#pragma once

#include "../../passes/shared/scales.hpp"

namespace lowering::detail {

/// int4 in blocks of 32 costs normally distributed weights 9%, and language models fall apart from about 15% on.
inline constexpr double bearable_loss = 0.12;

inline constexpr double ruinous_loss = 0.15;

/// Some rows of the weight, evenly spread over its first axis.
inline LazyTensor some_rows(const LazyTensor& weight) {
  constexpr Int enough = 4096;  // elements
  const Ints& shape = weight.shape();
  const Int rows = std::clamp<Int>(enough / (weight.count() / shape[0]), std::min<Int>(shape[0], 4), shape[0]);
  const Ints ones = Ints::filled(shape.length(), 1);
  return weight.sliced(Ints::filled(shape.length(), 0), shape.with(0, rows), ones.with(0, shape[0] / rows));
}

inline double rounding_loss(const Tensor& exact, const Tensor& rounded) {
  double error = 0, magnitude = 0;
  for (Int i = 0; i < exact.count(); ++i) {
    error += std::abs(rounded.real(i) - exact.real(i));
    magnitude += std::abs(exact.real(i));
  }
  return magnitude > 0 ? error / magnitude : 0;
}

/// The sum of the magnitudes, in which an outlier counts for no more than eight times the upper quartile. Its own size
/// would hide that it leaves its neighbours at zero. Elements that are nothing even to a float's sum do not count.
inline double magnitude_without_outliers(Reals row) {
  double peak = 0, sum = 0;
  for (double& each : row) {
    each = std::abs(each);
    peak = std::max(peak, each);
  }
  row.erase_if([&](double each) { return !(each > peak * 0x1p-20); });
  if (row.empty()) return 0;
  const auto quartile = row.begin() + row.length() * 3 / 4;
  std::nth_element(row.begin(), quartile, row.end());
  for (const double each : row) sum += std::min(each, 8 * *quartile);
  return sum;
}

/// As rounding_loss(), but against such sums, one for each index of the first axis.
inline double loss_without_outliers(const Tensor& exact, const Tensor& rounded) {
  const Int length = exact.count() / exact.shape()[0];
  double error = 0, magnitude = 0;
  Reals row;
  for (Int i = 0; i < exact.count(); ++i) {
    error += std::abs(rounded.real(i) - exact.real(i));
    row.push_back(exact.real(i));
    if (row.length() == length) magnitude += magnitude_without_outliers(std::exchange(row, {}));
  }
  return magnitude > 0 ? error / magnitude : 0;
}

inline bool bears_int4_blocks(const LazyTensor& matrix, Int block) {
  const LazyTensor rows = some_rows(matrix);
  const auto [integers, scales] = in_int4_blocks(rows, block);
  const Tensor exact = rows.load(), rounded = times_scales(integers.load(), scales.load());
  return loss_without_outliers(exact, rounded) <= bearable_loss;
}

/// Whether rounding to int4, int8 or float16 ruins some channels. A weight that is not finite is refused elsewhere.
inline bool is_ruined_by(DType storage, const LazyTensor& weight, Int axis) {
  const LazyTensor rows = some_rows(weight.permuted(iota(weight.shape().length()).dropping(axis).inserting(0, axis)));
  const Tensor exact = rows.load();
  if (!is_finite(range_of(exact))) return false;
  Tensor rounded = exact.cast(DType::Float16);
  if (storage != DType::Float16) {
    Workspace workspace;
    const Reals scales =
        rounded_by_channel(exact, 0, channel_peaks(exact, 0, workspace), storage).scales.load().reals();
    rounded = snapped(exact, {storage, scales, Ints::filled(scales.length(), 0)});
  }
  return loss_without_outliers(exact, rounded) > ruinous_loss;
}

/// What to tell the user of weights that stay wider for that reason, each given by a node that reads it.
inline List<std::string> notes_on_spared(const Nodes& readers) {
  if (readers.empty()) return {};
  const std::string module = readers[0]->source() ? readers[0]->source()->module : "";
  return {text({"rounding would ruin ", readers.length(), " of the weights", module.empty() ? "" : ", such as that of ",
                module, ", so they stay wider; with --calibrate, the output decides"})};
}

}  // namespace lowering::detail
