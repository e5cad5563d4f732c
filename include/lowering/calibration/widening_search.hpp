// Finds few layers to move to wider types, so that a graph reaches a given accuracy.
#pragma once

#include <lowering/eval/accuracy.hpp>
#include <lowering/pipeline/step.hpp>
#include <numeric>
#include <range/v3/algorithm/all_of.hpp>

#include "../../ops/work.hpp"
#include "../../passes/shared/layer_schemes.hpp"
#include "precisions.hpp"

namespace lowering::detail {

/// The number rounded down to a tenth, so that a message never overstates it.
inline double tenths(double number) { return std::floor(number * 10) / 10; }

/// Two ways to make a graph with rounding marks or rounded weights ready to be measured.
struct Completion {
  Callback<void(Graph&)> estimate;  ///< quick, and near enough to rank layers by
  LaterPasses finish;               ///< gives the graph that will be written

  Graph estimated(Graph tried) const {
    estimate(tried);
    return with_last_floats(std::move(tried));
  }

  /// If a later pass makes an op that has no evaluator, only the estimate can be measured.
  Graph as_written(const Graph& tried) const {
    Graph written = with_last_floats(clone(tried));
    finish(written);
    const auto can_run = [](const Node* node) { return node->is_leaf() || node->op().evaluate != nullptr; };
    return ranges::all_of(all_nodes(written), can_run) ? std::move(written) : estimated(clone(tried));
  }
};

/// Each unit stands on a rung of a ladder of schemes. All climb one rung, unless fewer are enough: then those climb
/// that have most noise for their work. A unit's noise is measured with all others on the rung above.
class WideningSearch {
 public:
  using Trial = Callback<Graph(const Ints& rungs)>;  ///< by unit

  /// Neighbours are joined into one unit, if there are too many to measure each. Those with a node in `raised` start on
  /// the second rung.
  WideningSearch(const List<Nodes>& parts, List<Scheme> ladder, const Nodes& raised = {}) : ladder_(std::move(ladder)) {
    constexpr Int most = 100;
    const Int joined = (parts.length() + most - 1) / most;
    for (Int i = 0; i < parts.length(); ++i) {
      units_.extend_to(i / joined + 1);
      units_.back().append(parts[i]);
    }
    Dictionary<const void*> on_second;
    for (const Node* node : raised) on_second.insert(node);
    const auto is_raised = [&](const Node* node) { return on_second.contains(node); };
    for (const Nodes& unit : units_) lowest_.push_back(ranges::any_of(unit, is_raised) ? 1 : 0);
  }

  const List<Nodes>& units() const { return units_; }
  Scheme scheme(Int rung) const { return ladder_[rung]; }

  /// The rung of each unit. Throws if even the top rung is not enough, and names `obstacle` as the likely cause.
  Ints rungs_for(double min_sqnr, const Graph& reference, const Samples& samples, Trial trial,
                 const Completion& completion, const std::string& obstacle = {}) const {
    const Graph measured = with_last_floats(clone(reference));
    AccuracyMeter meter(measured, samples.held_out());
    double reached = 0;
    const auto is_enough = [&](const Ints& rungs) {
      reached =
          meter.sqnr_db(completion.as_written(trial(rungs)), "trying wider layers").value_or(AccuracyMeter::exact);
      return reached >= std::min(min_sqnr, AccuracyMeter::exact);
    };
    for (Int rung = 0; rung < ladder_.length(); ++rung) {
      if (!is_enough(all_on(rung))) continue;
      return rung == 0 ? lowest_ : fewest_on(rung, noisiest_first(rung, samples, trial, completion), is_enough);
    }
    fail({"a signal to noise of ", min_sqnr, " dB is out of reach: with every layer that may move in ",
          facts(ladder_.back()).name, ", the output has ", tenths(reached), " dB; ",
          obstacle.empty() ? "a lower --min-sqnr, or none, accepts that" : obstacle});
  }

