// Norms of vectors and matrices, and the distances that they measure.
#pragma once

#include "formula.hpp"
#include "orthogonal.hpp"

namespace lowering::detail::aten {

/// No axes means all.
inline Formula norm(AnyBuilder b, const Formula& x, double order, const Ints& axes = {}, bool keepdim = false) {
  if (order == 0) return sum(cast(not_equal(x, 0), x(b).dtype()), axes, keepdim);
  if (order == 2) return sqrt(sum(square(x), axes, keepdim));
  if (order == infinity) return reduced<Amax>(abs(x), axes, keepdim);
  if (order == -infinity) return reduced<Amin>(abs(x), axes, keepdim);
  const Value powers = b.make<PowScalar>({abs(x)(b), order});
  return b.make<PowScalar>({sum(powers, axes, keepdim)(b), 1 / order});
}

struct VectorNormArgs {
  Value self;
  std::optional<double> ord, p;  // the operators differ in the name
  Ints dim;
  bool keepdim = false;
  std::optional<DType> dtype;
};

inline Value spell_vector_norm(const VectorNormArgs& args, const Speller& b) {
  const Formula x = real(as_dtype(b, args.self, args.dtype));
  return as_recorded(b, norm(b, x, args.ord.value_or(args.p.value_or(2)), args.dim, args.keepdim));
}

/// Those of the matrices that two axes span, along the last axis.
inline Value singular_values(AnyBuilder b, Value x, const Ints& dim) {
  const Ints axes{wrap_axis(dim[0], x.rank()), wrap_axis(dim[1], x.rank())};
  return singular_factors(b, permute(b, real(x)(b), other_axes(axes, x.rank()) + axes), false).values;
}

struct MatrixNormArgs {
  Value self;
  double ord;
  Ints dim = {-2, -1};
  NoEffect keepdim = {};  // the recorded shape tells
  std::optional<DType> dtype = {};
};

/// The largest or smallest of the singular values, for order 2; of the sums over a column, for order 1; or of those
/// over a row, for order infinity.
inline Value spell_matrix_norm(const MatrixNormArgs& args, const Speller& b) {
  require(args.dim.size() == 2, {"it takes two axes"});
  const auto extreme = [&](const Formula& sizes, const Ints& axes) {
    return shaped_as_recorded(b, args.ord > 0 ? reduced<Amax>(sizes, axes) : reduced<Amin>(sizes, axes));
  };
  const Value x = as_dtype(b, args.self, args.dtype);
  if (std::abs(args.ord) == 2) return extreme(singular_values(b, x, args.dim), {-1});
  const Int summed = args.dim[std::abs(args.ord) == 1 ? 0 : 1];
  return extreme(sum(abs(real(x)), {summed}, true), args.dim);
}

inline Value spell_any_norm(const VectorNormArgs& args, const Speller& b) {
  const Ints axes = args.dim.empty() ? iota(args.self.rank()) : args.dim;
  if (!args.ord || axes.size() != 2) return spell_vector_norm(args, b);
  return spell_matrix_norm({args.self, *args.ord, axes, {}, args.dtype}, b);
}

struct NamedNormArgs {
  Value self;
  std::string ord = "fro";
  Ints dim = {-2, -1};
  bool keepdim = false;
  std::optional<DType> dtype;
};

inline Value spell_named_norm(const NamedNormArgs& args, const Speller& b) {
  if (args.ord == "fro") return spell_vector_norm({args.self, 2, {}, args.dim, args.keepdim, args.dtype}, b);
  const Ints axes = args.dim.empty() ? iota(args.self.rank()) : args.dim;
  require(args.ord == "nuc" && axes.size() == 2, {"it takes 'fro', or 'nuc' with two axes"});
  return shaped_as_recorded(b, sum(singular_values(b, as_dtype(b, args.self, args.dtype), axes), {-1}));
}

struct RenormArgs {
  Value self;
  double p;
  Int dim;
  double maxnorm;
};

inline Value spell_renorm(const RenormArgs& args, const Speller& b) {
  const Formula x = real(args.self);
  const Formula size = norm(b, x, args.p, other_axes({wrap_axis(args.dim, args.self.rank())}, args.self.rank()), true);
  return as_recorded(b, x * where(size > args.maxnorm, args.maxnorm / (size + 1e-7), 1));
}

struct DistArgs {
  Value self, other;
  double p = 2;
};

struct PairwiseArgs {
  Value x1, x2;
  double p = 2, eps = 1e-6;
  bool keepdim = false;
};

inline Formula pairwise_distance(AnyBuilder b, const PairwiseArgs& args) {
  return norm(b, real(args.x1) - args.x2 + args.eps, args.p, {-1}, args.keepdim);
}

struct AllPairsArgs {
  Value x1, x2;
  double p = 2;
  NoEffect compute_mode;  // chooses between formulas for the same value
};

struct PdistArgs {
  Value self;
  double p = 2;
};

inline Value spell_pdist(const PdistArgs& args, const Speller& b) {
  const Int rows = args.self.size(0).fixed();
  require_small_table(Size(rows) * rows);
  Ints above_diagonal;
  for (Int cell = 0; cell < rows * rows; ++cell) {
    if (cell % rows > cell / rows) above_diagonal.push_back(cell);
  }
  return gather(b, flatten(b, b.make<CDist>({args.self, args.self, args.p})), 0, above_diagonal);
}

struct CosineArgs {
  Value x1, x2;
  Int dim = 1;
  double eps = 1e-8;
};

inline Value spell_cosine_similarity(const CosineArgs& args, const Speller& b) {
  const Shape shape = broadcast(args.x1.shape(), args.x2.shape());
  const auto direction = [&](Value given) {
    Value x = raise_rank(b, given, shape.length());
    if (!shape.empty()) {
      const Int axis = wrap_axis(args.dim, x.rank());
      x = expand(b, x, x.shape().with(axis, shape[axis]));
    }
    return (real(x) / maximum(norm(b, real(x), 2, {args.dim}, true), args.eps))(b);
  };
  const Value first = direction(args.x1);
  return as_recorded(b, sum(first * direction(args.x2), {args.dim}));
}

template <class Deferred = void>
void add_distances(Registry& r) {
  r.add("linalg_vector_norm norm frobenius_norm", &spell_vector_norm);
  r.add("linalg_norm.default", &spell_any_norm);
  r.add("linalg_matrix_norm.default", &spell_matrix_norm);
  r.add("linalg_matrix_norm.str_ord linalg_norm.ord_str", &spell_named_norm);
  r.add("renorm", &spell_renorm);
  r.add("dist", [](const DistArgs& args, const Speller& b) {
    return as_recorded(b, norm(b, real(args.self) - args.other, args.p));
  });
  r.add("pairwise_distance",
        [](const PairwiseArgs& args, const Speller& b) { return as_recorded(b, pairwise_distance(b, args)); });
  r.add("cdist _cdist_forward", [](const AllPairsArgs& args, const Speller& b) {
    return b.make<CDist>({args.x1, args.x2, args.p});
  });
  r.add("pdist _pdist_forward", &spell_pdist);
  r.add("cosine_similarity", &spell_cosine_similarity);
}

}  // namespace lowering::detail::aten
