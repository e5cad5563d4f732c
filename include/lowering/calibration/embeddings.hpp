// Tells an embedding, which bears rounding, from the other tables that programs index: masks, rotations, look-ups.
//
// Being indexed says nothing. Something must speak for an embedding, and neither its readers nor its values against it.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/all_of.hpp>

#include "readings.hpp"

namespace lowering::detail {

/// Whether the rows multiply a tensor element by element, as a rotation does, or go into something steep, as a mask
/// does.
inline bool readers_need_exact_rows(Value rows) {
  const auto moves = [](const Node& node) { return node.op().moves_data; };
  for (const auto& [reader, value] : readings_through(rows, moves)) {
    if (!reader->is<Mul>()) continue;
    const Value other = reader->operand(reader->operand(0) == value ? 1 : 0);
    if (other != value && !is_constant(other) && provably_equal(other.shape(), reader->result().shape())) return true;
  }
  const auto moves_or_shifts = [](const Node& node) { return node.op().moves_data || is_any<Add, Sub>(node); };
  for (const auto& [reader, value] : readings_through(rows, moves_or_shifts)) {
    if (is_any<Softmax, Exp, Sin, Cos, Floor, Ceil, Round, Cast, Comparisons>(*reader)) return true;
  }
  return false;
}

inline bool rows_feed_a_layer(Value rows) {
  const auto keeps_features = [](const Node& node) {
    return node.op().moves_data || is_any<Arithmetic, ClampedAdd, Sum, MeanDim, RmsNorm>(node);
  };
  const List<Reading> readings = readings_through(rows, keeps_features);
  return std::any_of(readings.begin(), readings.end(),
                     [](const Reading& each) { return is_any<MatrixOps, NhwcConvolutions>(*each.reader); });
}

/// Whether each column of four rows continues a wave or a line: both have  a + c = k b  and  b + d = k c.
inline bool follows_a_wave(const Tensor& rows) {
  const Int width = rows.shape()[1];
  double misfit = 0, signal = 0;
  for (Int column = 0; column < width; ++column) {
    const auto at = [&](Int row) { return rows.real(row * width + column); };
    misfit += std::abs((at(0) + at(2)) * at(2) - (at(1) + at(3)) * at(1));
    signal += at(1) * at(1) + at(2) * at(2);
  }
  return misfit <= 0.02 * signal;  // learned rows come to about 1
}

/// Why the values are not learned features; empty if they may be. Looking at a part is sound, since it can only
/// decline.
inline std::string doubt_about_values(const LazyTensor& table, double peak) {
  constexpr double beyond_features = 1000;
  if (!(peak < beyond_features)) return "it has values that only a mask or a look-up table has";
  const Int rows = std::min<Int>(table.shape()[0] - 1, 4);  // the first is often padding
  const Tensor some = table.sliced({rows > 0 ? 1 : 0, 0}, {std::max<Int>(rows, 1), table.shape()[1]}, {1, 1}).load();
  const Reals values = some.reals();
  if (ranges::all_of(values, [](double x) { return x == std::floor(x); })) return "it holds whole numbers";
  return rows == 4 && follows_a_wave(some) ? "it is computed from positions, as a rotation table is" : "";
}

/// Why the table that `lookup` reads is not known to be an embedding; empty if it is. `peak` is its largest magnitude.
inline std::string doubt_about_embedding(Match<Gather> lookup, double peak) {
  const LazyTensor& table = *unquantized_data(lookup->self);
  std::string doubt = doubt_about_values(lookup->dim == 0 ? table : table.permuted({1, 0}), peak);
  if (!doubt.empty()) return doubt;
  if (readers_need_exact_rows(lookup.result())) return "what reads it needs its exact values";
  const SharedSource& source = lookup.node().source();
  const bool is_declared = source && source->op.find("embedding") != std::string::npos;
  return is_declared || rows_feed_a_layer(lookup.result()) ? "" : "nothing shows it to be an embedding";
}

}  // namespace lowering::detail
