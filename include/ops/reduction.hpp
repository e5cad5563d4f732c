// Ops that combine the elements along some axes.
#pragma once

#include "indexing.hpp"

namespace lowering {

/// A tensor, the axes to reduce, and whether those stay with size 1.
struct ReduceArgs {
  Value self;
  Ints dim = {};  ///< none means all
  bool keepdim = false;
};

namespace detail {

inline Ints reduced_axes(const Ints& dim, Int rank) { return dim.empty() ? iota(rank) : wrap_axes(dim, rank); }

inline Shape reduced_shape(Shape shape, const Ints& axes, bool keepdim) {
  if (!keepdim) return shape.picked(other_axes(axes, shape.length()));
  for (const Int axis : axes) shape[axis] = 1;
  return shape;
}

/// `x` as a matrix with one row for each element of the reduction over `axes`.
inline Tensor rows_over(const Tensor& x, const Ints& axes) {
  const Ints kept = other_axes(axes, x.rank());
  return x.permuted(kept + axes).reshaped({product(x.shape().picked(kept)), product(x.shape().picked(axes))});
}

inline DType widest(DType dtype) { return is_float(dtype) ? DType::Float64 : DType::Int64; }

/// Folds each row into a wide accumulator that starts at `start`.
inline Tensor fold_rows(const Tensor& rows, double start, void (*step)(Tensor&, Int, const Tensor&, Int)) {
  const Int length = rows.shape()[1];
  Tensor totals = Tensor::of_scalar(start, widest(rows.dtype())).expanded({rows.shape()[0]});
  for (Int row = 0; row < totals.count(); ++row) {
    for (Int i = row * length; i < (row + 1) * length; ++i) step(totals, row, rows, i);
  }
  return totals;
}

inline Tensor row_means(const Tensor& rows) {
  const auto length = static_cast<double>(rows.shape()[1]);
  return map_reals(fold_rows(rows, 0, &accumulate<Add>), [=](double sum) { return sum / length; });
}

/// Each row's sum of squared distances from `centres`.
inline Tensor row_spreads(const Tensor& rows, const Tensor& centres) {
  Tensor sums(DType::Float64, centres.shape());
  for (Int i = 0; i < rows.count(); ++i) {
    const Int row = i / rows.shape()[1];
    const double distance = rows.real(i) - centres.real(row);
    sums.set_real(row, sums.real(row) + distance * distance);
  }
  return sums;
}

inline Tensor as_result(const Tensor& values, const Evaluation& e) {
  return values.cast(e.result().dtype()).reshaped(e.result_shape());
}

struct Reduction {
  using Args = ReduceArgs;
  static constexpr Layout layout = Layout::Reduces;
  static constexpr auto axis_field = &Args::dim;

  static void normalize(Args& args) { args.dim = reduced_axes(args.dim, args.self.rank()); }
  static Type infer(const Args& args) {
    return {args.self.dtype(), reduced_shape(args.self.shape(), args.dim, args.keepdim)};
  }
};

/// `Op` gives `identity`, the result over no elements.
template <class Op, class Step>
struct Fold : Reduction {
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return as_result(fold_rows(rows_over(e[args.self], args.dim), Op::identity, &accumulate<Step>), e);
  }
};

/// Whether element `a` sorts after element `b`. NaN is the largest.
inline bool ranks_above(const Tensor& x, Int a, Int b) {
  if (!is_float(x.dtype())) return x.integer(a) > x.integer(b);
  return x.real(a) > x.real(b) || (std::isnan(x.real(a)) && !std::isnan(x.real(b)));
}

}  // namespace detail

/// The sum over some axes.
struct Sum : detail::Fold<Sum, Add> {
  static constexpr double identity = 0;
};

/// The product over some axes.
struct Prod : detail::Fold<Prod, Mul> {
  static constexpr double identity = 1;
};

/// The largest over some axes. NaN wins.
struct Amax : detail::Fold<Amax, Maximum> {
  static constexpr double identity = -infinity;
};

/// The smallest over some axes. NaN wins.
struct Amin : detail::Fold<Amin, Minimum> {
  static constexpr double identity = infinity;
};

/// The mean of floats over some axes.
struct MeanDim : detail::Reduction {
  static Type infer(const Args& args) {
    detail::require_float(args.self);
    return Reduction::infer(args);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::as_result(detail::row_means(detail::rows_over(e[args.self], args.dim)), e);
  }
};

/// A tensor, and the axes along which to look for an element that is not zero.
struct AnyArgs {
  Value self;
  std::optional<Ints> dim = {};  ///< unset means all, and an empty list means none
  bool keepdim = false;
};

/// Whether any element is not zero.
struct Any {
  using Args = AnyArgs;

  static Ints axes(const Args& args) { return wrap_axes(args.dim.value_or(iota(args.self.rank())), args.self.rank()); }
  static Type infer(const Args& args) {
    const DType dtype = args.self.dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool;  // as PyTorch has it
    return {dtype, detail::reduced_shape(args.self.shape(), axes(args), args.keepdim)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor rows = detail::rows_over(e[args.self].cast(DType::Bool), axes(args));
    return detail::as_result(detail::fold_rows(rows, 0, &detail::accumulate<Maximum>), e);
  }
};

/// PyTorch's arguments of `var`.
struct VarArgs {
  Value self;
  Ints dim = {};
  double correction = 1;
  bool keepdim = false;
};

/// The variance over some axes, with PyTorch's correction.
struct Var {
  using Args = VarArgs;

