// A Python float in the arithmetic of sizes, as in int(x.shape[1] * 0.3), and the whole numbers that it rounds to.
//
// Files compute sizes in integers. So a float is followed as the fraction that it stands for, and is rounded only where
// that provably gives what Python's doubles do.
#pragma once

#include <cmath>
#include <lowering/types/size.hpp>

namespace lowering::detail {

/// The denominator of the simplest fraction that rounds to this double, if that fraction is short.
inline std::optional<Int> simplest_denominator(double number) {
  constexpr Int largest = 4096;
  for (Int denominator = 1; denominator <= largest && std::abs(number) < 0x1p31; ++denominator) {
    const auto q = static_cast<double>(denominator);
    if (std::round(number * q) / q == number) return denominator;
  }
  return std::nullopt;
}

class RealSize {
 public:
  explicit RealSize(const Size& whole) : numerator_(whole) {
    if (whole.is_fixed()) number_ = static_cast<double>(whole.fixed());
  }

  /// The number, as the simplest fraction that it is the nearest double to.
  explicit RealSize(double number) : number_(number), accuracy_(Accuracy::Unknown) {
    const std::optional<Int> denominator = simplest_denominator(number);
    if (!denominator) return;
    const auto q = static_cast<double>(*denominator);
    const double p = std::round(number * q);
    numerator_ = static_cast<Int>(p);
    denominator_ = *denominator;
    excess_ = std::fma(number, q, -p);
    excess_per_ = p;
    accuracy_ = excess_ == 0 ? Accuracy::Exact : Accuracy::Rounded;
  }

  friend RealSize operator+(const RealSize& a, const RealSize& b) {
    if (a.number_ && b.number_) return RealSize(*a.number_ + *b.number_);
    require_known(a.is_exact() && b.is_exact());
    return {a.numerator_ * b.denominator_ + b.numerator_ * a.denominator_, a.denominator_ * b.denominator_};
  }

  friend RealSize operator*(const RealSize& a, const RealSize& b) {
    if (a.number_ && b.number_) return RealSize(*a.number_ * *b.number_);
    if (b.number_) return b * a;
    require_known(b.is_exact() && (a.is_exact() || (a.number_ > 0 && b.numerator_.range().low >= 0)));
    RealSize product = a;
    product.number_.reset();
    product.numerator_ = a.numerator_ * b.numerator_;
    product.denominator_ = a.denominator_ * b.denominator_;
    return product;
  }

  friend RealSize operator/(const RealSize& a, const RealSize& b) {
    if (a.number_ && b.number_) return RealSize(*a.number_ / *b.number_);
    require_known(a.is_exact() && b.is_exact() && b.numerator_.range().low > 0);
    RealSize quotient{a.numerator_ * b.denominator_, a.denominator_ * b.numerator_};
    const bool only_scales = quotient.denominator_.is_fixed() &&
                             std::has_single_bit(static_cast<std::uint64_t>(quotient.denominator_.fixed()));
    quotient.accuracy_ = only_scales ? Accuracy::Exact : Accuracy::Rounded;
    return quotient;
  }

  /// A whole number with the sign of a - b.
  friend Size sign_of_difference(const RealSize& a, const RealSize& b) {
    if (a.number_ && b.number_) return (*a.number_ > *b.number_ ? 1 : 0) - (*a.number_ < *b.number_ ? 1 : 0);
    require_known(a.is_rounded_once() && b.is_rounded_once());
    return a.numerator_ * b.denominator_ - b.numerator_ * a.denominator_;
  }

  /// Throws if a dynamic size goes into it.
  double number() const {
    require_known(number_.has_value());
    return number_.value_or(0);
  }

  Size floor() const {
    if (number_) return whole(std::floor(*number_));
    require_known(accuracy_ != Accuracy::Unknown);
    return floor_div(numerator_ - falls_short(), denominator_);
  }

  Size ceil() const {
    if (number_) return whole(std::ceil(*number_));
    require_known(accuracy_ != Accuracy::Unknown && excess_ <= excess_per_ * 0x1p-54);
    return ceil_div(numerator_, denominator_);
  }

  Size trunc() const {
    if (number_) return whole(*number_);
    return numerator_.range().low >= 0 ? floor() : max(floor(), 0) + min(ceil(), 0);
  }

  /// Halves go to the even neighbour.
  Size round() const { return whole(std::nearbyint(number())); }

 private:
  enum class Accuracy : std::uint8_t { Exact, Rounded, Unknown };

  RealSize(Size numerator, Size denominator) : numerator_(std::move(numerator)), denominator_(std::move(denominator)) {}

  bool is_exact() const { return accuracy_ == Accuracy::Exact; }

  /// Whether the double is the one nearest to the fraction.
  bool is_rounded_once() const { return accuracy_ != Accuracy::Unknown && (number_ || excess_ == 0); }

  static void require_known(bool holds) {
    require(holds, {"a dynamic size is computed with floats whose rounding a file cannot repeat; compute it with // in "
                    "the model, or fix it with --dim INPUT:AXIS=N"});
  }

  static Size whole(double number) {
    require(std::abs(number) < 0x1p62, {"a size of ", number, " is out of range"});
    return static_cast<Int>(number);
  }

  /// 1 where the double lies below the whole number that the fraction comes to, as 90 * 0.7 does, and else 0. That is
  /// where the factor's shortfall is more than half a unit in the last place: in a stretch below each power of two.
  Size falls_short() const {
    Size count = 0;
    if (excess_ >= -excess_per_ * 0x1p-54) return count;
    const Int denominator = denominator_.fixed();
    for (Int power = 1; power * denominator < 1 << 30; power *= 2) {
      const Int first = static_cast<Int>(static_cast<double>(power) * 0x1p-53 * excess_per_ / -excess_) + 1;
      if (first > 2 * power) continue;
      count = count + max(min(min(numerator_ - first * denominator, 2 * power * denominator - numerator_) + 1, 1), 0);
    }
    return count;
  }

  Size numerator_, denominator_ = 1;
  std::optional<double> number_;  // the double itself, if no dynamic size goes into it
  Accuracy accuracy_ = Accuracy::Exact;
  double excess_ = 0, excess_per_ = 1;  // a constant factor is too large by the ratio of these
};

}  // namespace lowering::detail
