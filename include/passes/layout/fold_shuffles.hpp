// A convolution does not care in which order its channels come, if its weight has them in the same order. So one that
// reads a channel shuffle reads the shuffle's sources instead, in as few stretches as it can:
//
//   conv(second half of shuffle(cat(a, b)))  becomes  conv'(cat(second half of a, second half of b))
#pragma once

#include "../../lowering/weights/rewritten_rows.hpp"
#include "../common.hpp"

namespace lowering {

namespace detail {

/// Finds where the channels of an image come from, behind permutes, slices, concatenations and shuffles.
class ChannelTrace {
 public:
  /// Neighbouring channels of one tensor.
  struct Stretch {
    Value source;
    Ints axes;  ///< those of the source, in the order NHWC
    Int first = 0;
    Ints places = {};  ///< of its channels in the image
  };

  explicit ChannelTrace(Value nhwc) {
    for (const Int channel : iota(nhwc.size(3).fixed()))
      origins_.push_back(origin_of({nhwc, iota(4), channel, {channel}}));
  }

  /// The results of the shuffles on the way.
  const Values& shuffles() const { return shuffles_; }

  List<Stretch> stretches() const {
    List<Stretch> sorted = origins_, joined;
    std::stable_sort(sorted.begin(), sorted.end(), [](const Stretch& a, const Stretch& b) {
      return a.source != b.source ? a.source.id() < b.source.id() : a.first < b.first;
    });
    for (const Stretch& next : sorted) {
      const bool continues = !joined.empty() && joined.back().source == next.source &&
                             joined.back().axes == next.axes &&
                             joined.back().first + joined.back().places.length() == next.first;
      continues ? joined.back().places.append(next.places) : joined.push_back(next);
    }
    return joined;
  }

 private:
  /// A shuffle views an axis as [groups, rest], swaps those, and joins them again.
  struct Shuffle {
    Value input;
    Int groups;
  };

  static std::optional<Shuffle> shuffle_behind(Value x, Int axis) {
    if (!made_by<Reshape>(x)) return std::nullopt;
    const auto swapped = made_by<Permute>(x.node().operand(0));
    if (!swapped || (*swapped)->dims != iota(5).with(axis, axis + 1).with(axis + 1, axis)) return std::nullopt;
    const auto split = made_by<Reshape>((*swapped)->self);
    const Shape& parts = (*swapped)->self.shape();
    if (!split || (*split)->self.shape() != x.shape() ||
        parts.dropping(axis).dropping(axis) != x.shape().dropping(axis))
      return std::nullopt;
    return Shuffle{(*split)->self, parts[axis].fixed()};
  }

  static bool cuts_only(const SliceArgs& cut, Int axis) {
    return cut.sizes.dropping(axis) == cut.self.shape().dropping(axis) && cut.starts[axis].is_fixed();
  }

  Stretch origin_of(Stretch at) {
    constexpr Int farthest = 64;  // nodes
    for (Int steps = 0; steps < farthest && step_back(at);) ++steps;
    return at;
  }

  bool step_back(Stretch& at) {
    const Int axis = at.axes[3];
    if (const auto moved = made_by<Permute>(at.source)) {
      at.axes = (*moved)->dims.picked(at.axes);
      at.source = (*moved)->self;
    } else if (const auto cut = made_by<Slice>(at.source); cut && cuts_only(**cut, axis)) {
      at.first = (*cut)->starts[axis].fixed() + at.first * (*cut)->steps[axis];
      at.source = (*cut)->self;
    } else if (const auto whole = made_by<Cat>(at.source); whole && (*whole)->dim == axis) {
      const Value* part = (*whole)->tensors.begin();
      for (; at.first >= part->size(axis).fixed(); ++part) at.first -= part->size(axis).fixed();
      at.source = *part;
    } else if (const std::optional<Shuffle> shuffle = known_shuffle(at.source, axis)) {
      at.first =
          at.first % shuffle->groups * (at.source.size(axis).fixed() / shuffle->groups) + at.first / shuffle->groups;
      at.source = shuffle->input;
    } else {
      return false;
    }
    return true;
  }

