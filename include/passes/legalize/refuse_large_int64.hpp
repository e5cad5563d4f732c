// Refuses a program whose integers are seen not to fit the int32 that the target holds them in.
//
// Ranges settle most values. The others are computed: from the example inputs, and again with each input that has a
// known limit at that limit.
#pragma once

#include "narrow_int64.hpp"
#include "trial_run.hpp"

namespace lowering {

/// Which of a program's int64 values a target has no room for.
enum class Int64Room : std::uint8_t {
  AllButSizes,  ///< it computes in int64, but a size is int32
  LowBits,      ///< it computes in int32, which wraps round
  Int32,        ///< it computes in int32, whose overflow is undefined
};

/// Refuses the first op whose int64 result is seen to need more than the target has.
struct RefuseLargeInt64 {
  using emits = Set<>;
  static constexpr bool is_safeguard = true;

  Int64Room room = Int64Room::LowBits;

  static bool is_wanted(const Setup& setup) { return !setup.options.narrows; }

  void set_up(const Setup& setup) {
    const DTypePolicy& dtypes = setup.dtypes;
    room = dtypes.overflow_wraps ? Int64Room::LowBits : Int64Room::Int32;
    if (dtypes.computes_in_int64 && !detail::replaces(dtypes.integers, DType::Int64)) room = Int64Room::AllButSizes;
  }

  PassResult run_on_program(Graph& program) const {
    if (!program.ever_had(DType::Int64) && program.subgraphs().empty()) return {};
    const Values suspects = room == Int64Room::AllButSizes ? counts_of_sizes(program) : unproven(program);
    if (suspects.empty()) return {};
    const detail::TrialRun trial(program, suspects);
    const std::optional<Tensors> examples = trial.example_inputs();
    if (!examples) return {};
    require_small(trial, *examples, "on the example inputs");
    const Tensors extremes = at_their_limits(trial.sources(), *examples);
    if (extremes != *examples) require_small(trial, extremes, "with inputs at the top of their range");
    return {};
  }

 private:
  static Values counts_of_sizes(const Graph& program) {
    if (program.size_definitions().empty()) return {};
    const detail::IntegerRanges ranges(program);
    Values counts;
    for (const Value definition : program.size_definitions()) {
      const Value count = detail::before_narrowing(definition.node().operand(0));
      if (count.dtype() == DType::Int64 && !detail::fits_in(ranges.of(count), DType::Int32)) counts.push_back(count);
    }
    return within_reach(program, counts);
  }

  /// A branch or a loop stands for the values inside it.
  Values unproven(const Graph& program) const {
    detail::Int64Families families(program);
    const auto is_suspect = [&](Value value) {
      if (value.dtype() != DType::Int64 || detail::fits_in(families.ranges().of(value), DType::Int32)) return false;
      return room == Int64Room::Int32 || families.of(value).is_observed;
    };
    const auto has_suspect = [&](const Subgraph& subgraph) {
      const Nodes nodes = all_nodes(*subgraph);
      return ranges::any_of(nodes, [&](const Node* node) {
        const Values results = node->results();
        return ranges::any_of(results, is_suspect);
      });
    };
    Values suspects;
    for (const Node* node : program.order()) {
      const bool hides_one = std::any_of(node->subgraphs().begin(), node->subgraphs().end(), has_suspect);
      for (const Value result : node->results()) {
        if (hides_one || is_suspect(result)) suspects.push_back(result);
      }
    }
    return within_reach(program, suspects);
  }

  static Values within_reach(const Graph& program, Values values) {
    ValueMap<double> work = detail::work_up_to(program);
    values.erase_if([&](Value value) { return value.node().is<Constant>() || work[value] > detail::most_trial_work; });
    return values;
  }

  /// The last row of the tables that it is an index into. Unset if it is none.
  static std::optional<Int> last_index(Value index) {
    std::optional<Int> last;
    for (const Node* user : index.node().users()) {
      std::optional<Int> found;
      if (is_any<Reshape, Permute, Cast>(*user) && is_integer(user->result().dtype()))
        found = last_index(user->result());
      if (user->is<Gather>() && Match<Gather>(*user)->index == index)
        found = user->operand(0).size(Match<Gather>(*user)->dim).in_example() - 1;
      if (found) last = std::min(*found, last.value_or(*found));
    }
    return last;
  }

  static Tensors at_their_limits(const Values& sources, Tensors inputs) {
    for (Int i = 0; i < inputs.length(); ++i) {
      const DType dtype = sources[i].dtype();
      if (is_float(dtype)) continue;
      std::optional<Int> limit = last_index(sources[i]);
      if (!limit && bits_of(dtype) < 32) limit = detail::truncate(highest_of(dtype));
      if (limit) inputs[i] = Tensor::of_scalar(*limit, dtype).expanded(inputs[i].shape());
    }
    return inputs;
  }

  void require_small(const detail::TrialRun& trial, const Tensors& inputs, const char* occasion) const {
    const Graph& part = trial.part();
    ValueMap<char> is_suspect;
    for (const Value output : part.output_values()) is_suspect[output] = 1;
    const auto watch = [&](Value value, const Tensor& numbers) {
      const bool is_watched = part.owns(value) ? is_suspect[value] != 0 : room != Int64Room::AllButSizes;
      if (value.dtype() != DType::Int64 || !is_watched) return;
      for (Int i = 0; i < numbers.count(); ++i) {
        if (numbers.integer(i) != detail::wrap_to(DType::Int32, numbers.integer(i)))
          refuse(value.node(), numbers.integer(i), occasion);
      }
    };
    trial.run(part, inputs, watch);
  }

  void refuse(const Node& node, Int number, const char* occasion) const {
    const std::string what = node.is<Input>() ? "the input " + node.args<InputArgs>().name : "its result";
    const char* const cause =
        room == Int64Room::AllButSizes ? "a size is int32" : "this target computes int64 in int32";
    detail::require_no_problems({node.problem(detail::text(
        {what, " reaches ", number, " ", occasion, ", but ", cause, "; keep the numbers smaller, or pass --narrow"}))});
  }
};

}  // namespace lowering
