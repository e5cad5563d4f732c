// Reads the SymPy text of a dynamic size, such as Add(Symbol('s0', positive=True, integer=True), Integer(-2)).
// A condition on sizes is read as a size too: 1 where it holds, and 0 elsewhere.
#pragma once

#include <cctype>
#include <charconv>
#include <string_view>

#include "../../ir/type.hpp"
#include "../../support/callback.hpp"
#include "real_size.hpp"

namespace lowering::detail {

class SizeParser {
 public:
  using Lookup = Callback<Size(const std::string& symbol)>;

  static Size parse(std::string_view expression, const Lookup& lookup) {
    require(std::ssize(expression) <= limits::size_text,
            {"a size is past the limit of ", limits::size_text, " characters"});
    SizeParser parser(expression, lookup);
    Size size = parser.whole(parser.term(0));
    parser.expect(parser.rest_.empty());
    return size;
  }

 private:
  /// A size, or on the way to one a float.
  struct Number {
    Size size;
    std::optional<RealSize> real = {};

    RealSize as_real() const { return real.value_or(RealSize(size)); }
  };

  SizeParser(std::string_view expression, const Lookup& lookup)
      : whole_(expression), rest_(expression), lookup_(&lookup) {}

  void expect(bool holds) const { require(holds, {"cannot read the size ", whole_}); }

  bool skip(char wanted) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    skip('\0');
    std::size_t length = 0;
    while (length < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[length])) != 0 ||
                                     rest_[length] == '-' || rest_[length] == '_'))
      ++length;
    const std::string_view found = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return found;
  }

  Size whole(const Number& number) const {
    expect(!number.real);
    return number.size;
  }

  template <class Literal>
  Literal literal(std::string_view digits) const {
    Literal number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    expect(error == std::errc{} && end == digits.data() + digits.size());
    return number;
  }

  Number term(Int depth) {
    require(depth < limits::nesting, {"a size is nested past the limit of ", limits::nesting});
    const std::string_view head = word();
    if (head == "true" || head == "false") return {head == "true" ? 1 : 0};
    if (!skip('(')) return {literal<Int>(head)};
    if (head == "Symbol") return {(*lookup_)(std::string(quoted_argument()))};
    if (head == "Float") return {0, RealSize(literal<double>(quoted_argument()))};
    List<Number> operands;
    do {
      operands.push_back(term(depth + 1));
    } while (skip(','));
    expect(skip(')'));
    Number result = operands.size() == 1 ? apply(head, operands[0]) : operands[0];
    for (const Number& next : operands.from(1)) {
      result = combine(head, result, next);
      require(std::ssize(to_string(result.size)) <= limits::size_text,
              {"a size grows past the limit of ", limits::size_text, " characters"});
    }
    return result;
  }

  /// The first argument. The others, such as a symbol's assumptions, are passed over.
  std::string_view quoted_argument() {
    expect(skip('\''));
    const std::string_view quoted = rest_.substr(0, rest_.find('\''));
    const std::size_t end = rest_.find(')', quoted.size());
    expect(end != std::string_view::npos);
    rest_.remove_prefix(end + 1);
    return quoted;
  }

  Number apply(std::string_view function, const Number& x) const {
    if (function == "ToFloat") return {0, x.as_real()};
    if (function == "TruncToInt") return {x.as_real().trunc()};
    if (function == "FloorToInt" || function == "floor") return {x.as_real().floor()};
    if (function == "CeilToInt" || function == "ceiling") return {x.as_real().ceil()};
    if (function == "RoundToInt") return {x.as_real().round()};
    if (function == "Not") return {1 - whole(x)};
    expect(function == "Integer" || function == "Identity");
    return x;
  }

  Number combine(std::string_view function, const Number& a, const Number& b) const {
    if (function == "IntTrueDiv" || function == "FloatTrueDiv") return {0, a.as_real() / b.as_real()};
    if (!a.real && !b.real) return {combine(function, a.size, b.size)};
    expect(function == "Add" || function == "Mul");
    return {0, function == "Add" ? a.as_real() + b.as_real() : a.as_real() * b.as_real()};
  }

  static Size is_above(const Size& a, const Size& b) { return min(max(a - b, 0), 1); }

  Size combine(std::string_view function, const Size& a, const Size& b) const {
    if (function == "Add") return a + b;
    if (function == "Mul") return a * b;
    if (function == "Min" || function == "And") return min(a, b);
    if (function == "Max" || function == "Or") return max(a, b);
    if (function == "StrictGreaterThan") return is_above(a, b);
    if (function == "StrictLessThan") return is_above(b, a);
    if (function == "GreaterThan") return is_above(a + 1, b);
    if (function == "LessThan") return is_above(b + 1, a);
    if (function == "Unequality") return is_above(a, b) + is_above(b, a);
    if (function == "Equality") return 1 - is_above(a, b) - is_above(b, a);
    if (function == "FloorDiv" || function == "CleanDiv") return floor_div(a, b);
    if (function == "CeilDiv") return ceil_div(a, b);
    if (function == "Mod" || function == "PythonMod") return a - floor_div(a, b) * b;
    expect((function == "Pow" || function == "PowByNatural") && b.is_fixed() && b.fixed() >= 0 && b.fixed() < 64);
    return element_count(Shape::filled(b.fixed(), a));
  }

  std::string_view whole_, rest_;
  const Lookup* lookup_;
};

}  // namespace lowering::detail
