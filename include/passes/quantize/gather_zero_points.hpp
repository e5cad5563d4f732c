#pragma once

#include "fold_quantize_ops.hpp"

namespace lowering {

/// Rows of a table with a zero point for each become rows of a symmetric table, less their offsets. Only those rows
/// are then widened.
struct GatherZeroPoints {
  using matches = Set<Gather>;
  using emits = Set<Gather, Sub>;
  using only_for = Set<LookUpRows>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  Rewrite operator()(Match<Gather> picks, Builder<emits> b) const {
    const auto table = made_by<DequantizePerChannel>(picks->self);
    if (!table || picks->dim != 0 || picks->self.dtype() != DType::Float32) return decline();
    if (!ranges::all_of(table->node().operands(), &is_constant) || !is_only_gathered(picks->self)) return decline();
    Quantization q = detail::constant_quantization(**table);
    const Reals fractions = detail::fractions_of(**table);
    const bool is_unsigned = q.storage == DType::UInt8;
    if (q.axis != 0 || q.per_tensor() || bits_of(q.storage) != 8) return decline();

    Reals offsets = q.scales;
    for (Int row = 0; row < offsets.length(); ++row) {
      const Int whole = std::exchange(q.zero_points[row], 0) - (is_unsigned ? 128 : 0);
      offsets[row] *= static_cast<double>(whole) + (fractions.empty() ? 0 : fractions[row]);
    }
    if (offsets == Reals::filled(offsets.length(), 0)) return decline();
    q.storage = DType::Int8;
    const LazyTensor& stored = *unquantized_data((*table)->input);
    const Value rows = b.constant(is_unsigned ? LazyTensor(detail::as_signed_bytes(stored)) : stored, share(q));
    const Value column =
        b.constant(Tensor(DType::Float32, Ints::filled(rows.rank(), 1).with(0, offsets.length()), offsets));
    const Value scaled = gather(b, rows, 0, picks->index);
    return sub(b, scaled, gather(b, column, 0, picks->index));
  }

 private:
  /// A table that is a layer's weight too would be stored twice.
  static bool is_only_gathered(Value table) {
    return ranges::all_of(table.node().users(), [](const Node* user) { return user->is<Gather>(); });
  }
};

}  // namespace lowering
