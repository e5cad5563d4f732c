// What a program asserts as it runs, of tensors, of sizes and of Python floats. Each becomes a FailIf.
#pragma once

#include "call.hpp"

namespace lowering::detail {

inline bool is_assertion(const Invocation& call) {
  return call.name == "aten._assert_scalar.default" || call.name.starts_with("aten._assert_async");
}

/// The asserted condition, if it is about sizes. Empty if it is about the values in a tensor.
inline std::optional<Size> condition_on_sizes(const Json& condition, const Scope& scope) {
  try {
    if (condition.name() == "as_bool") return condition.integer();
    if (condition.name() == "as_sym_bool") return scope.size(condition);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it is about a float
  }
  return std::nullopt;
}

/// A float32 bound that gives the same comparisons with any float32 as `number` does.
inline double comparable_bound(double number, bool rounds_up) {
  const auto nearest = static_cast<float>(round_to(DType::Float32, number));
  if (nearest == number || (nearest > number) == rounds_up) return nearest;
  return std::nextafter(nearest, static_cast<float>(rounds_up ? infinity : -infinity));
}

/// The result of comparing a Python float that can be followed. Null for any other call.
inline Value compared_floats(const Invocation& call, const Scope& scope) {
  const List<Json> args = call.arguments();
  const std::string_view function = call.name.substr(call.name.rfind('.') + 1);
  if (args.size() != 2 || args[0].choice().name() != "as_sym_float") return {};
  std::array<Operand, 2> given;
  try {
    for (const Int i : {0, 1}) ArgumentReader(scope, call.b, args[i], {})(&given.at(static_cast<std::size_t>(i)));
  } catch (const Refusal&) {
    return {};
  }
  const DType dtype = std::max(given[0].dtype(), given[1].dtype());
  const bool rounds_a_number = dtype != DType::Float64 && !given[1].is_tensor() && given[1].number().is_fixed();
  if (rounds_a_number && function != "eq" && function != "ne")
    given[1] = comparable_bound(given[1].number().real(), function == "ge" || function == "lt");
  const Value x = as_tensor(call.b, given[0], dtype), y = as_tensor(call.b, given[1], dtype);
  if (function == "lt") return less(call.b, x, y);
  if (function == "le") return less_equal(call.b, x, y);
  if (function == "gt") return greater(call.b, x, y);
  if (function == "ge") return greater_equal(call.b, x, y);
  if (function == "eq") return equal(call.b, x, y);
  return function == "ne" ? not_equal(call.b, x, y) : Value();
}

/// Keeps the truth that a comparison of floats gives, for an assertion to read.
inline void import_float_comparison(const Invocation& call, Scope& scope) {
  const Json output = call.outputs[0].choice();
  if (output.name() != "as_sym_bool" || output.choice().name() != "as_name") return;
  if (const Value truth = compared_floats(call, scope)) scope.define_float(output.choice().string(), truth);
}

/// Operators outside ATen, such as torchvision's nms, tell PyTorch that a size of theirs is at least 2, so that it does
/// not trace the cases 0 and 1. The export then asserts that, though the operator may well select fewer.
inline bool only_spares_the_tracer(const Size& condition, const Graph& graph) {
  for (const Value each : graph.size_definitions()) {
    const SharedSource& source = each.node().source();
    const Size& size = Match<DefineSize>(each.node())->symbol;
    if (source && !source->op.starts_with("aten.") && compared("GreaterThan", size - 2) == condition) return true;
  }
  return false;
}

/// In a branch or a loop, even one that is false for the sizes of --dim may never be reached.
inline void import_assertion(const Invocation& call, const Scope& scope, ImportState& state) {
  const List<Json> args = call.arguments();
  const std::string said(args.size() > 1 ? args[1].choice().string() : "an assertion fails");
  const Json condition = args[0].choice();
  if (const std::optional<Size> holds = condition_on_sizes(condition, scope)) {
    if (holds == 1 || only_spares_the_tracer(*holds, call.b.graph())) return;
    if (&call.b.graph() == state.program) {
      require(holds != 0, {"the sizes of --dim break what the program asserts: ", said});
      state.provenance.guards.push_back(said);
    }
    return fail_unless(call.b, *holds, said);
  }
  const Value* computed = condition.name() == "as_sym_bool" ? scope.find_float(condition.choice().string()) : nullptr;
  if (computed == nullptr && condition.name() != "as_tensor") return refuse_to_check(call.b, "this assertion: " + said);
  const Value truth = computed != nullptr ? *computed : cast(call.b, scope.read(call.first_operand()), DType::Bool);
  call.b.make<FailIf>({logical_not(call.b, truth), said});
}

}  // namespace lowering::detail
