// Top-k in the portable kernels, whose own orders equal elements as it likes.
#pragma once

#include "kernels.hpp"

namespace lowering::detail::executorch {

template <class Deferred>
class StableTop {
 public:
  explicit StableTop(Kernels<Deferred>& code) : k_(code) {}

  /// The `count` largest on the last axis, and their positions. Of equal ones the first comes first.
  Slots operator()(const Slot& x, const Count& count) {
    const Counts sizes = k_.sizes(x);
    const Count& length = sizes.back();
    if (!count.size.is_fixed() || count.size == 0 || !never_above(count.size * 2, length.size))
      return in_order(largest(x, length), count);
    Slots best = few_of_many(k_.view(x, {k_.product_of(sizes.first(x.rank() - 1)), length}), count);
    for (Slot& each : best) each = k_.view(each, sizes.with(x.rank() - 1, count));
    return best;
  }

 private:
  /// One more than `count` are found. Only rows with ties among those are put in order, and only rows where the last
  /// ties with the next are sorted whole.
  Slots few_of_many(const Slot& rows, const Count& count) {
    const Slots found = largest(rows, {count.size + 1});
    const auto columns = [&](const Slot& x, const Size& first, const Size& many) {
      return k_.sliced(x, 1, {first}, {first + many}, 1, many);
    };
    Slots best{columns(found[0], 0, count.size), k_.cast(columns(found[1], 0, count.size), DType::Int32)};
    const Slot falls =
        k_.call("gt.Tensor_out", {DType::Bool, best[0].shape}, best[0], columns(found[0], 1, count.size));
    const Slot ties = k_.map("logical_not.out", falls);
    redo(best, ties, [&](const Slot& chosen) {
      return in_order({k_.gathered(found[0], 0, chosen), k_.gathered(found[1], 0, chosen)}, count);
    });
    redo(best, columns(ties, count.size - 1, 1),
         [&](const Slot& chosen) { return in_order(largest(k_.gathered(rows, 0, chosen), k_.size(rows, 1)), count); });
    return best;
  }

  /// Overwrites those rows of `results` in which any of `flags` is set.
  void redo(const Slots& results, const Slot& flags, Callback<Slots(const Slot& chosen)> results_for) {
    const Size rows = flags.shape[0];
    const Slot is_chosen = k_.call("any.out", {DType::Bool, {rows}}, flags, 1, false);
    const auto to_end = k_.jump_unless(k_.call("any.all_out", {DType::Bool, {}}, is_chosen));
    const double most = std::max(rows.range().high, 1.0);
    const Size chosen_rows = most == 1 ? Size(1) : Size::symbol("rows_with_ties", 1, {1, most});
    const Slot chosen = k_.flattened(k_.call("nonzero.out", {DType::Int64, {chosen_rows, 1}}, is_chosen));
    const Slots better = results_for(chosen);
    for (const Int i : {0, 1})
      k_.call_plainly("index_put_", results[i], IndexAlong{0, chosen}, better[i], false, results[i]);
    k_.aim(to_end, k_.next_instruction());
  }

  Slots largest(const Slot& x, const Count& count) {
    const Shape shape = x.shape.with(x.rank() - 1, count.size);
    return k_.call_for_two("topk.values", {x.dtype, shape}, {DType::Int64, shape}, x, count, x.rank() - 1, true, true);
  }

  /// Each run of equals gets a number, and the positions are sorted again behind those numbers.
  Slots in_order(const Slots& sorted, const Count& count) {
    constexpr Int run_step = Int{1} << 31;
    const Slot& values = sorted[0];
    const Int last = values.rank() - 1;
    const Type truths{DType::Bool, values.shape}, kept{DType::Int64, values.shape.with(last, count.size)};
    const Slot differs = k_.call("ne.Tensor_out", truths, values, k_.map("roll.out", values, Ints{1}, Ints{last}));
    const Slot starts = k_.map("logical_and.out", differs, k_.call("eq.Tensor_out", truths, values, values));  // no NaN
    const Slot runs = k_.call("cumsum.out", sorted[1].type(), starts, last, DType::Int64);
    const Slot keys = k_.map("add.out", sorted[1], runs, run_step);
    const Slot first = k_.call_for_two("topk.values", kept, kept, keys, count, last, false, true)[0];
    const Slot positions = k_.cast(k_.map("remainder.Scalar_out", first, run_step), DType::Int32);
    return {k_.sliced(values, last, {0}, count, 1, count.size), positions};
  }

  Kernels<Deferred>& k_;  // NOLINT(*-avoid-const-or-ref-data-members): it lives for one call
};

}  // namespace lowering::detail::executorch
