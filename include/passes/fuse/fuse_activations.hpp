// ReLU and ReLU6 become part of the convolution, linear layer, pool or addition before them.
#pragma once

#include "lookback.hpp"

namespace lowering {

namespace detail {

/// Null unless the activation follows one of `layers` that has none yet.
inline Value fused_into_layer(Match<Clamp> activation, Items layers, Builder<SameOps> b) {
  const Lookback back(activation->self);
  const Node& layer = back.producer();
  if (!is_relu(activation->bounds) || !back.is_exclusive() || !matches_any(layers, layer)) return {};
  bool was_free = false;
  const std::any args = edited_args<ClampingLayers>(
      layer, [&](auto& each) { was_free = std::exchange(each.bounds, activation->bounds) == Range{}; });
  return was_free ? back.replay(b, b.rebuild(layer, layer.operands(), args)[0]) : Value();
}

inline Value fused_into_sum(Match<Clamp> activation, Builder<Set<ClampedAdd, SameOps>> b) {
  const Lookback back(activation->self);
  const Node& sum = back.producer();
  if (!is_relu(activation->bounds) || !back.is_exclusive() || !sum.is<Add>()) return {};
  return back.replay(b, b.make<ClampedAdd>({sum.operand(0), sum.operand(1), activation->bounds}));
}

}  // namespace detail

/// For a target that clamps after some of Linear, the convolutions, the pools and Add. It says so in `clamps_after`.
template <class Ops>
struct FuseActivationsInto {
  static_assert(std::is_same_v<Without<Ops, detail::ClampingLayers, Add>, Set<>>,
                "only a linear layer, a convolution, a pool or an Add can clamp its result");

  static constexpr std::string_view name = "FuseActivations";
  using parts = Set<FuseActivations>;
  using matches = Set<Clamp>;
  using emits = Set<std::conditional_t<contains<Ops, Add>, ClampedAdd, Set<>>, SameOps>;
  using prefers = Ran<FoldIntoWeights>;

  Rewrite operator()(Match<Clamp> activation, Builder<emits> b) const {
    if constexpr (contains<Ops, Add>) {
      if (const Value sum = detail::fused_into_sum(activation, b)) return sum;
    }
    const Value layer = detail::fused_into_layer(activation, detail::items_of<Ops>, b);
    return layer ? Rewrite(layer) : decline();
  }
};

/// Fuses ReLU and ReLU6 into every op that can have one.
struct FuseActivations : FuseActivationsInto<Set<detail::ClampingLayers, Add>> {
  using only_for = Set<ClampedAdd>;
};

namespace detail {

template <class Target>
using FusionOfOwnList = FuseActivationsInto<typename Target::clamps_after>;

}  // namespace detail

/// The one of those two passes that fits a target.
template <class Target>
using FuseActivationsFor = detail::MemberOr<FuseActivations, detail::FusionOfOwnList, Target>;

}  // namespace lowering
