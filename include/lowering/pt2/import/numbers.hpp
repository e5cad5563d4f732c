// Python numbers that a program computes as it runs.
//
// A whole number from item() that is no constant becomes a symbol, which the archive's expressions then build on. A
// float is a tensor of rank 0, in float32 unless it comes from an item that needs float64. It is kept as a fraction for
// as long as possible, so that one made of sizes and short decimals is rounded once, as Python's double is when it
// meets a tensor.
#pragma once

#include "call.hpp"

namespace lowering::detail {

inline bool reads_an_item(const Invocation& call) {
  return call.name == "aten.item.default" || call.name == "aten._local_scalar_dense.default";
}

struct Fraction {
  Value over, under;

  Fraction(AnyBuilder b, Value x) : over(x), under(b.scalar(1, x.dtype())) {
    if (!made_by<Div>(x)) return;
    over = x.node().operand(0);
    under = x.node().operand(1);
  }
};

/// A number as the simplest fraction that it is the nearest double to.
inline Value as_quotient(AnyBuilder b, double number, DType dtype) {
  const std::optional<Int> denominator = simplest_denominator(number);
  if (denominator.value_or(1) == 1) return b.scalar(number, dtype);
  return div(b, b.scalar(std::round(number * static_cast<double>(*denominator)), dtype), *denominator);
}

/// The result of arithmetic on Python floats. Null if the call is to any other function.
inline Value combined_floats(AnyBuilder b, std::string_view function, Value left, Value right) {
  if (function == "pow") return pow(b, left, right);
  if (function == "sym_min") return minimum(b, left, right);
  if (function == "sym_max") return maximum(b, left, right);
  const Fraction x(b, left);
  Fraction y(b, right);
  if (function == "truediv") std::swap(y.over, y.under);
  const Value under = mul(b, x.under, y.under);
  if (function == "mul" || function == "truediv") return div(b, mul(b, x.over, y.over), under);
  if (function != "add" && function != "sub") return {};
  const Value first = mul(b, x.over, y.under), second = mul(b, y.over, x.under);
  return div(b, function == "add" ? add(b, first, second) : sub(b, first, second), under);
}

/// Whether it is float64, or a whole number from the data that float32 may not hold.
inline bool needs_float64(const Graph& graph, const Operand& x) {
  if (x.is_tensor()) return x.dtype() == DType::Float64;
  if (x.number().is_fixed()) return false;
  const Size size = x.number().size();
  const auto is_in_it = [&](Value definition) {
    return symbols_of(size).contains(to_string(Match<DefineSize>(definition.node())->symbol));
  };
  return std::max(-size.range().low, size.range().high) > 0x1p24 &&
         std::any_of(graph.size_definitions().begin(), graph.size_definitions().end(), is_in_it);
}

/// Null for what cannot be followed, which matters only if a tensor is computed from it.
inline Value computed_float(const Invocation& call, const Scope& scope) {
  const AnyBuilder b = call.b;
  if (reads_an_item(call)) {
    const Value item = scope.read(call.first_operand());
    return reshape(b, cast(b, item, promote(item.dtype(), DType::Float32)), {});
  }
  List<Operand> operands;
  DType dtype = DType::Float32;
  for (const Json& argument : call.arguments()) {
    Operand given;
    try {
      ArgumentReader(scope, b, argument, {})(&given);
    } catch (const Refusal&) {
      return {};
    }
    if (needs_float64(b.graph(), given)) dtype = DType::Float64;
    operands.push_back(given);
  }
  Values x;
  for (const Operand& given : operands) {
    const bool is_number = !given.is_tensor() && given.number().is_fixed();
    x.push_back(is_number ? as_quotient(b, given.number().real(), dtype) : as_tensor(b, given, dtype));
  }
  const std::string_view function = call.name.substr(call.name.rfind('.') + 1);
  if (x.size() != 1) return x.size() == 2 ? combined_floats(b, function, x[0], x[1]) : Value();
  if (function == "neg") return b.make<Neg>({x[0]});
  if (function.ends_with("sqrt")) return b.make<Sqrt>({x[0]});
  return function == "sym_float" ? x[0] : Value();
}

/// For a call whose one output is a number.
inline void import_number(const Invocation& call, Scope& scope) {
  const Json output = call.outputs[0].choice();
  if (output.choice().name() != "as_name") return;
  const std::string_view name = output.choice().string();
  if (output.name() == "as_sym_float") {
    if (const Value value = computed_float(call, scope)) scope.define_float(name, value);
    return;
  }
  const std::optional<Size> symbol =
      reads_an_item(call) ? scope.symbols().new_symbol(scope.record(name)) : std::nullopt;
  if (!symbol) return;
  const Value item = reshape(call.b, scope.read(call.first_operand()), {});
  if (const std::optional<Tensor> known = KnownValues::of(item)) {
    const Range range = symbol->range();
    if (known->real(0) >= range.low && known->real(0) <= range.high && std::abs(known->real(0)) <= 0x1p31)
      return scope.symbols().define(to_string(*symbol), known->integer(0));
  }
  fail_outside(call.b, item, symbol->range(), "a number from item() is outside the range that the program states");
  call.b.make<DefineSize>({cast(call.b, item, DType::Int32), *symbol});
  scope.symbols().define(to_string(*symbol), *symbol);
}

}  // namespace lowering::detail
