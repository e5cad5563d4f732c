// The operators that ExecuTorch's language models have for a cache and for attention over it. Their tensors are
// [batch, positions, heads, features].
#pragma once

#include "matrices.hpp"

namespace lowering::detail::aten {

struct UpdateCacheArgs {
  Value value, cache;
  Size start_pos;
};

inline Value positions_from(AnyBuilder b, const Size& start, const Size& count) {
  return add(b, arange(b, count), number(b, start, DType::Int32));
}

inline Values spell_update_cache(const UpdateCacheArgs& args, const Speller& b) {
  fail_unless(b, args.start_pos + 1, "a write begins before its cache");
  fail_unless(b, args.cache.size(1) - args.start_pos - args.value.size(1) + 1, "a write ends past its cache");
  const Value places = positions_from(b, args.start_pos, args.value.size(1));
  return {b.make<Scatter>({args.cache, 1, places, args.value}), filled_with(b, 0)};
}

struct CachedAttentionArgs {
  Value query, key, value;
  Size start_pos;
  OptionalValue attn_mask;
  double drpout_p = 0;  // so it is spelled
  bool is_causal = false;
  std::optional<double> scale;
};

/// Without a mask, it sees the cache up to the end of the query.
inline Value spell_cached_attention(const CachedAttentionArgs& args, const Speller& b) {
  require(!args.attn_mask || !args.is_causal, {"it has a mask and is causal too"});
  const auto by_head = [&](Value x) { return transpose(b, x, 1, 2); };
  const Size length = args.query.size(1);
  OptionalValue mask = args.attn_mask;
  if (!mask) {
    const Value last =
        args.is_causal ? positions_from(b, args.start_pos, length) : positions_from(b, args.start_pos + length - 1, 1);
    mask = less_equal(b, arange(b, args.key.size(1)), unsqueeze(b, last, 1));
  }
  const AttentionArgs plain{
      by_head(args.query), by_head(args.key), by_head(args.value), mask, args.drpout_p, false, args.scale, true};
  return by_head(spell_attention(plain, b));
}

template <class Deferred = void>
void add_llama(Registry& r) {
  r.add("llama::update_cache", &spell_update_cache);
  r.declare_written("llama::update_cache", "cache");
  r.add("llama::custom_sdpa", &spell_cached_attention);
}

}  // namespace lowering::detail::aten
