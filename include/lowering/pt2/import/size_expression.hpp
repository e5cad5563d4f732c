// Reads PyTorch's expressions over dynamic sizes, as data. A condition is a size too: 1 where it holds, and 0
// elsewhere.
//
//   a size, as SymPy prints it:    Add(Symbol('s0', positive=True, integer=True), Integer(-2))
//   a guard, as Python prints it:  (L['x'].size()[0] % 2) == 0
#pragma once

#include <cctype>
#include <charconv>
#include <lowering/support/callback.hpp>

#include "symbolic_number.hpp"

namespace lowering::detail {

/// A size or a stride that a guard reads: L['x'][1].size()[0] has the path x, 1, and the axis 0.
struct GuardedSize {
  List<std::string> path;
  std::string_view table;  ///< "sizes" or "strides", or empty for an input that is a number
  Int axis;
};

class SizeExpression {
 public:
  using SymbolLookup = Callback<Size(const std::string& symbol)>;
  using InputLookup = Callback<Size(const GuardedSize&)>;

  /// Reads a size as SymPy prints it. Throws a Refusal if the text is no size.
  static Size size_of(std::string_view expression, SymbolLookup symbols) {
    require(std::ssize(expression) <= limits::size_text,
            {"a size is past the limit of ", limits::size_text, " characters"});
    return SizeExpression(expression, symbols, {}).whole();
  }

  /// A size that is 1 where the guard holds, and 0 elsewhere. Empty if no size can say that.
  static std::optional<Size> truth_of(std::string_view guard, InputLookup inputs) {
    try {
      return SizeExpression(guard, {}, inputs).whole();
    } catch (const Refusal&) {
      return std::nullopt;  // the caller says what cannot be checked
    }
  }

 private:
  using Number = SymbolicNumber;

  /// Python's spelling of a function, and SymPy's name for it.
  struct Function {
    std::string_view spelling, name;
  };

  SizeExpression(std::string_view source, SymbolLookup symbols, InputLookup inputs)
      : source_(source), rest_(source), symbols_(symbols), inputs_(inputs) {}

  void expect(bool holds) const { require(holds, {"cannot read the size ", source_}); }

  Size whole() {
    Size size = conditional().whole();
    expect(rest_.empty());
    return size;
  }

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

  /// The name of the first of these that comes next, or an empty one.
  std::string_view skip_any(std::initializer_list<Function> functions) {
    for (const Function& function : functions) {
      if (skip(function.spelling)) return function.name;
    }
    return {};
  }

  Number conditional() {
    require(++depth_ < limits::nesting, {"a size is nested past the limit of ", limits::nesting});
    Number value = disjunction();
    if (skip("if ")) {
      const Size condition = disjunction().whole();
      expect(skip("else "));
      value = {condition * value.whole() + (1 - condition) * conditional().whole()};
    }
    --depth_;
    return value;
  }

  Number disjunction() {
    Number value = conjunction();
    while (skip("or ")) value = combined("Or", value, conjunction());
    return value;
  }

  Number conjunction() {
    Number value = comparison();
    while (skip("and ")) value = combined("And", value, comparison());
    return value;
  }

  Number comparison() { return skip("not ") ? applied("Not", relation()) : relation(); }

  Number relation() {
    Number a = sum();
    const std::string_view function = skip_any({{"==", "Equality"},
                                                {"!=", "Unequality"},
                                                {"<=", "LessThan"},
                                                {">=", "GreaterThan"},
                                                {"<", "StrictLessThan"},
                                                {">", "StrictGreaterThan"}});
    if (function.empty()) return a;
    const Number b = sum();
    return is_below_a_limit(a, b) || is_below_a_limit(b, a)
               ? combined(function, {a.size.is_fixed() ? 1 : 0}, {b.size.is_fixed() ? 1 : 0})
               : combined(function, a, b);
  }

  /// PyTorch compares sizes with the largest int32 and int64. No format has a size that reaches those.
  static bool is_below_a_limit(const Number& size, const Number& limit) {
    return !size.size.is_fixed() && limit.size.is_fixed() &&
           limit.size.fixed() >= std::numeric_limits<std::int32_t>::max();
  }

  Number sum() {
    for (Number value = product();;) {
      if (skip("+")) {
        value = combined("Add", value, product());
      } else if (skip("-")) {
        value = combined("Add", value, combined("Mul", {-1}, product()));
      } else {
        return value;
      }
    }
  }

