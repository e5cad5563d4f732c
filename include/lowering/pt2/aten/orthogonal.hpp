// QR by Householder's reflections, and singular values and eigenvalues by Jacobi's rotations.
#pragma once

#include "elimination.hpp"
#include "sorting.hpp"

namespace lowering::detail::aten {

/// The largest magnitude of each matrix, or 1. Dividing by it keeps squares in range.
inline Value unit_of(AnyBuilder b, Value x, const Ints& axes = {-2, -1}) {
  const Formula largest = reduced<Amax>(abs(x), axes, true);
  return where(largest > 0, largest, 1)(b);
}

inline Value diagonal_as_row(AnyBuilder b, Value x) {
  return sum(where(equal(diagonal_numbers(b, x.size(-2), x.size(-1)), 0), x, 0), {-2}, true)(b);
}

struct QrFactors {
  Value q, r;
};

/// Q has `columns` columns. The signs are LAPACK's.
inline QrFactors householder(AnyBuilder b, Value x, const Size& columns) {
  const Value row = row_numbers(b, x);
  List<std::pair<Value, Value>> reflections;  // each is  1 - first * second^T
  const auto reflected = [&](const std::pair<Value, Value>& by, Value y) {
    return (y - by.first * sum(by.second * y, {-2}, true))(b);
  };
  for (const Int step : iota(side_of(min(x.size(-2), x.size(-1))))) {
    const Value given = where(row < step, 0, slice(b, x, -1, step, 1))(b), column = div(b, given, unit_of(b, given));
    const Value corner = slice(b, column, -2, step, 1);
    const Formula below = where(row > step, column, 0), tail = sum(square(below), {-2}, true);
    const Formula length = negated_if(corner < 0, sqrt(square(corner) + tail));
    const Formula normal = where(equal(row, step), 1, below / where(tail > 0, corner + length, 1));
    const Value direction = normal(b);
    reflections.push_back({(direction * where(tail > 0, corner / length + 1, 0))(b), direction});
    x = reflected(reflections.back(), x);
  }
  Value q = identity_matrix(b, x.shape().with(x.rank() - 1, columns), x.dtype());
  for (const auto& reflection : reflections.reversed()) q = reflected(reflection, q);
  const Value upper = slice(b, x, -2, 0, columns);
  return {q, where(diagonal_numbers(b, columns, x.size(-1)) < 0, 0, upper)(b)};
}

/// Makes each row of the upper half orthogonal to its partner in the lower half, over the first `length` columns. Then
/// all rows but the first move on, as the players of a tournament do.
inline Value rotated_in_pairs(AnyBuilder b, Value rows, const Size& length) {
  const Int half = rows.size(-2).fixed() / 2;
  const Value upper = slice(b, rows, -2, 0, half), lower = slice(b, rows, -2, half, half);
  const Value x = slice(b, upper, -1, 0, length), y = slice(b, lower, -1, 0, length);
  const Formula gap = sum((y - x) * (y + x), {-1}, true), overlap = sum(x * y, {-1}, true) * 2;
  const Formula reach = abs(gap) + sqrt(square(gap) + square(overlap));
  const Formula slope = minimum(maximum(negated_if(gap < 0, overlap) / where(reach > 0, reach, 1), -1), 1);
  const Value cosine = (1 / sqrt(square(slope) + 1))(b), sine = (slope * cosine)(b);
  const Value turned = cat(b, {(cosine * upper - sine * lower)(b), (sine * upper + cosine * lower)(b)}, -2);
  if (half == 1) return turned;
  return gather(b, turned, turned.rank() - 2,
                Ints{0, half} + iota(1, half - 1) + iota(half + 1, 2 * half) + Ints{half - 1});
}

/// The orthogonal matrix that makes the rows of x orthogonal, when it multiplies them from the left.
inline Value jacobi_rotation(AnyBuilder b, Value x) {
  const Int side = side_of(x.size(-2)), even = side + side % 2;
  const Value identity = identity_matrix(b, x.shape().with(x.rank() - 1, side), x.dtype());
  const Value start = pad_axis(b, cat(b, {x, identity}, -1), -2, 0, even - side);
  const Int sweeps = std::bit_width(static_cast<unsigned>(side)) + (x.dtype() == DType::Float64 ? 7 : 5);
  const Int rounds = even == 2 ? 2 : sweeps * (even - 1);  // after each sweep the rows are back in their places

  const Subgraph body = std::make_shared<Graph>();
  const Value rows = body->add_input("rows", start.type());
  body->add_input("round", {DType::Int32, {}});
  body->add_output(rotated_in_pairs(AnyBuilder(*body, start.node().source()), rows, x.size(-1)));
  const Value end = b.make<Scan>({body, {start}, {arange(b, rounds)}});
  const Value rotation = slice(b, slice(b, end, -2, 0, side), -1, x.size(-1), side);
  return (rotation / sqrt(sum(square(rotation), {-1}, true)))(b);
}

/// The rows of each matrix, in the order of that matrix's `places`.
inline Value rows_at(AnyBuilder b, Value x, Value places) {
  return take_along(b, x, -2, expand(b, unsqueeze(b, places, -1), x.shape()));
}

struct SingularFactors {
  Value u, values, vh;
};

/// U comes from a QR of the rotated columns, so it is orthogonal even where singular values are zero.
inline SingularFactors singular_factors(AnyBuilder b, Value x, bool is_full) {
  if (x.size(-2).fixed() < x.size(-1).fixed()) {
    const SingularFactors turned = singular_factors(b, transpose(b, x), is_full);
    return {transpose(b, turned.vh), turned.values, transpose(b, turned.u)};
  }
  const Value unit = unit_of(b, x), columns = transpose(b, div(b, x, unit));
  const Value rotation = jacobi_rotation(b, columns), rotated = matmul(b, rotation, columns);
  const Value lengths = sqrt(sum(square(rotated), {-1}))(b);
  const Value order = sorted_positions(b, lengths, x.size(-1), true);
  const auto [q, r] = householder(b, transpose(b, rows_at(b, rotated, order)), x.size(is_full ? -2 : -1));
  const Value diagonal = pad_axis(b, diagonal_as_row(b, r), -1, 0, (q.size(-1) - x.size(-1)).fixed());
  const Value values = mul(b, take_along(b, lengths, -1, order), squeeze(b, unit, -1));
  return {negated_if(diagonal < 0, q)(b), values, rows_at(b, rotation, order)};
}

struct FactorizationArgs {
  OptionalValue A, self;                     // NOLINT(readability-identifier-naming): PyTorch's names
  std::string mode = "reduced", UPLO = "L";  // NOLINT(readability-identifier-naming)
  bool compute_uv = true, compute_v = true;
  NoEffect full_matrices, some;  // the recorded shapes tell
  NoEffect driver;               // only CUDA has several

