// Reading diagonals, and building matrices from them.
#pragma once

#include "arranging.hpp"
#include "factories.hpp"
#include "formula.hpp"

namespace lowering::detail::aten {

/// A stepped slice of the flattened matrices, so that it can be written through. It becomes the last axis.
inline Value diagonal(AnyBuilder b, Value x, Int offset, Int row_axis, Int column_axis) {
  const Ints pair{wrap_axis(row_axis, x.rank()), wrap_axis(column_axis, x.rank())};
  const Int rows = x.size(row_axis).fixed(), columns = x.size(column_axis).fixed();
  offset = std::clamp(offset, -rows, columns);
  const Int length = offset >= 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
  const Int first = offset >= 0 ? offset : -offset * columns;
  const Value cells = merge_axes(b, permute(b, x, other_axes(pair, x.rank()) + pair), x.rank() - 2, x.rank());
  return slice(b, cells, -1, length > 0 ? first : 0, length, columns + 1);
}

struct DiagonalArgs {
  Value self;
  Int offset = 0, dim1 = 0, dim2 = 1;
};

inline Value spell_diagonal(const DiagonalArgs& args, const Speller& b) {
  return diagonal(b, args.self, args.offset, args.dim1, args.dim2);
}

struct LinalgDiagonalArgs {
  Value A;  // NOLINT(readability-identifier-naming)
  Int offset = 0, dim1 = -2, dim2 = -1;
};

struct DiagonalScatterArgs {
  Value self, src;
  Int offset = 0, dim1 = 0, dim2 = 1;
};

struct DiagEmbedArgs {
  Value self;
  Int offset = 0, dim1 = -2, dim2 = -1;
};

inline Value spell_diag_embed(const DiagEmbedArgs& args, const Speller& b) {
  const Value by_column = pad_axis(b, args.self, -1, std::max<Int>(args.offset, 0), -std::min<Int>(args.offset, 0));
  const Value numbers = diagonal_numbers(b, by_column.size(-1), by_column.size(-1));
  const Value matrices = where(equal(numbers, args.offset), unsqueeze(b, by_column, -2), false)(b);
  return spell_movedim({matrices, {-2, -1}, {args.dim1, args.dim2}}, b);
}

inline Value spell_diag(const TriangleArgs& args, const Speller& b) {
  const Int offset = args.diagonal.fixed();
  return args.self.rank() == 1 ? spell_diag_embed({args.self, offset}, b) : diagonal(b, args.self, offset, 0, 1);
}

inline Value spell_block_diag(const TensorsArgs& args, const Speller& b) {
  Values rows = in_common_dtype(b, spell_each_at_least<2>(args, b));
  Int before = 0;
  for (Value& block : rows) {
    const Int width = block.size(1).fixed();
    block = pad_axis(b, block, 1, before, b.recorded().shape.back().fixed() - before - width);
    before += width;
  }
  return cat(b, rows, 0);
}

struct EyeArgs {
  Size n;
  std::optional<Size> m;
  NoEffect dtype, layout, device, pin_memory;
};

struct TriangleIndicesArgs {
  Int row, col, offset = 0;
  NoEffect dtype, layout, device, pin_memory;
};

template <class Keeps>
Value spell_triangle_indices(const TriangleIndicesArgs& args, const Speller& b) {
  require_small_table(Size(args.row) * args.col);
  Ints rows, columns;
  for (Int cell = 0; cell < args.row * args.col; ++cell) {
    if (!Keeps{}(cell % args.col - cell / args.col, args.offset)) continue;
    rows.push_back(cell / args.col);
    columns.push_back(cell % args.col);
  }
  return reshape(b, b.integers(rows + columns, b.recorded().dtype), {2, rows.length()});
}

template <class Deferred = void>
void add_diagonals(Registry& r) {
  r.add_view("diagonal", &spell_diagonal);
  r.add_view("linalg_diagonal", [](const LinalgDiagonalArgs& args, const Speller& b) {
    return diagonal(b, args.A, args.offset, args.dim1, args.dim2);
  });
  r.add("diagonal_scatter", [](const DiagonalScatterArgs& args, const Speller& b) {
    return scatter_into_view(b, args.self, diagonal(b, args.self, args.offset, args.dim1, args.dim2), args.src);
  });
  r.add("trace",
        [](const SelfArgs& args, const Speller& b) { return sum(as_recorded(b, diagonal(b, args.self, 0, 0, 1)))(b); });
  r.add("diag_embed", &spell_diag_embed);
  r.add("diag", &spell_diag);
  r.add("diagflat", [](const DiagEmbedArgs& args, const Speller& b) {
    return spell_diag_embed({flatten(b, args.self), args.offset}, b);
  });
  r.add("block_diag", &spell_block_diag);
  r.add("eye", [](const EyeArgs& args, const Speller& b) {
    return as_recorded(b, equal(diagonal_numbers(b, args.n, args.m.value_or(args.n)), 0));
  });
  r.add("tril_indices", &spell_triangle_indices<std::less_equal<>>);
  r.add("triu_indices", &spell_triangle_indices<std::greater_equal<>>);
}

}  // namespace lowering::detail::aten
