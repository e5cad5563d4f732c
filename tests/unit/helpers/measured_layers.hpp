// Small networks and samples, for tests that measure what quantizing costs.
#pragma once

#include <lowering/eval/accuracy.hpp>
#include <passes/quantize/assign_quantized_types.hpp>
#include <passes/shared/integer_kernels.hpp>
#include <passes/shared/options.hpp>

#include "../support.hpp"

namespace lowering {

inline constexpr testing::Checks same_floats{.tolerance = 1e-4, .second_run = false};

/// Normal numbers, of which `change(index, number)` makes the elements.
inline Samples drawn(const Ints& shape, const std::function<double(Int, double)>& change, Int seed = 1,
                     Int threads = 0) {
  Tensor values = Random(static_cast<unsigned>(seed)).tensor(DType::Float32, Ints{8} + shape);
  for (Int i = 0; i < values.count(); ++i) values.set_real(i, change(i, values.real(i)));
  return Samples({{"", values}}, {threads});
}

inline double as_drawn(Int /*index*/, double x) { return x; }

template <class... Passes>
double sqnr_after(const Example& g, const Samples& unseen, const Passes&... passes) {
  Graph graph = clone(g.graph());
  (run(passes, graph), ...);
  return AccuracyMeter(g.graph(), unseen).sqnr_db(graph).value();
}

inline IntegerKernels litert_kernels() {
  using Ops = Set<ScaleKeepingOps, Add, Sub, Mul, Abs, Rsqrt, MeanDim, Linear>;
  return integer_kernels<Ops, Ops>(true);
}

inline AssignQuantizedTypes assigned() { return {{litert_kernels(), true}}; }

inline Value layer_in(Example& g, const std::string& module, Value x, Int outputs) {
  const SharedSource source = std::make_shared<const Source>(Source{"linear", "", "", module});
  const Value weight = g.weight({outputs, x.size(-1).fixed()}), bias = g.weight({outputs});
  return AnyBuilder(const_cast<Graph&>(g.graph()), source).make<Linear>({x, weight, bias});  // NOLINT(*-const-cast)
}

inline Value rms_normed(Example& g, Value x) {
  return mul(g, x, g.make<Rsqrt>({add(g, reduce<MeanDim>(g, mul(g, x, x), {1}), 1e-6)}));
}

/// Three layers, of which the second reads a tensor that int8 cannot hold.
struct ThreeLayers {
  Example g{{.values = false, .second_run = false}};
  Samples samples = drawn({64, 32}, &as_drawn);

  ThreeLayers() {
    const Value x = g.input({64, 32}), plain = layer_in(g, "a.plain", x, 32);
    const Value delicate = layer_in(g, "a.delicate", mul(g, mul(g, x, x), mul(g, x, x)), 32);
    g.outputs({plain, layer_in(g, "b", x, 32), g.make<Tanh>({mul(g, delicate, 0.05)})});
  }

  List<DType> storages(const LoweringOptions& options, const std::string& target = "tflite") const {
    const testing::Outcome lowered = g.lower({target_called(target)}, options);
    List<DType> found;
    for (const std::string module : {"a.plain", "b", "a.delicate"}) {
      for (const Node* node : lowered.graph().order()) {
        if (is_any<Linear, DynamicLinear>(*node) && node->source()->module == module)
          found.append({node->operand(0).type().storage(), node->operand(1).type().storage()});
      }
    }
    return found;
  }
};

}  // namespace lowering
