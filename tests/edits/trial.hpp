// Runs thousands of pipelines on one program. Most steps meet a graph that they have met before, so each is run once on
// it.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/convert/report.hpp>
#include <lowering/eval/compare.hpp>
#include <lowering/ir/text_writer.hpp>
#include <range/v3/algorithm/any_of.hpp>
#include <unordered_map>

#include "edits.hpp"

namespace lowering::edits {

struct Program {
  std::string name;
  std::shared_ptr<const Graph> graph;
  Tensors inputs;
  LoweringOptions options = {};
};

enum class Effect : std::uint8_t {
  None,
  Differs,  ///< in size, operator counts, rounding, or whether the program is refused
  Wrong
};

class Trial {
 public:
  Trial(const Program& program, const Target& target, const Edits& edits)
      : program_(program), target_(target), backend_(target.lowering({}).backend()) {
    const detail::Steps stock = target.lowering(program.options).steps();
    for (const Recipe& recipe : edits.recipes()) steps_.push_back(recipe.made_from(stock));
    state_of(clone(*program.graph));
    wanted_ = interpret(*program.graph, program.inputs);
    stock_ = result_of(end_of(edits.unedited()));
  }

  /// If not, the target has no way to take the program, and its edits say nothing.
  bool converts_unedited() const { return stock_.bytes > 0; }

  Effect effect_of(const Edit& edit) {
    const Int state = end_of(edit.steps);
    if (!effects_.contains(state)) effects_[state] = compared(result_of(state));
    return effects_[state];
  }

 private:
  static constexpr Int failed = -1;

  struct Result {
    Int bytes = 0;  // 0 if there is no file
    OpCounts operators = {};
    Tensors values = {};
  };

  Effect compared(const Result& result) const {
    if (result.bytes == 0) return Effect::Differs;
    // Quantizing elsewhere rounds otherwise, so only a far larger error counts as wrong.
    const bool is_rounded =
        program_.options.activations || program_.options.weights || program_.options.dynamic || error_of(stock_) > 1e-2;
    if (error_of(result) > std::max(is_rounded ? 0.25 : 1e-2, 4 * error_of(stock_))) return Effect::Wrong;
    const bool is_same = result.bytes == stock_.bytes && result.operators == stock_.operators &&
                         !difference(result.values, stock_.values, 1e-5);
    return is_same ? Effect::None : Effect::Differs;
  }

  double error_of(const Result& result) const {
    double error = 0;
    for (Int i = 0; i < result.values.length(); ++i)
      error = std::max(error, relative_error(result.values[i], wanted_[i]));
    return error;
  }

  /// That takes a second for each file, so such a file is only judged by its graph.
  bool runs_vela() const { return target_.extension == ".pte" && target_.name.starts_with("ethos"); }

  Result result_of(Int state) const {
    if (state == failed) return {};
    const Graph& graph = *states_[state];
    MemorySink sink;
    try {
      if (runs_vela()) {
        detail::require_no_problems(detail::problems_of(graph, backend_));
        sink.open(1);
      } else {
        target_.write({{"serving_default", &graph}}, sink, {.threads = 1});
      }
    } catch (const Error&) {
      return {};
    }
    return {sink.bytes().length(), count_ops(graph), interpret(graph, program_.inputs)};
  }

  Int end_of(const Ints& steps) {
    Int state = 0;
    for (const Int step : steps) {
      if (state == failed) break;
      if (transitions_[state][step] == unknown) transitions_[state][step] = after(state, steps_[step]);
      state = transitions_[state][step];
    }
    return state;
  }

  Int after(Int state, const detail::Step& step) {
    if (!may_apply(step, *states_[state])) return state;
    Graph graph = clone(*states_[state]);
    try {
      const bool changed = detail::run_steps({step}, graph, {}).changed;
      const bool has_refusals =
          ranges::any_of(all_nodes(graph), [](const Node* node) { return !node->refusal().empty(); });
      return changed || has_refusals ? state_of(std::move(graph)) : state;
    } catch (const Error&) {
      return failed;
    }
  }

  static bool may_apply(const detail::Step& step, const Graph& graph) {
    if (step.rules == nullptr) return !step.is_switched_off();
    return !graph.subgraphs().empty() || !detail::candidates_for(graph, step.contract->matches).empty();
  }

  Int state_of(Graph graph) {
    const auto [known, is_new] = by_text_.try_emplace(std::hash<std::string>{}(to_text(graph)), states_.length());
    if (is_new) {
      states_.push_back(std::make_unique<Graph>(std::move(graph)));
      transitions_.push_back(Ints::filled(steps_.length(), unknown));
    }
    return known->second;
  }

  static constexpr Int unknown = -2;

  const Program& program_;
  const Target& target_;
  detail::Acceptance backend_;
  detail::Steps steps_;
  List<std::unique_ptr<Graph>> states_;
  std::unordered_map<std::size_t, Int> by_text_;
  List<Ints> transitions_;  // by state and step
  std::unordered_map<Int, Effect> effects_;
  Tensors wanted_;
  Result stock_;
};

}  // namespace lowering::edits
