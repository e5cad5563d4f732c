// The functions of SymPy that PyTorch computes sizes with. A condition is a number too: 1 where it holds, else 0.
#pragma once

#include <lowering/types/type.hpp>

#include "real_size.hpp"

namespace lowering::detail {

/// A size, or on the way to one a float.
struct SymbolicNumber {
  Size size;
  std::optional<RealSize> real = {};

  RealSize as_real() const { return real.value_or(RealSize(size)); }

  Size whole() const {
    require(!real, {"cannot read a float as a size"});
    return size;
  }
};

inline SymbolicNumber applied(std::string_view function, const SymbolicNumber& x) {
  if (function == "ToFloat") return {0, x.as_real()};
  if (function == "TruncToInt") return {x.as_real().trunc()};
  if (function == "FloorToInt" || function == "floor") return {x.as_real().floor()};
  if (function == "CeilToInt" || function == "ceiling") return {x.as_real().ceil()};
  if (function == "RoundToInt") return {x.as_real().round()};
  if (function == "OpaqueUnaryFn_sqrt") return {0, RealSize(std::sqrt(x.as_real().number()))};
  if (function == "Abs") return {max(x.whole(), 0 - x.size)};
  if (function == "Not") return {1 - x.whole()};
  require(function == "Integer" || function == "Identity", {"cannot read the function ", function, " of a size"});
  return x;
}

/// Empty if the function is no comparison.
inline std::optional<Size> compared(std::string_view function, const Size& difference) {
  const auto is_positive = [](const Size& x) { return min(max(x, 0), 1); };
  if (function == "StrictGreaterThan") return is_positive(difference);
  if (function == "StrictLessThan") return is_positive(0 - difference);
  if (function == "GreaterThan") return is_positive(difference + 1);
  if (function == "LessThan") return is_positive(1 - difference);
  if (function == "Unequality") return max(is_positive(difference), is_positive(0 - difference));
  if (function == "Equality") return min(is_positive(difference + 1), is_positive(1 - difference));
  return std::nullopt;
}

inline Size combined_sizes(std::string_view function, const Size& a, const Size& b) {
  if (function == "Add") return a + b;
  if (function == "Mul") return a * b;
  if (function == "Min" || function == "And") return min(a, b);
  if (function == "Max" || function == "Or") return max(a, b);
  if (function == "FloorDiv" || function == "CleanDiv") return floor_div(a, b);
  if (function == "CeilDiv") return ceil_div(a, b);
  if (function == "Mod" || function == "PythonMod") return a - floor_div(a, b) * b;
  if (const std::optional<Size> truth = compared(function, a - b)) return *truth;
  require((function == "Pow" || function == "PowByNatural") && b.is_fixed() && b.fixed() >= 0 && b.fixed() < 64,
          {"cannot read the function ", function, " of the sizes ", a, " and ", b});
  return element_count(Shape::filled(b.fixed(), a));
}

inline SymbolicNumber combined_reals(std::string_view function, const RealSize& a, const RealSize& b) {
  if (function == "IntTrueDiv" || function == "FloatTrueDiv") return {0, a / b};
  if (function == "Add") return {0, a + b};
  if (function == "Mul") return {0, a * b};
  if (const std::optional<Size> truth = compared(function, sign_of_difference(a, b))) return {*truth};
  if (function == "Min") return {0, RealSize(std::min(a.number(), b.number()))};
  if (function == "Max") return {0, RealSize(std::max(a.number(), b.number()))};
  if (function == "FloorDiv") return {0, RealSize(std::floor(a.number() / b.number()))};
  require(function == "Pow" || function == "FloatPow", {"cannot read the function ", function, " of floats"});
  return {0, RealSize(std::pow(a.number(), b.number()))};
}

inline SymbolicNumber combined(std::string_view function, const SymbolicNumber& a, const SymbolicNumber& b) {
  if (a.real || b.real || function.ends_with("TrueDiv")) return combined_reals(function, a.as_real(), b.as_real());
  const Size result = combined_sizes(function, a.size, b.size);
  require(std::ssize(to_string(result)) <= limits::size_text,
          {"a size grows past the limit of ", limits::size_text, " characters"});
  return {result};
}

}  // namespace lowering::detail
