// Reads the SymPy text of a dynamic size, such as Add(Symbol('s0', positive=True, integer=True), Integer(-2)).
#pragma once

#include <cctype>
#include <charconv>
#include <string_view>

#include "../ir/callback.hpp"
#include "../ir/type.hpp"

namespace lowering::detail {

class SizeParser {
 public:
  using Lookup = Callback<Size(const std::string& symbol)>;

  static Size parse(std::string_view expression, const Lookup& lookup) {
    require(std::ssize(expression) <= limits::size_text,
            {"a size is past the limit of ", limits::size_text, " characters"});
    SizeParser parser(expression, lookup);
    Size size = parser.term(0);
    parser.expect(parser.rest_.empty());
    return size;
  }

 private:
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

  Size term(Int depth) {
    require(depth < limits::nesting, {"a size is nested past the limit of ", limits::nesting});
    const std::string_view head = word();
    if (!skip('(')) {
      Int number = 0;
      const auto [end, error] = std::from_chars(head.data(), head.data() + head.size(), number);
      expect(error == std::errc{} && end == head.data() + head.size());
      return number;
    }
    if (head == "Symbol") return symbol();
    List<Size> operands;
    do {
      operands.push_back(term(depth + 1));
    } while (skip(','));
    expect(skip(')'));
    return apply(head, operands);
  }

  Size symbol() {
    expect(skip('\''));
    const std::string name(word());
    const std::size_t end = rest_.find(')');
    expect(end != std::string_view::npos);
    rest_.remove_prefix(end + 1);
    return (*lookup_)(name);
  }

  Size apply(std::string_view function, const List<Size>& operands) const {
    Size result = operands[0];
    expect((operands.size() == 1) == (function == "Integer" || function == "Identity"));
    for (const Size& next : operands.from(1)) {
      result = combine(function, result, next);
      require(std::ssize(to_string(result)) <= limits::size_text,
              {"a size grows past the limit of ", limits::size_text, " characters"});
    }
    return result;
  }

  Size combine(std::string_view function, const Size& a, const Size& b) const {
    if (function == "Add") return a + b;
    if (function == "Mul") return a * b;
    if (function == "Min") return min(a, b);
    if (function == "Max") return max(a, b);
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
