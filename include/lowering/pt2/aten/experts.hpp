// The product of a mixture of experts: rows that are sorted by expert, each times its expert's matrix.
#pragma once

#include "matrices.hpp"
#include "searching.hpp"

namespace lowering::detail::aten {

struct GroupedProductArgs {
  OptionalValue input, self;   ///< [rows, inputs]
  OptionalValue weight, mat2;  ///< [experts, inputs, outputs]
  OptionalValue offs, bias;    ///< `offs` has where each expert's rows end
  NoEffect out_dtype;          // the recorded dtype tells
};

/// A few rows fetch their experts' matrices, and the other experts are not read.
inline Value by_chosen_experts(AnyBuilder b, Value rows, Value matrices, Value expert) {
  return squeeze(b, b.make<MatMul>({gather(b, matrices, 0, expert), unsqueeze(b, rows, 2)}), 2);
}

/// Many rows would fetch each matrix several times. They go through all experts in one layer, and pick their results.
inline Value by_all_experts(AnyBuilder b, Value rows, Value matrices, Value expert) {
  const Size experts = matrices.size(0);
  const Value all = b.make<Linear>({rows, merge_axes(b, matrices, 0, 2)});
  const Value picks = add(b, mul(b, arange(b, rows.size(0)), number(b, experts, DType::Int32)), expert);
  return gather(b, reshape(b, all, {rows.size(0) * experts, matrices.size(1)}), 0, picks);
}

inline Value spell_grouped_product(const GroupedProductArgs& args, const Speller& b) {
  const Value rows = first_given({args.input, args.self}), weight = first_given({args.weight, args.mat2});
  if (!args.offs && !args.bias) return cast(b, matmul(b, rows, weight), b.recorded().dtype);
  require(args.offs && !args.bias && rows.rank() == 2 && weight.rank() == 3,
          {"it is supported for a matrix of rows, a stack of experts, and no bias"});
  const Int experts = weight.size(0).fixed();
  require_shape(args.offs, {experts}, "offs");
  const Value bin = bins_ending_at(b, *args.offs, rows.size(0));
  const Value expert = minimum(b, bin, b.scalar(experts - 1, bin.dtype()));
  const bool are_few = rows.size(0).is_fixed() && rows.size(0).fixed() <= experts;
  const Value product = (are_few ? by_chosen_experts : by_all_experts)(b, rows, transpose(b, weight), expert);
  return cast(b, where(b, unsqueeze(b, less(b, bin, experts), 1), product, 0), b.recorded().dtype);
}

template <class Deferred = void>
void add_experts(Registry& r) {
  r.add("_grouped_mm transformers::grouped_mm_fallback", &spell_grouped_product);
}

}  // namespace lowering::detail::aten
