// Inverses, solutions, determinants and Cholesky factors, by elimination. There is a step for each row, and rows are
// chosen by masks, so any target takes them.
#pragma once

#include "complex.hpp"

namespace lowering::detail::aten {

inline Int side_of(const Size& side) {
  constexpr Int longest = 64;
  require(side.fixed() >= 1 && side.fixed() <= longest, {"it takes matrices of side 1 to ", longest, ", not ", side});
  return side.fixed();
}

inline Value identity_matrix(AnyBuilder b, const Shape& shape, DType dtype) {
  return expand(b, cast(b, equal(b, diagonal_numbers(b, shape[shape.length() - 2], shape.back()), 0), dtype), shape);
}

inline Value row_numbers(AnyBuilder b, Value matrices) { return unsqueeze(b, arange(b, matrices.size(-2)), 1); }

/// One tensor for real numbers, and two for complex ones.
using Parts = Values;

inline Parts each_part(Parts x, Callback<Value(Value)> change) {
  for (Value& part : x) part = change(part);
  return x;
}

inline Parts product_of(AnyBuilder b, const Parts& x, const Parts& y) {
  return x.size() == 1 ? Parts{mul(b, x[0], y[0])} : Complex{x[0], x[1]}.times(Complex{y[0], y[1]})(b);
}

inline Parts quotient_of(AnyBuilder b, const Parts& x, const Parts& y) {
  return x.size() == 1 ? Parts{div(b, x[0], y[0])} : Complex{x[0], x[1]}.over(Complex{y[0], y[1]})(b);
}

/// Gauss-Jordan elimination with partial pivoting, of square matrices that may have further columns beside them.
class Elimination {
 public:
  Elimination(AnyBuilder b, Parts matrices) : b_(b), rest_(std::move(matrices)), row_(row_numbers(b, rest_[0])) {
    info_ = full(b, rest_[0].shape().first(rest_[0].rank() - 2) + Shape{1, 1}, 0, DType::Int32);
    const Int side = side_of(rest_[0].size(-2));
    for (Int step = 0; step < side; ++step) eliminate(step);
  }

  /// The further columns, times the inverse.
  const Parts& solution() const { return rest_; }

  /// The factors of the determinant, with the signs of the exchanges. Each has two last axes of 1.
  const List<Parts>& pivots() const { return pivots_; }

  /// As LAPACK has it: 0, or the first step with a pivot of zero, counted from 1.
  Value info() const { return info_; }

 private:
  /// Takes the first column that is left away.
  void eliminate(Int step) {
    const auto first_column = [&](const Parts& x) {
      return each_part(x, [&](Value y) { return slice(b_, y, -1, 0, 1); });
    };
    const auto other_columns = [&](const Parts& x) {
      return each_part(x, [&](Value y) { return slice(b_, y, -1, 1, y.size(-1) - 1); });
    };
    const Parts column = first_column(rest_);
    const Formula sizes = where(row_ < step, -1, column.size() == 1 ? abs(column[0]) : abs(column[0]) + abs(column[1]));
    const Formula largest = reduced<Amax>(sizes, {-2}, true);
    const Formula chosen = reduced<Amax>(where(equal(sizes, largest), row_, step), {-2}, true);
    const Value is_chosen = equal(row_, chosen)(b_), is_singular = equal(largest, 0)(b_);
    info_ = where(is_singular && equal(info_, 0), step + 1, info_)(b_);

    const Parts top = each_part(rest_, [&](Value x) { return sum(where(is_chosen, x, 0), {-2}, true)(b_); });
    const Parts swapped = each_part(rest_, [&](Value x) { return where(b_, is_chosen, slice(b_, x, -2, step, 1), x); });
    Parts pivot = first_column(top);
    pivots_.push_back(each_part(pivot, [&](Value x) { return negated_if(chosen > step, x)(b_); }));
    if (rest_[0].size(-1) == 1) return;
    pivot[0] = where(b_, is_singular, 1, pivot[0]);  // so that the determinant is 0, not NaN
    const Parts scaled = quotient_of(b_, other_columns(top), pivot), kept = other_columns(swapped);
    const Parts multiples = product_of(b_, first_column(swapped), scaled);
    for (Int i = 0; i < rest_.length(); ++i) rest_[i] = where(equal(row_, step), scaled[i], kept[i] - multiples[i])(b_);
  }

