// Rounds the columns of a weight one after another, and lets those that are left make up for the errors so far, as far
// as their inputs go together. This is GPTQ (Frantar et al., 2022), in the form that needs no inverse.
//
// With errors e in a row and the inputs' covariance L Lᵀ, the noise of that row's output is |e L|². Element k of e L
// has only the errors from column k on. So going from the last column to the first, each can bring its own to zero.
#pragma once

#include "layer_inputs.hpp"

namespace lowering::detail {

inline constexpr Int feedback_panel = 32;  // columns. What lies outside a panel is summed by a matrix product.

/// Turns the lower half of a symmetric matrix into L. False if it is not positive definite.
inline bool factorize(FloatMatrix& matrix) {
  const Int size = matrix.rows();
  for (Int first = 0; first < size; first += feedback_panel) {
    const Int width = std::min(feedback_panel, size - first);
    FloatMatrix done(size - first, width);
    math_kernels.add_products(matrix.part(first, 0, size - first, first), matrix.part(first, 0, width, first),
                              done.whole_place());
    for (Int i = first; i < size; ++i) {
      float* const row = matrix.row(i);
      for (Int k = first; k < std::min(first + width, i + 1); ++k) {
        const float* const pivot = matrix.row(k);
        float rest = row[k] - done.row(i - first)[k - first];
        for (Int j = first; j < k; ++j) rest -= row[j] * pivot[j];
        if (k == i && !(rest > 0)) return false;
        row[k] = k == i ? std::sqrt(rest) : rest / pivot[k];
      }
    }
  }
  return true;
}

struct Feedback {
  Ints order;          ///< of the weight's columns. Those with the largest inputs are last, and so are rounded first.
  FloatMatrix shares;  ///< [k, j]: how much of the error at place j is added to place k before it
};

/// The feedback for the columns from `first` on, whose sums are `products`. With `centred`, a bias corrects the mean.
inline Feedback feedback_for(const RowSums& sums, const FloatMatrix& products, Int first, bool centred) {
  const Int size = products.rows();
  Reals means = Reals::filled(size, 0), variances;
  for (Int i = 0; i < size && centred; ++i) means[i] = sums.mean(first + i);
  const auto covariance = [&](Int i, Int j) {
    return products.row(std::max(i, j))[std::min(i, j)] / sums.count() - means[i] * means[j];
  };
  for (Int i = 0; i < size; ++i) variances.push_back(std::max(covariance(i, i), 0.0));
  Ints order = iota(size);
  std::stable_sort(order.begin(), order.end(), [&](Int a, Int b) { return variances[a] < variances[b]; });

  // With few rows, columns seem related by chance, and inputs that happened to be quiet seem not to matter.
  const double trust = sums.count() / (sums.count() + static_cast<double>(size) / 4);
  const double floor = 0.01 * variances[order[size / 2]] + 1e-4 * variances[order.back()];
  FloatMatrix lower(size, size);
  for (Int i = 0; i < size; ++i) {
    for (Int j = 0; j < i; ++j) lower.row(i)[j] = static_cast<float>(trust * covariance(order[i], order[j]));
    lower.row(i)[i] = static_cast<float>(variances[order[i]] + floor);
  }
  Feedback feedback{order, factorize(lower) ? lower.transposed() : FloatMatrix(size, size)};
  for (Int k = 0; k < size; ++k) {
    float* const row = feedback.shares.row(k);
    for (Int j = k + 1; j < size && row[k] > 0; ++j) row[j] /= row[k];
  }
  for (Int& column : feedback.order) column += first;
  return feedback;
}

/// The values that the elements of a weight can take. Runs of equal length each have a scale.
struct Grid {
  Floats scales;
  Range limits;  ///< of the integers
};

/// Sets the columns of `integers` that the feedback is about.
inline void round_with_feedback(const FloatMatrix& weight, const Grid& grid, const Feedback& feedback,
                                Tensor& integers) {
  const Int size = feedback.order.length(), run = weight.values().length() / grid.scales.length();
  const auto low = static_cast<float>(grid.limits.low), high = static_cast<float>(grid.limits.high);
  FloatMatrix errors(weight.rows(), size);
  for (Int end = size; end > 0; end -= feedback_panel) {
    const Int first = std::max<Int>(end - feedback_panel, 0), width = end - first;
    FloatMatrix owed(weight.rows(), width);
    math_kernels.add_products(errors.part(0, end, weight.rows(), size - end),
                              feedback.shares.part(first, end, width, size - end), owed.whole_place());
    for (Int r = 0; r < weight.rows(); ++r) {
      float* const error = errors.row(r);
      for (Int k = end - 1; k >= first; --k) {
        const Int place = r * weight.columns() + feedback.order[k];
        const float exact = weight.values()[place], scale = grid.scales[place / run];
        const float* const shares = feedback.shares.row(k);
        float wanted = exact + owed.row(r)[k - first];
        for (Int j = end - 1; j > k; --j) wanted += error[j] * shares[j];
        const float steps = scale != 0 ? std::rint(std::clamp(wanted / scale, low, high)) : 0;
        integers.cells()[place] = static_cast<Int>(steps);
        error[k] = exact - steps * scale;
      }
    }
  }
}

}  // namespace lowering::detail
