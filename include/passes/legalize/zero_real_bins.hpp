// The spectrum of a real signal is real in its first bin, and in the middle one if the length is even. A kernel may
// leave -0 or rounding noise in their imaginary parts, which turns an angle of pi into one of -pi.
#pragma once

#include "../common.hpp"

namespace lowering {

/// Sets those imaginary parts to 0, where something looks at their sign.
struct ZeroRealBins {
  using matches = Set<RealFft, Fft>;
  using emits = Set<SameOps, Where, Equal, Mul, LogicalOr, SizeOps>;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(const Node& transform, Builder<emits> b) const {
    if (transform.is<Fft>() && !is_zeros(transform.operand(1))) return decline();
    if (!shows_its_sign(transform.result(1))) return decline();
    const Values parts = b.rebuild(transform, transform.operands());
    const Value bin = arange(b, parts[1].size(-1)), is_first = equal(b, bin, 0);
    const Value length = number(b, transform.operand(0).size(-1), DType::Int32);
    const Value is_real = logical_or(b, is_first, equal(b, mul(b, bin, 2), length));
    return Values{parts[0], where(b, is_real, 0, parts[1])};
  }

 private:
  static bool is_zeros(Value x) {
    while (is_any<Expand, Reshape, Permute, Neg>(x.node())) x = x.node().operand(0);
    return detail::is_number(x, 0);
  }

  static bool keeps_zero(const Node& node) {
    if (node.is<Mul>()) return node.operand(0) != node.operand(1);  // a square has no sign
    return node.op().moves_data || is_any<Neg, Add, Sub, Div, Cast, Fft>(node);
  }

  /// Whether it comes to be compared with 0, as an angle does with it.
  static bool shows_its_sign(Value imaginary) {
    ValueMap<char> is_reached;
    for (Values pending{imaginary}; !pending.empty();) {
      const Value x = pending.back();
      pending.pop_back();
      for (const Node* user : x.node().users()) {
        if (!user->operands().contains(x)) continue;
        if (user->is<Less>() && detail::is_number(user->operand(1), 0)) return true;
        if (!keeps_zero(*user)) continue;
        for (const Value result : user->results()) {
          if (std::exchange(is_reached[result], 1) == 0) pending.push_back(result);
        }
      }
    }
    return false;
  }
};

}  // namespace lowering