  Value matrix() const { return first_given({A, self}); }
};

/// What PyTorch gives in the place of a factor that was not asked for.
inline Value left_out(const Speller& b, Int result) {
  return full(b, b.recorded(result).shape, 0, b.recorded(result).dtype);
}

inline Values spell_qr(const FactorizationArgs& args, const Speller& b) {
  const auto [q, r] = householder(b, args.matrix(), b.recorded(1).shape[args.matrix().rank() - 2]);
  return {args.mode == "r" ? left_out(b, 0) : q, r};
}

inline Values spell_svd(const FactorizationArgs& args, const Speller& b) {
  const auto is_square = [](const Shape& shape) { return shape.length() > 1 && shape.last(2)[0] == shape.back(); };
  const bool is_full = is_square(b.recorded(0).shape) && is_square(b.recorded(2).shape);
  const auto [u, values, vh] = singular_factors(b, args.matrix(), is_full);
  return args.compute_uv ? Values{u, values, vh} : Values{left_out(b, 0), values, left_out(b, 2)};
}

/// A shift makes the matrix positive definite, and then its singular vectors are its eigenvectors.
inline Values spell_eigh(const FactorizationArgs& args, const Speller& b) {
  const Value given = args.UPLO == "L" || args.UPLO == "l" ? args.matrix() : transpose(b, args.matrix());
  const Value whole = where(diagonal_numbers(b, given.size(-2), given.size(-1)) > 0, transpose(b, given), given)(b);
  const Value unit = unit_of(b, whole), x = div(b, whole, unit);
  const Formula shift = sqrt(sum(square(x), {-2, -1}, true)) * 1.5;
  const Value vectors = jacobi_rotation(b, (x + shift * identity_matrix(b, x.shape().last(2), x.dtype()))(b));
  const Value values = sum(matmul(b, vectors, x) * vectors, {-1})(b), order = sorted_positions(b, values);
  const Value sorted = mul(b, take_along(b, values, -1, order), squeeze(b, unit, -1));
  if (b.result_count() == 1) return {sorted};
  return {sorted, args.compute_v ? transpose(b, rows_at(b, vectors, order)) : left_out(b, 1)};
}

template <class Deferred = void>
void add_orthogonal_factorizations(Registry& r) {
  using Args = const FactorizationArgs&;
  r.add("linalg_qr qr", &spell_qr);
  r.add("linalg_svd _linalg_svd", &spell_svd);
  r.add("svd", [](Args args, const Speller& b) {
    const Values factors = spell_svd(args, b);
    return args.compute_uv ? factors.with(2, transpose(b, factors[2])) : factors;
  });
  r.add("linalg_svdvals", [](Args args, const Speller& b) { return singular_factors(b, args.matrix(), false).values; });
  r.add("linalg_eigh _linalg_eigh linalg_eigvalsh", &spell_eigh);
}

}  // namespace lowering::detail::aten