  /// Tells the user which layers have moved to wider types.
  List<std::string> notes(const Ints& rungs, double min_sqnr) const {
    constexpr Int shown = 6;
    List<std::string> all;
    for (Int rung = 1; rung < ladder_.length(); ++rung) {
      Int count = 0, layers = 0;
      List<std::string> modules;
      for (Int i = 0; i < units_.length(); ++i) {
        layers += units_[i].length();
        for (const Node* node : rungs[i] == rung ? units_[i] : Nodes{}) {
          ++count;
          const std::string module(module_of(*node));
          if (!module.empty() && !modules.contains(module)) modules.push_back(module);
        }
      }
      if (count == 0) continue;
      all.push_back(
          text({"to reach ", min_sqnr, " dB, ", count, " of ", layers, " layers are in ", facts(ladder_[rung]).name,
                modules.empty() ? "" : ": ", join(modules.first(std::min(shown, modules.length()))),
                modules.length() > shown ? " and others" : ""}));
    }
    return all;
  }

 private:
  Ints all_on(Int rung) const {
    Ints rungs = lowest_;
    for (Int& each : rungs) each = std::max(each, rung);
    return rungs;
  }

  /// The units that can stand below `rung`, with the noisiest first.
  Ints noisiest_first(Int rung, const Samples& samples, Trial trial, const Completion& completion) const {
    const Ints all_above = all_on(rung);
    const Graph background = completion.estimated(trial(all_above));
    const Int count = units_.length() > 32 ? 2 : 4;
    const bool are_calls = !samples.carried_states(background).empty();  // then a late one costs all before it
    const Samples few = are_calls ? samples.fitted().first(4 * count) : samples.fitted().some(count);
    AccuracyMeter meter(background, few.silent());
    Reals works;
    for (const Nodes& unit : units_) {
      works.push_back(0);
      for (const Node* node : unit) works.back() += estimated_work(*node);
    }
    const double mean_work = std::accumulate(works.begin(), works.end(), 1.0) / static_cast<double>(works.length());
    Ints order = iota(units_.length());
    order.erase_if([&](Int unit) { return lowest_[unit] >= rung; });
    Reals scores = Reals::filled(units_.length(), 0);
    for (const Int i : order) {
      const double sqnr =
          meter.sqnr_db(completion.estimated(trial(all_above.with(i, rung - 1)))).value_or(AccuracyMeter::exact);
      scores[i] = std::pow(10, -sqnr / 10) / (works[i] + mean_work / 4);
      show_progress(samples, "measuring layers", i + 1, units_.length());
    }
    std::stable_sort(order.begin(), order.end(), [&](Int a, Int b) { return scores[a] > scores[b]; });
    return order;
  }

  /// Finds how few of the units must climb. It is known that all of them are enough, and that none are too few.
  Ints fewest_on(Int rung, const Ints& order, Callback<bool(const Ints&)> is_enough) const {
    const auto with_first = [&](Int count) {
      Ints rungs = all_on(rung - 1);
      for (const Int unit : order.first(count)) rungs[unit] = rung;
      return rungs;
    };
    Int too_few = 0, enough = order.length();
    while (enough - too_few > 1) {
      const Int middle = (too_few + enough) / 2;
      (is_enough(with_first(middle)) ? enough : too_few) = middle;
    }
    return with_first(enough);
  }

  List<Scheme> ladder_;
  List<Nodes> units_;
  Ints lowest_;  // rungs
};

/// Whether `tried` makes a search needless, on the held-out samples.
inline bool is_accurate_enough(const Graph& tried, const Graph& reference, const Samples& samples, double min_sqnr,
                               const Completion& completion) {
  const Graph measured = with_last_floats(clone(reference));
  const std::optional<double> reached =
      AccuracyMeter(measured, samples.held_out()).sqnr_db(completion.as_written(tried));
  return !reached || *reached >= min_sqnr;
}

}  // namespace lowering::detail
