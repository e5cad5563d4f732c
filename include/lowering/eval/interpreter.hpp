// The reference interpreter. It runs any graph whose ops have evaluators, before or after lowering.
#pragma once

#include <functional>
#include <lowering/support/dictionary.hpp>

#include "../../ops/integer.hpp"

namespace lowering {

/// Sees each result as it is computed, in subgraphs too, and before it is rounded to a quantized type or to float16.
using Watcher = std::function<void(Value, const Tensor&)>;

/// Sees each node before it is computed, and can read its operands.
using OperandWatcher = std::function<void(const Node&, const Evaluation&)>;

/// How an interpreter holds the tensors that a graph has in float32.
enum class FloatPrecision : std::uint8_t {
  Full,
  Half,      ///< each input, constant and result is rounded to float16, as on a phone's accelerator
  HalfSums,  ///< so are the running sums of a layer, as on a GPU; only TunedInterpreter tells this from Half
};

namespace detail {

inline Tensor rounded_to(FloatPrecision precision, const Type& type, Tensor x) {
  if (precision == FloatPrecision::Full || type.dtype != DType::Float32 || type.quantization) return x;
  for (Int i = 0; i < x.count(); ++i) x.set_real(i, round_to(DType::Float16, x.real(i)));
  return x;
}

inline Tensor load_constant(const Node& node) {
  const Match<Constant> constant(node);
  return constant->quantization ? dequantized(constant->data.load(), *constant->quantization) : constant->data.load();
}

/// A result of a quantized type is the nearest real number that the type can hold.
inline void snap_to_types(const Node& node, Tensors& results) {
  for (const Value result : node.results()) {
    const SharedQuantization& q = result.type().quantization;
    Tensor& tensor = results[result.index()];
    if (q) tensor = snapped(std::move(tensor), *q);
  }
}

/// Faster ways to some results, which a Frame uses in place of the ops' own evaluators.
class Shortcuts {
 public:
  virtual ~Shortcuts() = default;

  /// Whether nothing but result() needs the node.
  virtual bool skips(const Node& node) const = 0;
  /// A constant that is already in memory, or null.
  virtual const Tensor* constant(const Node& node) const = 0;
  /// The node's result, or nothing if the op's own evaluator is to give it.
  virtual std::optional<Tensor> result(const Node& node, const Evaluation& e) const = 0;
};

/// Runs one graph once.
class Frame {
 public:
  Frame(Bindings bindings, const Watcher& watcher, const Shortcuts* shortcuts = nullptr, OperandWatcher before = {},
        FloatPrecision precision = FloatPrecision::Full)
      : bindings_(std::move(bindings)),
        watcher_(&watcher),
        shortcuts_(shortcuts),
        before_(std::move(before)),
        precision_(precision) {}

  Tensors run(const Graph& graph, const Tensors& inputs);

  /// Its operands must be constants, or have been computed in this frame.
  Tensors evaluate(const Node& node);

 private:
  void take_inputs(const Graph& graph, const Tensors& inputs);

  void require_fit(const Tensor& tensor, const Type& type, std::string_view what) const;

  void keep(const Node& node, Tensors results);

  /// Constants are read when first needed, so that only those of one node are in memory at a time.
  const Tensor& tensor(Value value);

  Bindings bindings_;
  const Watcher* watcher_;
  const Shortcuts* shortcuts_;
  OperandWatcher before_;
  FloatPrecision precision_;
  // Not a ValueMap, since folding one node must not cost the whole graph.
  Dictionary<Int, std::unique_ptr<Tensor>> tensors_;
  ValueMap<Int> reads_left_;
};

}  // namespace detail

/// Inputs are cast to the dtypes of the graph, and their shapes give its symbols their values.
Tensors interpret(const Graph& graph, const Tensors& inputs, const Watcher& watcher = {},
                  FloatPrecision precision = FloatPrecision::Full);

/// The results of a node whose operands are all constants.
Tensors evaluate_constant(const Node& node);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "interpreter-inl.hpp"
#endif
