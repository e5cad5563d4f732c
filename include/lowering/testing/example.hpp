// A graph under test: its builder, the inputs to interpret it on, and the ways to run passes on a copy of it.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/ir/parse.hpp>

#include "../../ops/all.hpp"
#include "outcome.hpp"

namespace lowering::testing {

/// A graph under test. It is a builder, and runs passes on copies of what it has built.
class Example : public AnyBuilder {
 public:
  explicit Example(const Checks& checks = {}) : Example(Graph(), checks) {}

  /// An imported or generated graph, with seeded inputs.
  explicit Example(Graph graph, const Checks& checks = {})
      : Example(std::make_unique<Graph>(std::move(graph)), checks) {}

  /// The same, on inputs of your choice. Their shapes give its symbols their values.
  Example(Graph graph, Tensors inputs, const Checks& checks) : Example(std::move(graph), checks) {
    inputs_ = std::move(inputs);
  }

  /// A graph as text, which may name a host's own ops too. A constant written as float32[8, 4]{...} gets seeded values.
  template <class... OwnOps>
  static Example of_text(std::string_view text, const Checks& checks = {}) {
    return Example(parse_with_seeded_weights<OwnOps...>(text), checks);
  }

  /// An input with seeded values: normal floats, or integers from 0 to 3.
  Value input(const Shape& shape, DType dtype = DType::Float32) {
    return input_holding(random_.tensor(dtype, example_sizes(shape)), shape);
  }

  Value input_of(const Ints& shape, const Reals& values, DType dtype = DType::Float32) {
    return input_holding(Tensor(dtype, shape, values), to_shape(shape));
  }

  /// A constant with seeded values.
  Value weight(const Ints& shape, DType dtype = DType::Float32) { return constant(random_.tensor(dtype, shape)); }

  Value constant_of(const Ints& shape, const Reals& values, DType dtype = DType::Float32) const {
    return constant(Tensor(dtype, shape, values));
  }

  void outputs(const Values& values) const {
    for (const Value value : values) output(value);
  }

  /// What the interpreter makes of this graph, or of one that came from it.
  Tensors evaluate() const { return evaluate(graph()); }
  Tensors evaluate(const Graph& other, FloatPrecision precision = FloatPrecision::Full) const {
    return interpret(other, inputs_, {}, precision);
  }

  /// Runs a pass or a pipeline.
  template <IsPass Pass>
  Outcome run(const Pass& pass, const Caller& caller = Caller::current()) const {
    const detail::Steps steps = sequence(pass).steps();
    return Outcome({run_steps(steps.empty() ? "no pass" : label_of(*steps.back().contract), steps, caller)});
  }

  /// Runs each target's whole pipeline, and checks that the target can write the result.
  Outcome lower(const List<Target>& targets, const LoweringOptions& options = {},
                const Caller& caller = Caller::current()) const;

  /// Lowers and writes the graph, and has `decode` make a graph of the file. That must give the same values, so a
  /// mistake in an encoder or in a wire struct shows. The outcome is the decoded graph.
  Outcome round_trip(const Target& target, const std::function<Graph(ByteSpan)>& decode,
                     const LoweringOptions& options = {}, const Caller& caller = Caller::current()) const;

  /// Runs each target's pipeline up to and including the first run of `Pass`. Targets without it are left out.
  template <class Pass>
  Outcome lower_through(const List<Target>& targets, const LoweringOptions& options = {},
                        const Caller& caller = Caller::current()) const {
    List<Outcome::Run> runs;
    for (const Target& target : targets) {
      const detail::Steps steps = target.lowering(options).steps();
      Int last = 0;
      while (last < steps.length() && !detail::has(steps[last].contract->parts, detail::type_id<Pass>)) ++last;
      if (last < steps.length()) runs.push_back(run_steps(target.name, steps.first(last + 1), caller));
    }
    if (runs.empty()) throw Failure(caller, detail::text({"none of the targets runs ", detail::type_name<Pass>}));
    return Outcome(runs);
  }

  /// Checks that the pass refuses the graph, for a reason that has these words.
  template <IsPass Pass>
  void is_refused_by(const Pass& pass, std::string_view words, const Caller& caller = Caller::current()) const {
    Graph copy = clone(graph());
    std::string reasons;
    try {
      lowering::run(pass, copy);
      for (const Node* node : all_nodes(copy)) reasons += node->refusal();
    } catch (const Error& error) {
      reasons = error.what();
    }
    if (reasons.empty() || reasons.find(words) == std::string::npos)
      throw Failure(caller, detail::text({"the refusal '", reasons, "' should say '", words, "'\n", copy}));
  }

 private:
  using Action = std::function<PassResult(Graph&, const Observers&)>;

  Example(std::unique_ptr<Graph> graph, const Checks& checks)
      : AnyBuilder(*graph), owned_(std::move(graph)), checks_(checks), inputs_(random_inputs(*owned_)) {}

  Value input_holding(Tensor values, const Shape& shape) {
    inputs_.push_back(std::move(values));
    return AnyBuilder::input("x" + std::to_string(inputs_.size() - 1), shape, inputs_.back().dtype());
  }

  Outcome::Run run_steps(const std::string& name, const detail::Steps& steps, const Caller& caller) const;

  Outcome::Run audited(const std::string& name, const detail::Steps& steps, const Action& action,
                       const Caller& caller) const;

  std::unique_ptr<Graph> owned_;
  Checks checks_;
  Random random_{1};
  Tensors inputs_;
};

}  // namespace lowering::testing

#ifndef LOWERING_COMPILED
#include "example-inl.hpp"
#endif
