// Reads the SymPy text of a dynamic size, such as Add(Symbol('s0', positive=True, integer=True), Integer(-2)).
// A condition on sizes is read as a size too: 1 where it holds, and 0 elsewhere.
#pragma once

#include <cctype>
#include <charconv>
#include <string_view>

#include "../../ir/type.hpp"
#include "../../support/callback.hpp"
#include "symbolic_number.hpp"

namespace lowering::detail {

class SizeParser {
 public:
  using Lookup = Callback<Size(const std::string& symbol)>;

  static Size parse(std::string_view expression, const Lookup& lookup) {
    require(std::ssize(expression) <= limits::size_text,
            {"a size is past the limit of ", limits::size_text, " characters"});
    SizeParser parser(expression, lookup);
    Size size = parser.term(0).whole();
    parser.expect(parser.rest_.empty());
    return size;
  }

 private:
  using Number = SymbolicNumber;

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
    Number result = operands.size() == 1 ? applied(head, operands[0]) : operands[0];
    for (const Number& next : operands.from(1)) result = combined(head, result, next);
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

  std::string_view whole_, rest_;
  const Lookup* lookup_;
};

}  // namespace lowering::detail
