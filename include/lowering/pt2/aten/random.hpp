// Random operators, each as a function of uniform or normal draws.
#pragma once

#include "factories.hpp"
#include "sorting.hpp"

namespace lowering::detail::aten {

inline Value draw(AnyBuilder b, const Shape& shape, bool is_normal) {
  const Shape size = shape.empty() ? Shape{1} : shape;
  return reshape(b, b.make<Draw>({size_vector(b, size), size, is_normal, b.graph().id_limit()}), shape);
}

inline Value uniform(const Speller& b) { return draw(b, b.recorded().shape, false); }
inline Value normal(const Speller& b) { return draw(b, b.recorded().shape, true); }

/// Above 0 and finite, though the uniform number may be 0.
inline Formula exponential(const Formula& uniform) { return -log(maximum(uniform, 0x1p-25)); }

/// The parameters of all distributions. The recorded type settles the rest.
struct DistributionArgs {
  NoEffect self, size, generator, dtype, layout, device, pin_memory, memory_format;
  Operand mean = 0.0, std = 1.0;
  Scalar from = 0, to = 1, low = 0, high = 0, n = 0;
  double lambd = 1;
};

/// In 16 bits it is rounded down, or it could reach 1.
inline Value spell_uniform(const DistributionArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype;
  const double steps = dtype == DType::BFloat16 ? 0x1p8 : 0x1p11;
  const Formula share = bits_of(dtype) == 16 ? floor(uniform(b) * steps) / steps : uniform(b);
  return as_recorded(b, share * (args.to.real() - args.from.real()) + args.from.real());
}

inline Value spell_normal(const DistributionArgs& args, const Speller& b) {
  if (args.std.is_tensor()) b.make<FailIf>({(!(args.std >= 0))(b), "a standard deviation is negative"});
  return as_recorded(b, normal(b) * args.std + args.mean);
}

/// One draw has 23 bits, so a long range takes two, to be even within a hundredth.
inline Value spell_randint(const DistributionArgs& args, const Speller& b) {
  const Size range = args.high.size() - args.low.size();
  require(never_above(range, 1 << 24) || !range.is_fixed(), {"it draws from at most 16777216 numbers, not ", range});
  fail_unless(b, range, "there is no number to draw");
  fail_unless(b, Size((1 << 24) + 1) - range, "there are more than 16777216 numbers to draw from");
  const auto below = [&](const Size& end) { return cast(floor(uniform(b) * end), DType::Int32); };
  if (never_above(range, 1 << 12)) return as_recorded(b, cast(below(range), DType::Int64) + args.low);
  const Formula upper = below(1 << 15), bits = upper * (1 << 16) + below(1 << 16);
  return as_recorded(b, cast(bits - quotient(bits, range) * range, DType::Int64) + args.low);
}

struct BernoulliArgs {
  Value self;
  std::optional<Operand> p;
  NoEffect generator;
};

inline Value bernoulli(const Speller& b, const Operand& chance) {
  if (chance.is_tensor()) b.make<FailIf>({(!(chance >= 0 && chance <= 1))(b), "a probability is outside 0 to 1"});
  return as_recorded(b, uniform(b) < cast(chance, DType::Float32));
}

struct MultinomialArgs {
  Value self;
  Size num_samples;
  bool replacement = false;
  NoEffect generator;
};

/// Without replacement, the classes race with exponential times. With it, each sample looks its class up.
inline Value spell_multinomial(const MultinomialArgs& args, const Speller& b) {
  const Value weights = cast(b, args.self, DType::Float32);
  b.make<FailIf>({(!(weights >= 0 && weights < infinity))(b), "a probability is negative, infinite or NaN"});
  const Formula highest = reduced<Amax>(weights, {-1}, true);
  b.make<FailIf>({(highest <= 0)(b), "all probabilities are zero"});
  if (!args.replacement || args.num_samples == 1) {
    const Formula speeds = weights / highest / exponential(draw(b, weights.shape(), false));
    return as_recorded(b, top_k(b, speeds(b), args.num_samples)[1]);
  }
  const Value totals = b.make<CumSum>({(weights / highest)(b), -1});
  const Formula marks = uniform(b) * slice(b, totals, -1, totals.size(-1) - 1, 1);
  const Formula last_possible = reduced<Amax>(where(weights > 0, arange(b, weights.size(-1)), 0), {-1}, true);
  return as_recorded(b, minimum(search_sorted(b, totals, marks(b), true), last_possible));
}

template <class Deferred = void>
void add_random(Registry& r) {
  using Args = const DistributionArgs&;
  r.add("rand rand_like uniform", &spell_uniform);
  r.add("randn randn_like normal normal_functional", &spell_normal);
  r.add("randint randint_like.default randint_like.low_dtype", &spell_randint);
  r.add("exponential",
        [](Args args, const Speller& b) { return as_recorded(b, exponential(uniform(b)) / args.lambd); });
  r.add("randperm", [](Args, const Speller& b) { return as_recorded(b, sorted_positions(b, uniform(b))); });
  r.add("bernoulli.default",
        [](const BernoulliArgs& args, const Speller& b) { return bernoulli(b, args.p.value_or(args.self)); });
  r.add("bernoulli", [](const BernoulliArgs& args, const Speller& b) { return bernoulli(b, args.p.value_or(0.5)); });
  r.add("multinomial", &spell_multinomial);
}

}  // namespace lowering::detail::aten
