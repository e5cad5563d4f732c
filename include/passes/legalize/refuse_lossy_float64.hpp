// Refuses a program whose results are seen to change when its float64 becomes float32.
//
// The part that computes in float64 runs both ways on the example inputs. So does what follows it while that is cheap,
// since a sine or a difference can make much of a small error.
#pragma once

#include "retype.hpp"
#include "trial_run.hpp"

namespace lowering {

/// Refuses such a program. It must run before the ReplaceDTypes that narrows float64.
struct RefuseLossyFloat64 {
  using emits = Set<>;
  static constexpr bool is_safeguard = true;

  static constexpr double tolerance = 2e-5;       ///< as a share of a result's largest magnitude
  static constexpr double least_magnitude = 0.1;  ///< so that rounding noise around a result of zero passes
  static constexpr double cheap_work = 0x1p28;

  static bool is_wanted(const Setup& setup) {
    return detail::replaces(setup.replaced_floats(), DType::Float64) && !setup.options.narrows;
  }

  PassResult run_on_program(Graph& program) const {
    const Values results = affected_results(program);
    if (results.empty()) return {};
    const detail::TrialRun trial(program, results);
    const std::optional<Tensors> inputs = trial.example_inputs();
    const std::optional<Tensors> wide = inputs ? trial.run(trial.part(), *inputs) : std::nullopt;
    if (!wide) return {};
    const auto narrowed = [](Value value) { return value.dtype() == DType::Float64 ? DType::Float32 : value.dtype(); };
    const std::optional<Tensors> narrow = trial.run(detail::Retyper::apply(trial.part(), narrowed, false), *inputs);
    for (Int i = 0; narrow && i < results.length(); ++i) {
      const std::optional<std::string> change = change_between((*wide)[i], (*narrow)[i]);
      if (!change) continue;
      detail::require_no_problems({results[i].node().problem(
          detail::text({"this target computes float64 in float32, and on the example inputs that turns ", *change,
                        "; compute that part outside the model, or pass --narrow"}))});
    }
    return {};
  }

 private:
  static bool has_float64(const Node& node) {
    const auto inside = [](const Subgraph& subgraph) {
      return detail::any_result_is(all_nodes(*subgraph), DType::Float64);
    };
    return detail::touches(node, DType::Float64) ||
           std::any_of(node.subgraphs().begin(), node.subgraphs().end(), inside);
  }

  /// The last values that a run can afford, among those that depend on float64.
  static Values affected_results(const Graph& program) {
    if (!program.ever_had(DType::Float64) && program.subgraphs().empty()) return {};
    const Nodes order = program.order();
    ValueMap<double> work = detail::work_up_to(program);
    ValueMap<double> allowance;  // the work up to which its readers are followed; 0 if it is not followed itself
    Values followed;
    for (const Node* node : order) {
      if (node->is_leaf()) continue;
      double allowed = has_float64(*node) ? detail::most_trial_work : 0;
      for (const Value operand : node->operands()) allowed = std::max(allowed, allowance[operand]);
      for (const Value result : node->results()) {
        if (work[result] > allowed) continue;
        allowance[result] = has_float64(*node) ? work[result] + cheap_work : allowed;
        followed.push_back(result);
      }
    }
    ValueMap<Int> followed_uses;
    for (const Value result : followed) {
      if (result.index() != 0) continue;
      for (const Value operand : result.node().operands()) ++followed_uses[operand];
    }
    followed.erase_if([&](Value value) { return followed_uses[value] == value.use_count(); });
    return followed;
  }

  /// Unset if no element is off by more than float32 is expected to be.
  static std::optional<std::string> change_between(const Tensor& wide, const Tensor& narrow) {
    if (wide.shape() != narrow.shape()) return detail::text({"the shape ", wide.shape(), " into ", narrow.shape()});
    double magnitude = least_magnitude;
    for (const double number : wide.reals()) {
      if (std::isfinite(number)) magnitude = std::max(magnitude, std::abs(number));
    }
    const double share = is_half(wide.dtype()) ? 0x1p-7 : tolerance;  // a last bit may round the other way
    const double allowed = is_float(wide.dtype()) ? share * magnitude : 0;
    for (Int i = 0; i < wide.count(); ++i) {
      const double wanted = wide.real(i), got = narrow.real(i);
      const bool is_close = std::isnan(wanted) || got == wanted || std::abs(got - wanted) <= allowed;
      if (!is_close) return detail::text({wide.at(i), " into ", narrow.at(i)});
    }
    return {};
  }
};

}  // namespace lowering
