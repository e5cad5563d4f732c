// Quantizes in each scheme that is fast on the target, and keeps the smallest file that is accurate enough.
#pragma once

#include <lowering/eval/accuracy.hpp>
#include <lowering/ir/copy.hpp>

#include "options.hpp"
#include "report.hpp"
#include "shared_state.hpp"

namespace lowering::detail {

/// Unpacking int4 pays only where reading the weights takes longer than multiplying, so where few rows share them.
inline bool gains_from_int4(const List<NamedGraph>& programs) {
  constexpr double most_rows = 64;
  double work = 0, weights = 0;
  for (const NamedGraph& program : programs) {
    for (const Node* node : all_nodes(program.graph)) {
      if (!is_any<Linear, MatMul>(*node) || !is_stored_weight(node->operand(1))) continue;
      work += estimated_work(*node);
      weights += example_elements(node->operand(1).shape());
    }
  }
  return weights > 0 && work <= most_rows * weights;
}

class SchemeChoice {
 public:
  using Convert = Report (*)(List<NamedGraph>, Sink&, const Target&, const ConvertOptions&);

  /// In dB. Inputs that were not among the samples tend to fare this much worse.
  static constexpr double margin = 4;

  SchemeChoice(Convert convert, const List<NamedGraph>& programs, const Target& target, ConvertOptions options)
      : convert_(convert), programs_(&programs), target_(&target), options_(std::move(options)) {
    LoweringOptions& lowering = options_.lowering;
    require_usage(!lowering.samples.empty(), {"--quantize auto needs samples: add --calibrate SAMPLES.npz"});
    require_usage(lowering.min_sqnr.has_value(), {"--quantize auto needs a floor, so leave out --min-sqnr none"});
    options_.chooses_scheme = false;
  }

  Report write(Sink& sink) {
    const LoweringOptions& asked = options_.lowering;
    for (const NamedGraph& program : *programs_)  // samples that do not fit are no scheme's fault
      asked.samples.count(target_->lowering(asked).with_final_ends(program.graph));
    const bool needs_integers = asked.require_integer || asked.integer_ends;
    for (const Scheme scheme : needs_integers ? List{Scheme::Int8} : target_->fast_schemes) {
      if (scheme != Scheme::DynamicInt4 || gains_from_int4(*programs_)) attempt(scheme);
    }
    const bool is_quantized = best_ != nullptr;
    if (!is_quantized && !needs_integers) attempt(Scheme::Float);
    require(best_ != nullptr, {"no scheme gives a file: ", join(failures_, "; ")});
    sink.open(best_->bytes().length());
    sink.write(0, best_->bytes());
    sink.close();
    for (const std::string& failure : failures_) report_.notes.push_back(is_quantized ? "remark: " + failure : failure);
    return report_;
  }

 private:
  void attempt(Scheme scheme) {
    const std::string name(scheme_facts.at(static_cast<std::size_t>(scheme)).name);
    const double floor = options_.lowering.min_sqnr.value_or(default_min_sqnr) + margin;
    ConvertOptions options = options_;
    options.lowering = with_scheme(options.lowering, scheme);
    if (scheme != Scheme::Float) options.lowering.min_sqnr = floor;
    List<NamedGraph> copies;
    for (const NamedGraph& program : *programs_) copies.push_back({program.name, clone(program.graph)});
    auto file = std::make_unique<MemorySink>();
    try {
      Report report = convert_(std::move(copies), *file, *target_, options);
      if (best_ && report.bytes >= report_.bytes) return;
      report.chosen_options =
          scheme == Scheme::Float ? "no --quantize" : text({"--quantize ", name, " --min-sqnr ", floor});
      report_ = std::move(report);
      best_ = std::move(file);
    } catch (const FileError&) {
      throw;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      failures_.push_back(text({name, " fails, since ", error.what()}));
    }
  }

  Convert convert_;
  const List<NamedGraph>* programs_;
  const Target* target_;
  ConvertOptions options_;
  std::unique_ptr<MemorySink> best_;
  Report report_;
  List<std::string> failures_;
};

}  // namespace lowering::detail
