#pragma once

#include <lowering/calibration/observation.hpp>
#include <lowering/calibration/plan.hpp>
#include <lowering/eval/sample_runs.hpp>

#include "../shared/spelled_norms.hpp"

namespace lowering {

/// x rsqrt(mean(x²) + eps)  becomes  (f x) rsqrt(mean((f x)²) + eps f²), where f = rsqrt(mean |x|) rsqrt(max |x|).
///
/// In a trained transformer a few tokens are a hundred times as large as the others. Their squares leave those of the
/// others no step, even in int16. f is near the root, with outliers or without, and needs no square. Any positive f
/// gives the same, so its own rounding does no harm.
struct PrescaleNorms {
  using emits = Set<Abs, MeanDim, Amax, Add, Mul, Rsqrt>;
  using prefers = Set<Gone<LayerNorm, GroupNorm, NhwcInstanceNorm>,
                      Ran<DecomposeRmsNorm, DecomposeNormsForIntegers, FoldConstants>>;

  Samples samples;  ///< only norms whose rows lie far apart on these are changed

  /// It serves only norms that may get int16.
  static bool is_wanted(const Setup& setup) {
    if (!setup.calibrates() || setup.integers().kernels.int16.empty()) return false;
    return detail::tries_plain_first(setup) || detail::ladder_of(setup).contains(Scheme::Int16);
  }

  void set_up(const Setup& setup) { samples = setup.options.samples; }

  PassResult run_on_program(Graph& graph) const {
    List<Norm> norms;
    detail::Dictionary<const void*> watched;
    for (const Node* root : graph.nodes_of<Rsqrt>()) {
      const std::optional<Norm> norm = detail::norm_at(*root);
      if (!norm) continue;
      norms.push_back(*norm);
      for (const Value value : {norm->x, root->operand(0)}) watched.insert(detail::address_of(value));
    }
    if (norms.empty()) return {};
    const auto watch = [&](detail::Observations& seen, Value value, const Tensor& tensor) {
      if (!watched.contains(detail::address_of(value))) return;
      seen[detail::address_of(value)].add(tensor);
      seen[detail::address_of(value)].add_magnitudes(tensor);
    };
    const detail::Observations seen =
        detail::watch_samples<detail::Observation>(TunedInterpreter(graph), samples.some(8), "comparing rows", watch);
    List<std::pair<Value, Value>> replacements;
    for (const Norm& norm : norms) {
      const detail::Observation* x = seen.find(detail::address_of(norm.x));
      const detail::Observation* variance = seen.find(detail::address_of(norm.root->operand(0)));
      if (x == nullptr || variance == nullptr || !lie_far_apart(*x, *variance)) continue;
      const Value normed = prescaled({graph, norm.root->source()}, norm, std::sqrt(variance->all().high), peak_of(*x));
      replacements.push_back({norm.result(), normed});
    }
    for (const auto& [old, replacement] : replacements) graph.replace(old, replacement);
    graph.erase_unused();
    return {!replacements.empty()};
  }

 private:
  using Norm = detail::SpelledNorm;

  static double peak_of(const detail::Observation& x) { return std::max(x.all().high, -x.all().low); }

  static bool lie_far_apart(const detail::Observation& x, const detail::Observation& variance) {
    const double least = variance.least_magnitude(), peak = peak_of(x);
    return std::isfinite(variance.all().high) && (variance.all().high > 16 * least || peak * peak > 4096 * least);
  }

  /// The offsets keep the first two roots from where their tables are steep.
  static Value prescaled(Builder<emits> b, const Norm& norm, double largest_rms, double peak) {
    const auto mean = [&](Value x) { return b.make<MeanDim>({x, norm.axes, true}); };
    const auto squared = [&](Value x) { return b.make<Mul>({x, x}); };
    const auto number = [&](double value) {
      return b.constant(Tensor(DType::Float32, Ints::filled(norm.x.rank(), 1), {value}));
    };
    const auto root = [&](Value size, double most) { return b.make<Rsqrt>({b.make<Add>({size, number(most / 32)})}); };
    const Value sizes = b.make<Abs>({norm.x});
    const Value factor =
        b.make<Mul>({root(mean(sizes), largest_rms), root(b.make<Amax>({sizes, norm.axes, true}), peak)});
    const Value even = b.make<Mul>({norm.x, factor});
    Value variance = mean(squared(even));
    if (norm.eps > 0) variance = b.make<Add>({variance, b.make<Mul>({squared(factor), number(norm.eps)})});
    return b.make<Mul>({even, b.make<Rsqrt>({variance})});
  }
};

}  // namespace lowering
