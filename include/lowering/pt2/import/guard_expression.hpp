// Evaluates a guard: the Python text of something that an export assumed, such as (L['x'].size()[0] % 2) == 0.
//
// It is read as data, by a parser for the few forms that PyTorch prints. A value may be unknown, which is NaN.
#pragma once

#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "../../support/callback.hpp"
#include "../../support/ints.hpp"

namespace lowering::detail {

/// A size or a stride that a guard reads: L['x'][1].size()[0] has the path x, 1, and the axis 0.
struct GuardedSize {
  List<std::string> path;
  std::string_view table;  ///< "sizes" or "strides"
  Int axis;
};

class GuardExpression {
 public:
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  using Lookup = Callback<double(const GuardedSize&)>;

  /// Empty if that depends on what is unknown, or the text cannot be read.
  static std::optional<bool> holds(std::string_view guard, const Lookup& lookup) {
    try {
      GuardExpression parser(guard, lookup);
      const double value = parser.conditional();
      if (parser.rest_.empty() && !std::isnan(value)) return value != 0;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the caller tells the user what was not checked
    }
    return std::nullopt;
  }

 private:
  GuardExpression(std::string_view guard, const Lookup& lookup) : rest_(guard), lookup_(&lookup) {}

  static void expect(bool holds) { require(holds, {"cannot read the guard"}); }
  static double truth(double a, double b, bool holds) {
    return std::isnan(a + b) ? unknown : static_cast<double>(holds);
  }
  static double negated(double x) { return truth(x, 0, x == 0); }
  static double both(double a, double b) { return a == 0 || b == 0 ? 0 : truth(a, b, true); }

  bool skip(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view name() {
    std::size_t length = 0;
    while (length < rest_.size() &&
           (std::isalnum(static_cast<unsigned char>(rest_[length])) != 0 || rest_[length] == '_'))
      ++length;
    return take(length);
  }

  double conditional() {
    expect(++depth_ < limits::nesting);
    double value = disjunction();
    if (skip("if ")) {
      const double condition = disjunction();
      expect(skip("else "));
      const double otherwise = conditional();
      if (condition == 0 || std::isnan(condition)) value = condition == 0 ? otherwise : unknown;
    }
    --depth_;
    return value;
  }

  double disjunction() {
    double value = conjunction();
    while (skip("or ")) value = negated(both(negated(value), negated(conjunction())));
    return value;
  }

  double conjunction() {
    double value = comparison();
    while (skip("and ")) value = both(value, comparison());
    return value;
  }

  double comparison() {
    if (skip("not ")) return negated(relation());
    return relation();
  }

  double relation() {
    const double a = sum();
    for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (!skip(sign)) continue;
      const double b = sum();
      if (sign == "!=") return truth(a, b, a != b);
      return truth(a, b, a == b ? sign.ends_with('=') : sign.starts_with(a < b ? '<' : '>'));
    }
    return a;
  }

  double sum() {
    for (double value = product();;) {
      if (skip("+")) {
        value += product();
      } else if (skip("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = power();;) {
      if (skip("*")) {
        value *= power();
      } else if (skip("//")) {
        value = std::floor(value / power());
      } else if (skip("/")) {
        value /= power();
      } else if (skip("%")) {
        const double divisor = power();
        value -= std::floor(value / divisor) * divisor;
      } else {
        return value;
      }
    }
  }

  double power() {
    const double sign = skip("-") ? -1 : 1, base = atom();
    if (!skip("**")) return sign * base;
    const double exponent = atom();
    return std::isnan(base + exponent) ? unknown : sign * std::pow(base, exponent);
  }

  double atom() {
    if (skip("(")) return closed(conditional());
    if (rest_.starts_with("L[")) return guarded_size();
    double number = 0;
    if (const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        error == std::errc{}) {
      take(static_cast<std::size_t>(end - rest_.data()));
      return number;
    }
    std::string_view function = name();
    while (skip(".")) function = name();  // math.floor is floor
    if (function == "True" || function == "False") return function == "True" ? 1 : 0;
    expect(skip("("));
    double value = conditional();
    if (function != "min" && function != "max") return closed(applied(function, value));
    while (skip(",")) {
      const double other = conditional();
      if (std::isnan(other) || (function == "min" ? other < value : other > value)) value = other;
    }
    return closed(value);
  }

  double closed(double value) {
    expect(skip(")"));
    return value;
  }

  static double applied(std::string_view function, double x) {
    if (function == "trunc" || function == "int" || function == "sym_int") return std::trunc(x);
    if (function == "floor") return std::floor(x);
    if (function == "ceil") return std::ceil(x);
    if (function == "round") return std::nearbyint(x);
    if (function == "abs") return std::abs(x);
    if (function == "sqrt" || function == "_sym_sqrt") return std::sqrt(x);
    expect(function == "float" || function == "sym_float");
    return x;
  }

  double guarded_size() {
    GuardedSize size{};
    for (take(1); size.table.empty();) {
      if (skip(".size()[")) {
        size.table = "sizes";
      } else if (skip(".stride()[")) {
        size.table = "strides";
      } else if (skip("['")) {
        size.path.emplace_back(take(rest_.find('\'')));
        expect(skip("']"));
      } else {
        expect(skip("[") || skip("."));
        size.path.emplace_back(name());
        skip("]");
      }
    }
    const std::string_view digits = name();
    expect(std::from_chars(digits.data(), digits.data() + digits.size(), size.axis).ec == std::errc{} && skip("]"));
    return (*lookup_)(size);
  }

  std::string_view rest_;
  const Lookup* lookup_;
  Int depth_ = 0;
};

}  // namespace lowering::detail
