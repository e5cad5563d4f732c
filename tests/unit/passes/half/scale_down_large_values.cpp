#include <passes/half/keep_norms_in_range.hpp>
#include <passes/half/scale_down_large_values.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

/// The pass, with the example's one input as its sample.
ScaleDownLargeValues on_input_of(const Tensor& x) {
  ScaleDownLargeValues pass;
  pass.samples = Samples({{"x0", LazyTensor(x.reshaped(Ints{1} + x.shape()))}});
  return pass;
}

struct Stream {
  Tensor sample = Random(3).tensor(DType::Float32, {3, 16});
  Example g{{.second_run = false}};  // what it gives back to a reader is as large as before
  Value x = g.input_of({3, 16}, sample.reals());

  Value loud_layer(Value input, double gain) {
    const Tensor weight = Random(5).tensor(DType::Float32, {16, 16});
    return g.make<Linear>(
        {input, g.constant(LazyTensor(weight).scaled(Tensor::of_scalar(gain, DType::Float32))), g.weight({16})});
  }
};

TEST_CASE("A residual stream beyond float16 is held smaller, and its weights and norms make up for it") {
  Stream s;
  Example& g = s.g;
  const auto normed = [&](Value x) {
    if (GENERATE(true, false)) return g.make<LayerNorm>({x, {16}, g.weight({16}), g.weight({16}), 1e9});
    return mul(g, x, g.make<Rsqrt>({add(g, reduce<MeanDim>(g, g.make<PowScalar>({x, 2}), {1}), 1e9)}));
  };
  Value stream = add(g, s.x, s.loud_layer(s.x, 3000));
  stream = add(g, stream, s.loud_layer(mul(g, g.make<Tanh>({s.x}), 50), 1000));
  g.output(normed(stream));
  check_mended_for_half(g, on_input_of(s.sample) | KeepNormsInRange{});
}

TEST_CASE("Other readers of a tensor that is held smaller get their values back") {
  Stream s;
  Example& g = s.g;
  const Value large = s.loud_layer(mul(g, s.x, 20), 1000), size = g.make<Abs>({large});
  g.outputs({g.make<Log>({add(g, size, 1000)}), g.make<Sqrt>({add(g, size, 1000)}),
             s.loud_layer(clamp(g, large, {0, infinity}), 1e-3), div(g, large, reduce<Amax>(g, size, {1})),
             g.make<Tanh>({mul(g, large, 1e-4)})});
  check_mended_for_half(g, on_input_of(s.sample));
  g.outputs({large, g.make<Sigmoid>({large}), greater(g, large, 7e4), clamp(g, large, {-5, 5e4}),
             pad_axis(g, large, 0, 1, 0, 9)});
  g.run(on_input_of(s.sample)).changes();
}

TEST_CASE("A mask is not taken for a large value") {
  Stream s;
  s.g.output(reduce<Amax>(s.g, where(s.g, greater(s.g, s.x, 1), -1e9, s.x), {1}));
  s.g.run(on_input_of(s.sample)).changes_nothing();
}

}  // namespace
}  // namespace lowering