  /// Each is recognised once, not once for each channel.
  std::optional<Shuffle> known_shuffle(Value x, Int axis) {
    const Int key = 4 * Int{x.id()} + axis;
    if (known_.insert(key)) {
      known_[key] = shuffle_behind(x, axis);
      if (known_[key]) shuffles_.push_back(x);
    }
    return known_[key];
  }

  List<Stretch> origins_;
  Values shuffles_;
  Dictionary<Int, std::optional<Shuffle>> known_;
};

}  // namespace detail

struct FoldShuffles {
  using matches = Set<NhwcConv2d>;
  using emits = Set<Permute, Slice, Cat, SameOps>;
  using only_for = Set<Linear>;  // the TFLite family and ExecuTorch; an Ethos-U wants channels in sixteens
  using prefers = Set<ScalesFolded, ActivationsFused>;
  using establishes = Set<ShufflesFolded>;

  /// A depthwise convolution just before it hands the order on.
  Rewrite operator()(Match<NhwcConv2d> conv, Builder<emits> b) const {
    constexpr Int most_stretches = 16;
    if (!takes_any_order(conv.node())) return decline();
    const Node& before = conv->input.node();
    const bool is_handed_on = before.is<NhwcDepthwiseConv2d>() && takes_any_order(before);
    const Value image = is_handed_on ? before.operand(0) : conv->input;
    if (!may_be_shuffled(image)) return decline();
    const detail::ChannelTrace trace(image);
    if (trace.shuffles().empty() || !ranges::all_of(trace.shuffles(), &feeds_only_convolutions)) return decline();
    const List<detail::ChannelTrace::Stretch> stretches = trace.stretches();
    if (stretches.length() > most_stretches) return decline();

    Values parts;
    Ints order;
    for (const auto& [source, axes, first, places] : stretches) {
      parts.push_back(slice(b, permute(b, source, axes), 3, first, places.length()));
      order.append(places);
    }
    const auto reordered = [&](Value x) { return b.constant(detail::with_columns(*unquantized_data(x), order)); };
    Value input = cat(b, parts, 3);
    if (is_handed_on) {
      Values operands{input};
      for (const Value constant : before.operands().from(1)) operands.push_back(reordered(constant));
      input = b.rebuild(before, operands)[0];
    }
    return b.rebuild(conv.node(), conv.node().operands().with(0, input).with(1, reordered(conv->weight)));
  }

 private:
  static bool moves_channels(const Node& node) { return is_any<Permute, Reshape, Slice, Cat>(node); }

  /// A quick look, which spares most convolutions the trace.
  static bool may_be_shuffled(Value x) {
    while (is_any<Permute, Slice>(x.node())) x = x.node().operand(0);
    return made_by<Reshape>(x) && made_by<Permute>(x.node().operand(0));
  }

  static bool takes_any_order(const Node& layer) {
    if (!is_any<NhwcConvolutions>(layer) || !ranges::all_of(layer.operands().from(1), &unquantized_data)) return false;
    const Value weight = layer.operand(1), result = layer.result();
    if (weight.dtype() != DType::Float32 || weight.shape().contains(0) || weight.size(3) != layer.operand(0).size(3))
      return false;
    if (layer.is<NhwcConv2d>()) return true;
    const Nodes users = layer.users();
    return result.use_count() == 1 && users.size() == 1 && users[0]->is<NhwcConv2d>() && takes_any_order(*users[0]);
  }

  /// Otherwise the shuffle would stay, and the stretches would be copied besides.
  static bool feeds_only_convolutions(Value shuffled) {
    constexpr Int farthest = 256;  // nodes
    Nodes ahead{&shuffled.node()};
    for (Int i = 0; i < ahead.length(); ++i) {
      const Nodes users = ahead[i]->users();
      if (ahead.length() > farthest || users.length() < ahead[i]->result().use_count()) return false;
      for (const Node* user : users) {
        if (!moves_channels(*user) && !takes_any_order(*user)) return false;
        if (moves_channels(*user) && !ahead.contains(user)) ahead.push_back(user);
      }
    }
    return true;
  }
};

}  // namespace lowering
