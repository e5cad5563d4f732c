// Reports as text for people.
#pragma once

#include <iomanip>
#include <lowering/convert/amounts.hpp>
#include <lowering/convert/conversion.hpp>
#include <ostream>
#include <sstream>

namespace lowering::detail::command {

/// The total, then each op, commonest first.
inline std::string counts_text(const OpCounts& counts) {
  List<std::pair<std::string, Int>> sorted(counts.begin(), counts.end());
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  List<std::string> each;
  Int total = 0;
  for (const auto& [op, count] : sorted) {
    each.push_back(text({count, " ", op}));
    total += count;
  }
  return each.empty() ? "0" : text({total, " (", join(each), ")"});
}

inline void print_row(std::ostream& out, const std::string& label, const std::string& value) {
  out << "  " << std::left << std::setw(11) << label << printable(value) << '\n';
}

inline void print_ends(std::ostream& out, const EntryReport& entry) {
  for (const TensorReport& input : entry.inputs)
    print_row(out, "input",
              text({input.name, ": ", input.type, input.lies_channels_last ? " in torch.channels_last" : ""}));
  for (const TensorReport& output : entry.outputs) print_row(out, "output", text({output.name, ": ", output.type}));
  for (const std::string& guard : entry.guards) print_row(out, "assumes", guard);
}

/// The ten modules with the most of something.
inline void print_ranking(std::ostream& out, const std::string& label, List<ModuleCost> costs,
                          double (*amount_of)(const ModuleCost&), std::string (*as_text)(double)) {
  constexpr Int most = 10;
  costs.erase_if([&](const ModuleCost& cost) { return amount_of(cost) == 0; });
  std::stable_sort(costs.begin(), costs.end(),
                   [&](const auto& a, const auto& b) { return amount_of(a) > amount_of(b); });
  double total = 0;
  for (const ModuleCost& cost : costs) total += amount_of(cost);
  for (const ModuleCost& cost : costs.first(std::min(most, costs.length()))) {
    print_row(out, label,
              text({std::lround(100 * amount_of(cost) / total), "% (", as_text(amount_of(cost)), ") in ",
                    cost.module.empty() ? "the program itself" : cost.module}));
  }
}

inline void print_costs(std::ostream& out, const List<ModuleCost>& costs) {
  print_ranking(
      out, "work", costs, [](const ModuleCost& cost) { return cost.work; }, &work_text);
  const auto bytes = [](const ModuleCost& cost) { return static_cast<double>(cost.bytes); };
  print_ranking(out, "bytes", costs, bytes, [](double amount) { return size_text(truncate(amount)); });
}

inline void print_requirements(std::ostream& out, const Requirements& needed) {
  if (!needed.profiles.empty()) print_row(out, "needs", join(needed.profiles + needed.extensions));
  if (!needed.oldest_runtime.empty()) print_row(out, "needs", needed.oldest_runtime + " or later");
  if (needed.needs_interpreter) print_row(out, "needs", "the Interpreter, since outputs are sized during the call");
  if (!needed.delegates.empty()) print_row(out, "delegates", join(needed.delegates));
  if (!needed.kernels.empty()) print_row(out, "register", join(needed.kernels));
  if (needed.arena_bytes && needed.tensor_bytes) {
    print_row(out, "arena",
              text({*needed.arena_bytes, " bytes: ", *needed.tensor_bytes,
                    " for tensors, and the rest for the interpreter's records"}));
  } else if (needed.arena_bytes) {
    print_row(out, "arena",
              text({*needed.arena_bytes, " bytes for tensors; the runtime adds its records and scratch"}));
  }
  if (needed.npu_scratch_bytes > 0) print_row(out, "scratch", text({needed.npu_scratch_bytes, " bytes for the NPU"}));
  if (needed.variables > 0)
    print_row(out, "variables", text({needed.variables, ", for MicroResourceVariables::Create()"}));
}

inline void print_summary(std::ostream& out, const std::string& path, const Report& report) {
  out << "wrote " << printable(path) << " for " << report.target << ": " << size_text(report.bytes) << " in "
      << std::fixed << std::setprecision(1) << report.seconds * 1000 << " ms\n";
  for (const EntryReport& entry : report.entries) {
    if (report.entries.size() > 1) print_row(out, "signature", entry.name);
    print_ends(out, entry);
    if (entry.sqnr_db) {
      const std::string inputs =
          entry.measured_samples > 0 ? text({entry.measured_samples, " of the samples"}) : "the example inputs";
      print_row(out, "accuracy",
                text({*entry.sqnr_db, " dB of signal to noise at the output",
                      report.precision != FloatPrecision::Full ? " in float16" : "", ", on ", inputs}));
    }
  }
  if (!report.chosen_options.empty()) print_row(out, "chose", report.chosen_options);
  print_row(out, "operators", counts_text(report.operators));
  print_requirements(out, report.requirements);
}

}  // namespace lowering::detail::command
