// Runs the part of a program that some of its values need, on the inputs that it was exported with.
//
// Such a run can show that a value is large, or that two programs differ. It never shows the opposite.
#pragma once

#include <lowering/eval/interpreter.hpp>

#include "../common.hpp"

namespace lowering::detail {

/// The most work that a trial may take, counted in the multiplications of a matrix product. It comes to some seconds.
inline constexpr double most_trial_work = 0x1p34;

inline double example_count(Value value) { return static_cast<double>(element_count(value.shape()).in_example()); }

/// Roughly what it takes to interpret a node, without its subgraphs.
inline double trial_work_of(const Node& node) {
  constexpr double per_element = 32, per_node = 4096;
  double work = per_node;
  for (const Value result : node.results()) work += per_element * example_count(result);
  if (!is_any<Linear, MatMul, ConvolutionOps, NhwcConvolutions>(node)) return work;
  // m k, k n and m n elements make m k n multiplications.
  return work +
         std::sqrt(example_count(node.operand(0)) * example_count(node.operand(1)) * example_count(node.result()));
}

/// For each value, the work along the costliest path that leads to it.
inline ValueMap<double> work_up_to(const Graph& graph) {
  ValueMap<double> work;
  for (const Node* node : graph.order()) {
    double before = 0;
    for (const Value operand : node->operands()) before = std::max(before, work[operand]);
    for (const Value result : node->results()) work[result] = node->is_leaf() ? 0 : before + trial_work_of(*node);
  }
  return work;
}

/// Cuts or repeats each axis, since the user may have fixed a size to another than the example's.
inline Tensor fitted_to(Tensor x, const Ints& shape) {
  for (Int axis = 0; axis < x.rank(); ++axis) {
    const Int length = x.shape()[axis];
    if (length == shape[axis]) continue;
    const Int repeats = (shape[axis] + length - 1) / length;
    x = x.strided(x.shape().inserting(axis, repeats), x.strides().inserting(axis, 0))
            .reshaped(x.shape().with(axis, repeats * length));
    x = x.strided(x.shape().with(axis, shape[axis]), x.strides());
  }
  return x;
}

inline LazyTensor stored_example(const Graph& program, Int input) {
  for (const State& state : program.states()) {
    if (state.input == input) return state.initial;
  }
  for (const ExampleInput& example : program.provenance().examples) {
    if (example.name == program.input_name(input)) return example.data;
  }
  return {};
}

/// What an input was when the program was exported. Unset if the archive lacks it, or if it is very large.
inline std::optional<Tensor> example_input(const Graph& program, Int index) {
  constexpr double most_elements = 1 << 26;
  const LazyTensor example = stored_example(program, index);
  const Value input = program.inputs()[index];
  if (!example.has_storage() || example.shape().length() != input.rank() || example.count() == 0) return {};
  if (std::max(static_cast<double>(example.count()), example_count(input)) > most_elements) return {};
  return fitted_to(example.load(), example_sizes(input.shape()));
}

/// A copy of what some values of a program need. Its outputs are those values. The program must outlive it.
class TrialRun {
 public:
  TrialRun(const Graph& program, const Values& wanted) : program_(&program) {
    const List<char> is_needed = needed_for(program, wanted);
    ValueMap<Value> copies;
    for (Int i = 0; i < program.inputs().length(); ++i) {
      const Value input = program.inputs()[i];
      for (const Size& size : input.shape()) bind_symbol(size, size.in_example(), sizes_);
      if (is_needed[input.node().id()] == 0) continue;
      copies[input] = part_.add_input(program.input_name(i), input.type());
      sources_.push_back(input);
    }
    for (const Node* node : program.order()) {
      if (is_needed[node->id()] != 0 && !node->is<Input>())
        copies.set(*node, copy_node(part_, *node, copies.of(node->operands())));
    }
    for (const Value value : wanted) part_.add_output(copies[value]);
  }

  const Graph& part() const { return part_; }

  /// The inputs of the program that those of part() are copies of.
  const Values& sources() const { return sources_; }

  /// For the inputs of part(). Unset if the archive lacks one.
  std::optional<Tensors> example_inputs() const {
    Tensors inputs;
    for (const Value source : sources_) {
      std::optional<Tensor> example = example_input(*program_, program_->inputs().index_of(source));
      if (!example) return {};
      inputs.push_back(std::move(*example));
    }
    return inputs;
  }

  /// Runs part(), or a variant of it. Unset if that fails, as with an index out of range, or takes too long.
  std::optional<Tensors> run(const Graph& variant, const Tensors& inputs, const Watcher& watcher = {}) const {
    double work = 0;
    const auto count_work = [&](const Node& node, const Evaluation& /*operands*/) {
      work += trial_work_of(node);
      require(work <= most_trial_work, {"it takes too long"});
    };
    try {
      return Frame(sizes_, watcher, nullptr, count_work).run(variant, inputs);
    } catch (const Refusal&) {
      return {};
    }
  }

 private:
  /// By node. Any node may mention the sizes that depend on the data.
  static List<char> needed_for(const Graph& program, const Values& wanted) {
    List<char> is_needed = List<char>::filled(program.id_limit(), 0);
    for (const Value value : wanted + program.size_definitions()) is_needed[value.node().id()] = 1;
    for (const Node* node : program.order().reversed()) {
      if (is_needed[node->id()] == 0) continue;
      for (const Value operand : node->operands()) is_needed[operand.node().id()] = 1;
    }
    return is_needed;
  }

  const Graph* program_;
  Graph part_;
  Values sources_;
  Bindings sizes_;
};

}  // namespace lowering::detail