  Number product() {
    for (Number value = power();;) {
      const std::string_view function = skip_any({{"*", "Mul"}, {"//", "FloorDiv"}, {"/", "IntTrueDiv"}, {"%", "Mod"}});
      if (function.empty()) return value;
      value = combined(function, value, power());
    }
  }

  Number power() {
    const bool is_negative = skip("-");
    Number value = atom();
    if (skip("**")) value = combined("Pow", value, atom());
    return is_negative ? combined("Mul", {-1}, value) : value;
  }

  Number atom() {
    if (skip("(")) return closed(conditional());
    if (rest_.starts_with("L[") && inputs_) return guarded_size();
    if (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) return literal();
    std::string_view function = name();
    while (skip(".")) function = name();  // math.floor is floor
    if (function == "True" || function == "true") return {1};
    if (function == "False" || function == "false") return {0};
    expect(skip("("));
    if (function == "Symbol" && symbols_) return {symbols_(std::string(quoted_argument()))};
    if (function == "Piecewise") return closed(pieces());
    if (function == "Float") return real_number(quoted_argument());
    Number value = conditional();
    if (skip(")")) return applied(name_in_sympy(function), value);
    while (skip(",")) {
      const bool is_extreme = function == "min" || function == "max";
      value = is_extreme ? extreme(function == "min", value, conditional()) : combined(function, value, conditional());
    }
    return closed(value);
  }

  /// The value of the first pair whose condition holds. That of the last always does.
  Number pieces() {
    require(++depth_ < limits::nesting, {"a size is nested past the limit of ", limits::nesting});
    expect(skip("ExprCondPair("));
    const Number value = conditional();
    expect(skip(","));
    const Number holds = closed(conditional()), fails = applied("Not", holds);
    const bool is_last = !skip(",");
    expect(!is_last || holds.size == 1);
    const Number rest = is_last ? Number{0} : pieces();
    --depth_;
    return combined("Add", combined("Mul", holds, value), combined("Mul", fails, rest));
  }

  /// The first argument. The others, such as a symbol's assumptions, are passed over.
  std::string_view quoted_argument() {
    expect(skip("'"));
    const std::string_view quoted = take(rest_.find('\''));
    take(rest_.find(')'));
    expect(skip(")"));
    return quoted;
  }

  Number real_number(std::string_view digits) const {
    double real = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), real);
    expect(error == std::errc{} && end == digits.data() + digits.size());
    return {0, RealSize(real)};
  }

  Number literal() {
    const char *const start = rest_.data(), *const end = start + rest_.size();
    Int whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(start, end, whole), as_real = std::from_chars(start, end, real);
    expect(as_real.ec == std::errc{});
    take(static_cast<std::size_t>(as_real.ptr - start));
    return as_whole.ec == std::errc{} && as_whole.ptr == as_real.ptr ? Number{whole} : Number{0, RealSize(real)};
  }

  static Number extreme(bool is_min, const Number& a, const Number& b) {
    if (is_below_a_limit(a, b)) return is_min ? a : b;
    if (is_below_a_limit(b, a)) return is_min ? b : a;
    return combined(is_min ? "Min" : "Max", a, b);
  }

  Number closed(Number value) {
    expect(skip(")"));
    return value;
  }

  static std::string_view name_in_sympy(std::string_view function) {
    if (function == "trunc" || function == "int" || function == "sym_int") return "TruncToInt";
    if (function == "floor") return "FloorToInt";
    if (function == "ceil") return "CeilToInt";
    if (function == "round") return "RoundToInt";
    if (function == "abs") return "Abs";
    if (function == "sqrt" || function == "_sym_sqrt") return "OpaqueUnaryFn_sqrt";
    return function == "float" || function == "sym_float" ? "ToFloat" : function;
  }

  Number guarded_size() {
    GuardedSize size{};
    for (take(1); size.table.empty();) {
      if (skip(".size()[")) {
        size.table = "sizes";
      } else if (skip(".stride()[")) {
        size.table = "strides";
      } else if (skip("['")) {
        size.path.emplace_back(take(rest_.find('\'')));
        expect(skip("']"));
      } else if (skip("[") || skip(".")) {
        size.path.emplace_back(name());
        skip("]");
      } else {
        return {inputs_(size)};
      }
    }
    const std::string_view digits = name();
    expect(std::from_chars(digits.data(), digits.data() + digits.size(), size.axis).ec == std::errc{} && skip("]"));
    return {inputs_(size)};
  }

  std::string_view source_, rest_;
  SymbolLookup symbols_;
  InputLookup inputs_;
  Int depth_ = 0;
};

}  // namespace lowering::detail
