// Running totals and extremes, differences, and the numerical calculus built on them.
#pragma once

#include "functions.hpp"
#include "reductions.hpp"

namespace lowering::detail::aten {

/// Combines the tensor with itself shifted by 1, 2, 4, and so on.
inline Value scan(AnyBuilder b, Value x, Int axis, Formula (*combine)(const Formula&, const Formula&),
                  double identity) {
  for (Int shift = 1; shift < x.size(axis).fixed(); shift *= 2)
    x = combine(pad_axis(b, x, axis, shift, -shift, identity), x)(b);
  return x;
}

inline Value spell_cumsum(const AccumulateArgs& args, const Speller& b) {
  require(args.dim.size() == 1, {"it takes one axis"});
  return reshape(b, b.make<CumSum>({with_an_axis(b, args.operand(b)), args.dim[0]}), args.self.shape());
}

inline Value spell_cumprod(const AccumulateArgs& args, const Speller& b) {
  require(args.dim.size() == 1, {"it takes one axis"});
  return scan(b, args.operand(b), args.dim[0], &applied<Mul>, 1);
}

/// Of equal elements the later wins, and a NaN beats every number.
template <class Wins>
Values spell_running_extreme(const DimArgs& args, const Speller& b) {
  Value best = with_an_axis(b, args.self);
  const Int axis = wrap_axis(args.dim, best.rank()), length = best.size(axis).fixed();
  Value place = expand(b, positions(b, best.shape(), axis), best.shape());
  for (Int shift = 1; shift < length; shift *= 2) {
    const auto earlier = [&](Value x) {
      return cat(b, {slice(b, x, axis, 0, shift), slice(b, x, axis, 0, length - shift)}, axis);
    };
    const Value rival = earlier(best);
    const Formula stays = is_nan(best) || applied<Wins>(best, rival);
    place = where(stays, place, earlier(place))(b);
    best = where(stays, best, rival)(b);
  }
  return {shaped_as_recorded(b, best), shaped_as_recorded(b, place, 1)};
}

struct DiffArgs {
  Value self;
  Int n = 1, dim = -1;
  OptionalValue prepend, append;
};

inline Value spell_diff(const DiffArgs& args, const Speller& b) {
  if (args.n == 0) return args.self;
  Values parts{args.self};
  if (args.prepend) parts = Values{*args.prepend} + parts;
  if (args.append) parts.push_back(*args.append);
  Value x = cat(b, in_common_dtype(b, parts), args.dim);
  require(args.n <= limits::unrolled_steps, {"n=", args.n, " is past the limit of ", limits::unrolled_steps});
  for (Int i = 0; i < args.n && x.size(args.dim) != 0; ++i) x = differences(b, x, args.dim);
  return x;
}

struct TrapezoidArgs {
  Value y;
  OptionalValue x;
  Scalar dx = 1;
  Int dim = -1;
};

inline Value trapezoid_areas(const TrapezoidArgs& args, const Speller& b) {
  const Value y = as_recorded(b, args.y);
  const Int axis = wrap_axis(args.dim, y.rank());
  const Values ends = neighbours(b, y, axis);
  if (!args.x) return as_recorded(b, (ends[0] + ends[1]) * args.dx * 0.5);
  const Value x = raise_rank(b, args.x->rank() == 1 ? along_axis(b, *args.x, axis, y.rank()) : *args.x, y.rank());
  return as_recorded(b, (ends[0] + ends[1]) * differences(b, x, axis) * 0.5);
}

/// Second-order differences inside, from the slopes and the widths of the steps on either side.
inline Value derivative(AnyBuilder b, Value y, Int axis, const Operand& spacing, Int edge_order) {
  const Size steps = y.size(axis) - 1;
  const Value given = as_tensor(b, spacing, y.dtype());
  const Value gaps = given.rank() == 0 ? expand(b, given, {steps}) : differences(b, given, 0);
  const Value widths = raise_rank(b, along_axis(b, gaps, axis, y.rank()), y.rank());
  const Value slopes = div(b, differences(b, y, axis), widths);
  if (steps == 1) return cat(b, {slopes, slopes}, axis);
  const Values width = neighbours(b, widths, axis), slope = neighbours(b, slopes, axis);
  const Formula bend = (slope[1] - slope[0]) / (width[0] + width[1]);
  const Value first = edge_order == 1 ? slope[0] : (slope[0] - bend * width[0])(b);
  const Value last = edge_order == 1 ? slope[1] : (slope[1] + bend * width[1])(b);
  return cat(b, {slice(b, first, axis, 0, 1), (slope[0] + bend * width[0])(b), slice(b, last, axis, steps - 2, 1)},
             axis);
}

template <class Spacing>
struct GradientArgs {
  Value self;
  Spacing spacing;
  Ints dim;
  Int edge_order = 1;
};

inline Operand spacing_at(const std::optional<Scalar>& all, Int /*i*/) { return all.value_or(1); }

template <class Each>
Operand spacing_at(const List<Each>& each, Int i) {
  require(i < each.length(), {"it needs a spacing for each axis"});
  return each[i];
}

template <class Spacing>
Values spell_gradient(const GradientArgs<Spacing>& args, const Speller& b) {
  const Value y = as_recorded(b, args.self);
  Values all;
  for (const Int axis : args.dim.empty() ? iota(y.rank()) : args.dim)
    all.push_back(derivative(b, y, wrap_axis(axis, y.rank()), spacing_at(args.spacing, all.length()), args.edge_order));
  return all;
}

template <class Deferred = void>
void add_scans(Registry& r) {
  r.add("cumsum", &spell_cumsum);
  r.add("cumprod", &spell_cumprod);
  r.add("logcumsumexp", [](const DimArgs& args, const Speller& b) {
    return as_recorded(b, scan(b, real(args.self)(b), args.dim, &logaddexp, -infinity));
  });
  r.add("cummax", &spell_running_extreme<GreaterEqual>);
  r.add("cummin", &spell_running_extreme<LessEqual>);
  r.add("diff", &spell_diff);
  r.add("trapezoid trapz", [](const TrapezoidArgs& args, const Speller& b) {
    return b.make<Sum>({trapezoid_areas(args, b), {args.dim}});
  });
  r.add("cumulative_trapezoid", [](const TrapezoidArgs& args, const Speller& b) {
    return b.make<CumSum>({trapezoid_areas(args, b), args.dim});
  });
  r.add("gradient.scalarint gradient.scalararray gradient.array", &spell_gradient<std::optional<Scalar>>);
  r.add("gradient.scalarrayint gradient.scalarrayarray", &spell_gradient<Reals>);
  r.add("gradient.tensorarrayint gradient.tensorarray", &spell_gradient<Values>);
}

}  // namespace lowering::detail::aten
