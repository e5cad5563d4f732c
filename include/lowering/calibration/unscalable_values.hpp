// Finds the values whose small elements matter as much as their large ones, so that no one scale serves them.
#pragma once

#include <lowering/eval/int16_tables.hpp>

#include "observation.hpp"

namespace lowering::detail {

/// Whether 1 would be less than four steps of a scale that reaches `high`.
inline bool dwarfs_one(double high, DType storage) { return high > highest_of(storage) / 2; }

/// A large power and the values computed from it, if a logarithm reads them, as in softplus.
inline Values large_powers_under_a_log(Value power, const Observations& seen, DType storage) {
  const auto is_large = [&](Value value) {
    const Observation* observation = seen.find(address_of(value));
    return observation != nullptr && dwarfs_one(observation->all().high, storage);
  };
  if (!is_large(power)) return {};
  Values large{power};
  Dictionary<const void*> reached;
  bool has_log = false;
  for (Int next = 0; next < large.length(); ++next) {
    for (const Node* user : large[next].node().users()) {
      has_log = has_log || user->is<Log>();
      const bool carries = is_any<Arithmetic, ClampedAdd, Abs, Where, Sum, Reshape, Permute>(*user);
      if (carries && is_large(user->result()) && reached.insert(user)) large.push_back(user->result());
    }
  }
  return has_log ? large : Values{};
}

inline OptionalValue divisor_of(const Node& node) {
  if (is_any<Rsqrt, Reciprocal>(node)) return node.operand(0);
  return node.is<Div>() ? OptionalValue(node.operand(1)) : std::nullopt;
}

/// The values from a norm's divisor back to the square that it comes from. Empty for any other divisor.
inline Values back_to_square(Value divisor) {
  constexpr Int longest = 16;
  for (Values chain{divisor}; chain.length() < longest;) {
    const Node& node = chain.back().node();
    if (node.is<Mul>() && node.operand(0) == node.operand(1)) return chain;
    if (is_any<Sum, MeanDim, Sqrt, Clamp, Reshape, Permute, Expand>(node)) {
      chain.push_back(node.operand(0));
      continue;
    }
    if (!is_any<Add, ClampedAdd, Mul, Div, Maximum>(node)) break;
    if (is_constant(node.operand(0)) == is_constant(node.operand(1)) && !node.is<Add>()) break;
    chain.push_back(node.operand(is_constant(node.operand(0)) ? 1 : 0));
  }
  return {};
}

/// The values by which a norm divides, if on some samples its variance is less than four steps of its largest.
inline Values variances_too_far_apart(const Node& division, const Observations& seen, DType storage) {
  const OptionalValue divisor = divisor_of(division);
  const Observation* observation = divisor ? seen.find(address_of(*divisor)) : nullptr;
  if (observation == nullptr) return {};
  Values chain = back_to_square(*divisor);
  double spread = observation->all().high / observation->least_magnitude();
  for (const Value value : chain) {
    if (value.node().is<Sqrt>()) spread *= spread;
  }
  if (chain.empty() || !dwarfs_one(spread, storage)) return {};
  // A small deviation from the mean is lost if the mean is rounded.
  const Value deviation = chain.back().node().operand(0);
  if (made_by<Sub>(deviation) && made_by<MeanDim>(deviation.node().operand(1)))
    chain.append({deviation, deviation.node().operand(1)});
  if (!division.is<Div>()) chain.push_back(division.result());
  return chain;
}

/// The operand and the result of a function that is steep at zero, if on some samples the operand lies within the first
/// four entries of its int16 table. The lines between those are far from the function.
inline Values beyond_an_int16_table(const Node& node, const Observations& seen) {
  const Observation* observation = is_steep_at_zero(node) ? seen.find(address_of(node.operand(0))) : nullptr;
  if (observation == nullptr) return {};
  const double reach = std::max(observation->all().high, -observation->all().low);
  const double entry = reach * Table::spacing / highest_of(DType::Int16);
  return observation->least_magnitude() < 4 * entry ? Values{node.operand(0), node.result()} : Values{};
}

}  // namespace lowering::detail