  AnyBuilder b_;
  Parts rest_;
  Value row_, info_;
  List<Parts> pivots_;
};

/// The operators differ in the names of their operands.
struct SystemArgs {
  OptionalValue A, self, B;  // NOLINT(readability-identifier-naming): PyTorch's names
  bool left = true, upper = false, unitriangular = false, check_errors = false;

  Value matrix() const { return first_given({A, self}); }
};

/// An operator with one result raises an error. One with more reports it in its last, and has factors between.
inline Values with_info(const Speller& b, const Parts& result, Value info, bool check_errors, const char* reason) {
  if (b.result_count() == 1 || check_errors) b.make<FailIf>({not_equal(b, info, 0), reason});
  Types between;
  for (Int i = 1; i + 1 < b.result_count(); ++i) between.push_back(b.recorded(i));
  const Values last =
      b.result_count() == 1 ? Values{} : Values{reshape(b, info, b.recorded(b.result_count() - 1).shape)};
  return result + unreadable(b, info, between) + last;
}

inline Values inverted(const Speller& b, Parts matrices, bool check_errors) {
  const Type type = matrices[0].type();
  matrices[0] = cat(b, {matrices[0], identity_matrix(b, type.shape, type.dtype)}, -1);
  if (matrices.size() == 2) matrices[1] = pad_axis(b, matrices[1], -1, 0, type.shape.back().fixed());
  const Elimination done(b, matrices);
  return with_info(b, done.solution(), done.info(), check_errors, "a matrix is singular");
}

/// The right side counts as vectors if it has one axis, or the shape of the matrices without their last.
inline Values solved(const Speller& b, const Parts& matrices, const Parts& sides, const SystemArgs& args) {
  const Shape& shape = matrices[0].shape();
  const bool are_vectors = sides[0].rank() == 1 || sides[0].shape() == shape.first(shape.length() - 1);
  Parts both;
  for (Int i = 0; i < matrices.length(); ++i) {
    const Value a = args.left ? matrices[i] : transpose(b, matrices[i]);
    const Value columns = are_vectors ? unsqueeze(b, sides[i], -1) : sides[i];
    const Value side = args.left ? columns : transpose(b, columns);
    const Shape batch = broadcast(shape.first(a.rank() - 2), side.shape().first(side.rank() - 2));
    both.push_back(cat(b, {expand(b, a, batch + shape.last(2)), expand(b, side, batch + side.shape().last(2))}, -1));
  }
  const Elimination done(b, both);
  const Parts solution = each_part(
      done.solution(), [&](Value x) { return reshape(b, args.left ? x : transpose(b, x), b.recorded().shape); });
  Value info = done.info();  // of the matrices before they were broadcast
  for (Int axis = 0; axis < info.rank(); ++axis) {
    if (with_rank(shape, info.rank())[axis] == 1) info = slice(b, info, axis, 0, 1);
  }
  return with_info(b, solution, info, args.check_errors, "a matrix is singular");
}

/// The results from the `first` on, which only a backward pass reads.
inline Values factors_from(const Speller& b, Int first, Value operand) {
  Types types;
  for (Int i = first; i < b.result_count(); ++i) types.push_back(b.recorded(i));
  return unreadable(b, operand, types);
}

inline Values determinant(const Speller& b, const Parts& matrices) {
  const Elimination done(b, matrices);
  Parts product = done.pivots()[0];
  for (const Parts& pivot : done.pivots().from(1)) product = product_of(b, product, pivot);
  return each_part(product, [&](Value x) { return reshape(b, x, b.recorded().shape); }) +
         factors_from(b, 1, matrices[0]);
}

/// The sign and the logarithm of the magnitude.
inline Values log_determinant(const SystemArgs& args, const Speller& b) {
  Values each;
  const Elimination done(b, {args.matrix()});
  for (const Parts& pivot : done.pivots()) each.push_back(pivot[0]);
  const Value pivots = cat(b, each, -1);
  const Formula signs = cast(pivots > 0, pivots.dtype()) - cast(pivots < 0, pivots.dtype());
  return {shaped_as_recorded(b, reduced<Prod>(signs, {-1})), shaped_as_recorded(b, sum(log(abs(pivots)), {-1}))};
}

/// It reads one triangle only.
inline Values spell_cholesky(const SystemArgs& args, const Speller& b) {
  Value rest = args.upper ? transpose(b, args.matrix()) : args.matrix();
  const Int side = side_of(rest.size(-1));
  Formula info = full(b, {}, 0, DType::Int32);
  Values columns;
  for (Int step = 0; step < side; ++step) {
    const Value first = slice(b, rest, -1, 0, 1), corner = slice(b, first, -2, 0, 1);
    info = where(!(corner > 0) && equal(info, 0), step + 1, info)(b);
    const Value column = (first / sqrt(corner))(b);
    columns.push_back(pad_axis(b, column, -2, step, 0));
    const Int left = side - step - 1;
    if (left == 0) break;
    const Value below = slice(b, column, -2, 1, left);
    rest = (slice(b, slice(b, rest, -1, 1, left), -2, 1, left) - below * transpose(b, below))(b);
  }
  const Value lower = cat(b, columns, -1);
  return with_info(b, {args.upper ? transpose(b, lower) : lower}, info(b), args.check_errors,
                   "a matrix is not positive definite");
}

/// By substitution. It reads one triangle only.
inline Value spell_solve_triangular(const SystemArgs& args, const Speller& b) {
  const auto as_left = [&](Value x) { return args.left ? x : transpose(b, x); };
  const Value a = as_left(args.matrix()), row = row_numbers(b, a);
  const bool is_upper = args.upper == args.left;
  Value x = as_left(expand(b, first_given({args.B}), b.recorded().shape));
  const Ints steps = iota(side_of(a.size(-1)));
  for (const Int step : is_upper ? steps.reversed() : steps) {
    const Value column = slice(b, a, -1, step, 1), given = slice(b, x, -2, step, 1);
    const Value known = args.unitriangular ? given : div(b, given, slice(b, column, -2, step, 1));
    x = where(is_upper ? row < step : row > step, x - column * known, where(equal(row, step), known, x))(b);
  }
  return as_left(x);
}

struct CheckInfoArgs {
  Value info;
  std::string api_name;
  NoEffect is_matrix;
};

template <class Deferred = void>
void add_elimination(Registry& r) {
  using Args = const SystemArgs&;
  const char* inverses = "inverse linalg_inv linalg_inv_ex";
  r.add(inverses, [](Args args, const Speller& b) { return inverted(b, {args.matrix()}, args.check_errors); });
  r.add_complex(
      inverses, +[](Args x, Args y, const Speller& b) {
        return inverted(b, {x.matrix(), y.matrix()}, x.check_errors);
      });
  const char* solvers = "linalg_solve linalg_solve_ex _linalg_solve_ex";
  r.add(solvers, [](Args args, const Speller& b) { return solved(b, {args.matrix()}, {first_given({args.B})}, args); });
  r.add_complex(
      solvers, +[](Args x, Args y, const Speller& b) {
        return solved(b, {x.matrix(), y.matrix()}, {first_given({x.B}), first_given({y.B})}, x);
      });
  const char* determinants = "det linalg_det _linalg_det";
  r.add(determinants, [](Args args, const Speller& b) { return determinant(b, {args.matrix()}); });
  r.add_complex(
      determinants, +[](Args x, Args y, const Speller& b) {
        return determinant(b, {x.matrix(), y.matrix()});
      });
  r.add("slogdet linalg_slogdet _linalg_slogdet",
        [](Args args, const Speller& b) { return log_determinant(args, b) + factors_from(b, 2, args.matrix()); });
  r.add("logdet", [](Args args, const Speller& b) {
    const Values both = log_determinant(args, b);
    return where(b, less(b, both[0], 0), not_a_number, both[1]);
  });
  r.add("cholesky linalg_cholesky linalg_cholesky_ex", &spell_cholesky);
  r.add("linalg_solve_triangular", &spell_solve_triangular);
  r.add("_linalg_check_errors", [](const CheckInfoArgs& args, const Speller& b) {
    b.make<FailIf>({not_equal(b, args.info, 0), args.api_name + " cannot factorize a matrix"});
    return Values{};
  });
}

}  // namespace lowering::detail::aten
