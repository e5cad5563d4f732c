// Embedding tables, bags of their rows, and one-hot codes.
#pragma once

#include "distances.hpp"
#include "scatters.hpp"

namespace lowering::detail::aten {

struct EmbeddingArgs {
  Value weight, indices;
  NoEffect padding_idx, scale_grad_by_freq, sparse;  // these concern gradients
};

struct EmbeddingBagArgs {
  Value weight, indices, offsets;
  NoEffect scale_grad_by_freq, sparse;
  Int mode = 0;
  OptionalValue per_sample_weights;
  bool include_last_offset = false;
  std::optional<Int> padding_idx;
};

/// A negative padding_idx counts from the end for the public operator, and means none for the private ones.
template <bool is_public>
Values spell_embedding_bag(const EmbeddingBagArgs& args, const Speller& b) {
  const List<std::string> modes{"sum", "mean", "amax"};
  require(args.mode >= 0 && args.mode < modes.length(), {"mode ", args.mode, " is unknown"});
  const Value index = flatten(b, args.indices);
  Value rows = checked_gather(b, args.weight, 0, index);
  if (args.per_sample_weights) rows = mul(b, rows, reshape(b, *args.per_sample_weights, {index.size(0), 1}));

  // One more bag takes the padding, and whatever lies past the last offset.
  const Size bags = args.offsets.size(0) - (args.include_last_offset ? 1 : 0);
  Formula bag = bins_ending_at(b, args.offsets, index.size(0)) - 1;
  if (args.padding_idx && (is_public || *args.padding_idx >= 0))
    bag = where(equal(index, wrap_index(*args.padding_idx, args.weight.size(0))), bags, bag);
  const Value zeros = full(b, {bags + 1, rows.size(1)}, 0, rows.dtype());
  const Value all =
      scatter_and_reduce(b, &scatter_whole_slices, {zeros, 0, bag(b), rows, modes[args.mode]}, args.mode == 0);

  return Values{slice(b, all, 0, 0, bags)} + unreadable(b, index, {b.recorded(1), b.recorded(2), b.recorded(3)});
}

struct EmbeddingRenormArgs {
  Value self, indices;
  double max_norm, norm_type;
};

inline Value spell_embedding_renorm(const EmbeddingRenormArgs& args, const Speller& b) {
  const Value is_read = unsqueeze(b, is_named(b, args.indices, args.self.size(0)), 1);
  return where(b, is_read, spell_renorm({args.self, args.norm_type, 0, args.max_norm}, b), args.self);
}

struct OneHotArgs {
  Value self;
  NoEffect num_classes;  // the recorded shape tells
};

inline Value spell_one_hot(const OneHotArgs& args, const Speller& b) {
  require(b.recorded().rank() > 0, {"its result must have an axis"});
  const Value label = unsqueeze(b, cast(b, checked(b, args.self, b.recorded().shape.back()), DType::Int32), -1);
  return as_recorded(b, equal(label, arange(b, b.recorded().shape.back())));
}

template <class Deferred = void>
void add_embeddings(Registry& r) {
  r.add("embedding",
        [](const EmbeddingArgs& args, const Speller& b) { return checked_gather(b, args.weight, 0, args.indices); });
  r.add("embedding_bag", &spell_embedding_bag<true>);
  r.add("_embedding_bag _embedding_bag_forward_only", &spell_embedding_bag<false>);
  r.add("embedding_renorm", &spell_embedding_renorm);
  r.add("one_hot", &spell_one_hot);
}

}  // namespace lowering::detail::aten
