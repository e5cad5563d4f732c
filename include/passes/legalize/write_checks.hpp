// Makes a file fail where PyTorch raises an error, with as few checks as that takes.
#pragma once

#include <lowering/pipeline/drop_checks.hpp>

#include "index_bounds.hpp"
#include "materialize_sizes.hpp"

namespace lowering {

/// DropChecks, for a user who wants no checks in a file that could have them.
struct DropChecksOnRequest : DropChecks {
  static constexpr bool suits(const TargetTable& target) { return target.accepts<FailIf>(); }
  static bool is_wanted(const Setup& setup) { return !setup.options.checks; }
};

/// Leaves out the checks of indices that are proved or that a kernel makes, and spells the rest as FailIf.
struct LowerIndexChecks {
  using removes = Set<CheckIndex>;
  using emits = Set<FailIf, SizeValue, Reshape, Cast, Sub, Mul, Less, GreaterEqual, LogicalOr, LogicalNot>;
  using only_for = Set<FailIf>;
  static constexpr bool is_safeguard = true;

  KernelIndexChecks kernels = {};

  void set_up(const Setup& setup) { kernels = setup.target.index_checks; }

  PassResult operator()(Graph& graph) const {
    const Nodes checks = graph.nodes_of<CheckIndex>();
    if (checks.empty()) return {};
    detail::IndexBounds bounds(graph);
    ValueMap<char> is_from_data = computed_from_inputs(graph);
    List<char> is_settled;
    for (const Node* check : checks) {
      const bool is_left = is_left_to_a_kernel(*check, is_from_data);
      is_settled.push_back(is_left || bounds.always_passes(*Match<CheckIndex>(*check)) ? 1 : 0);
    }
    for (Int i = 0; i < checks.length(); ++i) {
      const Node& check = *checks[i];
      const Builder<emits> b(graph, check.source());
      graph.replace(check.result(), is_settled[i] != 0 ? check.operand(0) : spelled(Match<CheckIndex>(check), b));
      graph.erase_if_unused(check);
    }
    return {true};
  }

 private:
  static ValueMap<char> computed_from_inputs(const Graph& graph) {
    ValueMap<char> found;
    for (const Node* node : graph.order()) {
      const bool reads_input = node->is<Input>() || found.of(node->operands()).contains(1);
      for (const Value result : node->results()) found[result] = reads_input ? 1 : 0;
    }
    return found;
  }

  bool is_left_to_a_kernel(const Node& node, ValueMap<char>& is_from_data) const {
    const Match<CheckIndex> check(node);
    if (check->may_be_negative || !never_above(1, check->length)) return false;
    if (!check->length.is_fixed() && is_from_data[check->index] == 0) return false;  // its gather may become a slice
    const auto fails_too = [&](const Node* user) {
      if (const auto* picks = user->args_if<GatherArgs>())
        return kernels.of_gathers && picks->index == node.result() && picks->self.size(picks->dim) == check->length;
      const auto* write = user->args_if<ScatterArgs>();
      return write != nullptr && kernels.of_scatters && write->reduce.empty() && check->index.dtype() == DType::Int32 &&
             write->index == node.result() && write->self.size(write->dim) == check->length;
    };
    const Nodes users = node.users();
    return std::any_of(users.begin(), users.end(), fails_too);
  }

