// Finds the op at which a graph goes wrong in float16.
#pragma once

#include <lowering/eval/tuned_interpreter.hpp>

#include "../../passes/common.hpp"

namespace lowering::detail {

/// Enough of a tensor to compare two runs by.
struct Glimpse {
  Reals some;  // evenly spread
  double peak = 0;
  Int lost = 0;  // how many elements are NaN, or beyond float16

  Glimpse() = default;

  explicit Glimpse(const Tensor& values) {
    constexpr Int most = 1021;  // a prime, so that the step seldom matches a row
    for (Int i = 0; i < values.count(); i += values.count() / most + 1) some.push_back(values.real(i));
    for (Int i = 0; i < values.count(); ++i) {
      if (!std::isfinite(round_to(DType::Float16, values.real(i)))) ++lost;
      if (std::isfinite(values.real(i))) peak = std::max(peak, std::abs(values.real(i)));
    }
  }
};

/// Runs a graph both ways on one sample.
class HalfLosses {
 public:
  HalfLosses(const Graph& graph, const Tensors& inputs, FloatPrecision half, double floor_db)
      : graph_(&graph), most_noise_(std::pow(10, -floor_db / 10)) {
    for (const FloatPrecision precision : {FloatPrecision::Full, half}) {
      ValueMap<Glimpse>& seen = precision == FloatPrecision::Full ? full_ : half_;
      TunedInterpreter(graph, {}, precision)(inputs, [&](Value value, const Tensor& tensor) {
        if (graph.owns(value)) seen[value] = Glimpse(tensor);
      });
    }
  }

  /// Follows a spoiled output back to a value whose operands are sound. Empty if no one op is to blame.
  std::string origin() {
    Value value = first_spoiled(graph_->output_values());
    if (!value) return {};
    while (const Value earlier = first_spoiled(value.node().operands())) value = earlier;
    const Source source = value.node().problem("").source;
    const std::string place = text({source.op, source.module.empty() ? "" : " in " + source.module,
                                    source.line.empty() ? "" : " (" + source.line + ")"});
    const std::string what = value.node().is<Input>() ? "the input " + value.node().args<InputArgs>().name : place;
    const double peak = full_[value].peak;
    if (peak > highest_of(DType::Float16))
      return text({what, " reaches ", std::round(peak), ", and float16 ends at 65504"});
    return text({"the digits are lost at ", what});
  }

 private:
  Value first_spoiled(const Values& values) {
    const auto* found = std::find_if(values.begin(), values.end(), [&](Value value) { return is_spoiled(value); });
    return found != values.end() ? *found : Value();
  }

  bool is_spoiled(Value value) {
    const Glimpse &wanted = full_[value], &got = half_[value];
    if (!is_float(value.dtype())) return wanted.some != got.some;
    if (wanted.peak > highest_of(DType::Float16) || got.lost > wanted.lost) return true;
    double signal = 0, noise = 0;
    for (Int i = 0; i < std::min(wanted.some.length(), got.some.length()); ++i) {
      if (!std::isfinite(wanted.some[i])) continue;
      signal += std::pow(wanted.some[i], 2);
      noise += std::pow(round_to(DType::Float16, got.some[i]) - wanted.some[i], 2);
    }
    return noise > signal * most_noise_;
  }

  const Graph* graph_;
  double most_noise_;  // as a share of the signal
  ValueMap<Glimpse> full_, half_;
};

}  // namespace lowering::detail