  static void normalize(Args& args) { args.dim = detail::reduced_axes(args.dim, args.self.rank()); }
  static Type infer(const Args& args) { return MeanDim::infer({args.self, args.dim, args.keepdim}); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor rows = detail::rows_over(e[args.self], args.dim);
    const double freedom = std::max(static_cast<double>(rows.shape()[1]) - args.correction, 0.0);
    const Tensor spreads = detail::row_spreads(rows, detail::row_means(rows));
    return detail::as_result(detail::map_reals(spreads, [=](double sum) { return sum / freedom; }), e);
  }
};

/// The first position of the largest element, in int32. The axis is dropped.
struct ArgMax : detail::AlongAxis {
  static constexpr Layout layout = Layout::Reduces;

  static Type infer(const Args& args) {
    require(args.self.size(args.dim) != 0, {"its axis is empty"});
    return {DType::Int32, args.self.shape().dropping(args.dim)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const detail::Lanes lanes(x.shape(), args.dim);
    Tensor best = e.result();
    for (Int lane = 0; lane < lanes.count(); ++lane) {
      for (Int i = 1; i < lanes.length; ++i) {
        if (detail::ranks_above(x, lanes.at(lane, i), lanes.at(lane, best.integer(lane)))) best.set_integer(lane, i);
      }
    }
    return best;
  }
};

/// The running sum along one axis, each element included.
struct CumSum : detail::AlongAxis {
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor sums = e[args.self].cast(detail::widest(args.self.dtype()));
    const detail::Lanes lanes(sums.shape(), args.dim);
    for (Int lane = 0; lane < lanes.count(); ++lane) {
      for (Int i = 1; i < lanes.length; ++i)
        detail::accumulate<Add>(sums, lanes.at(lane, i), sums, lanes.at(lane, i - 1));
    }
    return sums.cast(args.self.dtype());
  }
};

/// A tensor, and how many of the largest to take along its last axis.
struct TopKArgs {
  Value self;
  Int k;
};

/// The k largest along the last axis, largest first, and their positions in int32. Of equals, the earlier comes first.
struct TopK {
  using Args = TopKArgs;

  static Types infer(const Args& args) {
    detail::require_rank(args.self, 1, limits::rank);
    require(args.k >= 0 && args.k <= args.self.size(-1).in_example(),
            {"k=", args.k, " does not fit ", args.self.type()});
    const Shape shape = args.self.shape().with(args.self.rank() - 1, args.k);
    return {{args.self.dtype(), shape}, {DType::Int32, shape}};
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Int length = x.shape().back();
    Tensors results{e.result(0), e.result(1)};
    for (Int row = 0; row * length < x.count(); ++row) {
      Ints order = iota(row * length, (row + 1) * length);
      std::stable_sort(order.begin(), order.end(), [&](Int a, Int b) { return detail::ranks_above(x, a, b); });
      for (Int i = 0; i < args.k; ++i) {
        results[0].copy(row * args.k + i, x, order[i]);
        results[1].set_integer(row * args.k + i, order[i] - row * length);
      }
    }
    return results;
  }
};

/// Two sets of points, and the p of the distance between them.
struct CDistArgs {
  Value x1, x2;
  double p = 2;
};

/// The p-norm distance from each row of x1 to each row of x2.
struct CDist {
  using Args = CDistArgs;

  static Type infer(const Args& args) {
    for (const Value x : {args.x1, args.x2}) detail::require_rank(x, 2, limits::rank - 1);
    detail::require_float(args.x1);
    detail::require_same_dtype(args.x1, args.x2);
    require(args.p >= 0 && equal_in_example(args.x1.size(-1), args.x2.size(-1)),
            {"p is negative, or the rows differ in length"});
    const Shape batch = broadcast(args.x1.shape().first(args.x1.rank() - 2), args.x2.shape().first(args.x2.rank() - 2));
    return {args.x1.dtype(), batch + Shape{args.x1.size(-2), args.x2.size(-2)}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor result = e.result();
    const Int length = e[args.x1].shape().back();
    const auto pairs = [&](const Tensor& x, Int new_axis) {
      return x.reshaped(x.shape().inserting(x.rank() + new_axis, 1)).expanded(result.shape() + Ints{length});
    };
    const Tensor left = pairs(e[args.x1], -1);
    const Tensor right = pairs(e[args.x2], -2);
    const bool has_root = args.p != 0 && args.p != infinity;
    for (Int pair = 0; pair < result.count(); ++pair) {
      double total = 0;
      for (Int i = pair * length; i < (pair + 1) * length; ++i) {
        const double gap = std::abs(left.real(i) - right.real(i));
        if (args.p == infinity) {
          total = Maximum::of(total, gap);
        } else if (gap != 0) {
          total += std::pow(gap, args.p);
        }
      }
      result.set_real(pair, has_root ? std::pow(total, 1 / args.p) : total);
    }
    return result;
  }
};

/// The reductions that take ReduceArgs.
using Reductions = Set<Sum, Prod, Amax, Amin, MeanDim>;
/// The ops along axes that a program may come with: sums, extremes, sorts and scans.
using ReductionOps = Set<Reductions, Any, Var, ArgMax, CumSum, TopK, CDist>;

/// Unlike the op, this reduces nothing if `axes` is empty.
template <class Op>
Value reduce(std::type_identity_t<Builder<Op>> b, Value x, const Ints& axes, bool keepdim = true) {
  return axes.empty() ? x : b.template make<Op>({x, axes, keepdim});
}

}  // namespace lowering