  /// A runtime may come to the check last. So a gather that checks nothing reads element 0 for a wrong index.
  Value spelled(Match<CheckIndex> check, Builder<emits> b) const {
    const Nodes users = check.node().users();
    const bool only_writes =
        std::all_of(users.begin(), users.end(), [](const Node* user) { return user->is<Scatter>(); });
    const bool is_harmless = kernels.of_gathers || only_writes;
    const Value index = is_harmless ? detail::origin_of_indices(check->index) : check->index;
    const Value length = number(b, check->length, DType::Int32);
    const Value fault = detail::is_out_of_range(b, flatten(b, index), length, check->may_be_negative);
    b.make<FailIf>({fault, detail::index_out_of_range});
    if (is_harmless) return check->index;
    return mul(b, index, reshape(b, cast(b, logical_not(b, fault), index.dtype()), index.shape()));
  }
};

/// Rounding would trip an assertion that PyTorch's floats pass, such as that a sum is 1. So this is for a program that
/// is to be calibrated. It comes before LowerIndexChecks, whose checks stay.
struct DropAssertionsOnFloats {
  using emits = Set<>;
  using only_for = Set<FailIf>;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  PassResult operator()(Graph& graph) const {
    if (graph.checks().empty()) return {};
    ValueMap<char> is_from_floats;
    for (const Node* node : graph.order()) {
      const bool reads_floats = is_from_floats.of(node->operands()).contains(1);
      for (const Value result : node->results())
        is_from_floats[result] = reads_floats || (is_float(result.dtype()) && !is_constant(result)) ? 1 : 0;
    }
    return {graph.erase_checks([&](const Node& check) { return is_from_floats[check.operand(0)] != 0; })};
  }
};

/// Fails a call whose inputs have sizes outside their ranges, or differ in a size that they must share.
struct CheckInputSizes {
  using emits = Set<detail::SizeCalculator::emits, Less, Greater, NotEqual, LogicalOr, FailIf>;
  using never_adds = Set<AnyForm>;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<FailIf, ShapeOf>(); }

  static bool is_wanted(const Setup& setup) { return setup.options.checks; }

  PassResult run_on_program(Graph& graph) const {
    const Int before = graph.checks().length();
    List<std::string> known;
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const Value input = graph.inputs()[i];
      const std::string message =
          detail::text({"the input ", graph.input_name(i), " has sizes that were not exported"});
      const Builder<emits> b(graph);
      if (has_limits(input.shape())) b.make<FailIf>({is_beyond_limits(b, input), message});
      if (!has_own_symbols(input.shape(), known))
        b.make<FailIf>(
            {not_equal(b, b.make<ShapeOf>({input}), detail::SizeCalculator(b).vector(input.shape())), message});
    }
    return {graph.checks().length() > before};
  }

 private:
  static bool has_limits(const Shape& shape) {
    return std::any_of(shape.begin(), shape.end(), [](const Size& size) {
      return !size.is_fixed() && (size.range().low > 1 || size.range().high < highest_of(DType::Int32));
    });
  }

  static Value is_beyond_limits(Builder<emits> b, Value input) {
    Ints lows, highs;
    for (const Size& size : input.shape()) {
      lows.push_back(detail::truncate(std::max(size.range().low, 0.0)));
      highs.push_back(detail::truncate(std::min(size.range().high, highest_of(DType::Int32))));
    }
    const Value sizes = b.make<ShapeOf>({input});
    return logical_or(b, less(b, sizes, b.integers(lows)), greater(b, sizes, b.integers(highs)));
  }

  /// Whether each dynamic size is a symbol that is not yet `known`, and so is whatever the input says. Adds them.
  static bool has_own_symbols(const Shape& shape, List<std::string>& known) {
    bool are_own = true;
    for (const Size& size : shape) {
      const List<std::string> symbols = symbols_of(size);
      if (symbols.empty()) continue;
      are_own = are_own && symbols[0] == to_string(size - size.offset()) && !known.contains(symbols[0]);
      known.append(symbols);
    }
    return are_own;
  }
};

/// Takes out repeated checks, and those that constants have settled. A program whose every call would fail is refused.
struct SettleChecks {
  using emits = Set<>;
  using only_for = Set<FailIf>;

  PassResult run_on_program(Graph& graph) const {
    for (const Value check : graph.checks()) {
      if (known_fault(check.node()) == true) graph.refuse(check.node(), Match<FailIf>(check.node())->message);
    }
    return {erase_idle(graph)};
  }

 private:
  static std::optional<bool> known_fault(const Node& check) {
    const Value fault = check.operand(0);
    if (!is_constant(fault)) return std::nullopt;
    return Match<Constant>(fault.node())->data.load().reals().contains(1);
  }

  static bool erase_idle(Graph& graph) {
    detail::Dictionary<Int> seen;
    bool changed = graph.erase_checks([&](const Node& check) {
      return check.refusal().empty() && (known_fault(check) == false || !seen.insert(check.operand(0).id()));
    });
    for (const Subgraph& subgraph : graph.subgraphs()) changed = erase_idle(*subgraph) || changed;
    return changed;
  }
};

}  // namespace lowering
