// Seeded inputs for a graph, and the test of whether two results are the same.
#pragma once

#include <optional>
#include <string>

#include "interpreter.hpp"

namespace lowering {

/// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// A whole number from `low` to `high`, both included.
  Int between(Int low, Int high) { return low + static_cast<Int>(next() % static_cast<std::uint64_t>(high - low + 1)); }
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  Ints permutation(Int count) {
    Ints order = iota(count);
    for (Int i = count - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
    return order;
  }

  /// Floats are normal. Integers lie in [0, highest].
  Tensor tensor(DType dtype, const Ints& shape, Int highest = 3) {
    Tensor values(dtype, shape);
    for (Int i = 0; i < values.count(); ++i) {
      is_float(dtype) ? values.set_real(i, normal())
                      : values.set_integer(i, between(0, dtype == DType::Bool ? 1 : highest));
    }
    return values;
  }

 private:
  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  std::uint64_t state_;
};

/// A tensor for each input. Symbolic sizes are the example's.
inline Tensors random_inputs(const Graph& graph, std::uint64_t seed = 0, Int highest_integer = 3) {
  Random random(seed);
  Tensors inputs;
  for (const Value input : graph.inputs())
    inputs.push_back(random.tensor(input.dtype(), example_sizes(input.shape()), highest_integer));
  return inputs;
}

/// The largest error, as a share of the largest finite magnitude expected. Where NaN is expected, anything goes.
inline double relative_error(const Tensor& got, const Tensor& wanted) {
  double error = 0;
  double magnitude = 1e-3;  // so that noise around an all-zero result is not a failure
  for (Int i = 0; i < wanted.count(); ++i) {
    const double expected = wanted.real(i);
    if (std::isfinite(expected)) magnitude = std::max(magnitude, std::abs(expected));
    if (std::isnan(expected) || got.real(i) == expected) continue;
    if (std::isnan(got.real(i))) return infinity;
    error = std::max(error, std::abs(got.real(i) - expected));
  }
  return error / magnitude;
}

/// What differs, if anything. Integers and bools must be equal, but may have been narrowed.
inline std::optional<std::string> difference(const Tensors& got, const Tensors& wanted, double tolerance) {
  if (got.size() != wanted.size())
    return detail::text({"there are ", got.size(), " outputs instead of ", wanted.size()});
  for (Int i = 0; i < got.length(); ++i) {
    if (got[i].shape() != wanted[i].shape() || is_float(got[i].dtype()) != is_float(wanted[i].dtype())) {
      return detail::text({"output ", i, " is ", got[i].type(), " instead of ", wanted[i].type()});
    }
    const double rounding = wanted[i].dtype() == DType::BFloat16 ? 3e-2 : 5e-3;
    const double allowed = is_half(wanted[i].dtype()) ? std::max(tolerance, rounding) : tolerance;
    const double error = relative_error(got[i], wanted[i]);
    if (is_float(wanted[i].dtype()) ? error > allowed : got[i].cast(DType::Int64) != wanted[i].cast(DType::Int64)) {
      return detail::text({"output ", i, " is off by ", error, " of its range: ", got[i], " instead of ", wanted[i]});
    }
  }
  return std::nullopt;
}

}  // namespace lowering
