#pragma once

#include <lowering/weights/rewritten_rows.hpp>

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
    Bundle all{nhwc, iota(4), {}};
    for (const Int channel : iota(nhwc.size(3).fixed())) all.channels.push_back({channel, channel});
    trace(std::move(all), 0);
  }

  /// The results of the shuffles on the way.
  const Values& shuffles() const { return shuffles_; }

  List<Stretch> stretches() const {
    struct Origin {
      std::array<Int, 3> key;  // the source's id, the index and the place
      const Bundle* bundle;
    };
    List<Origin> sorted;
    for (const Bundle& bundle : origins_) {
      for (const auto& [index, place] : bundle.channels)
        sorted.push_back({{bundle.source.id(), index, place}, &bundle});
    }
    std::sort(sorted.begin(), sorted.end(), [](const Origin& a, const Origin& b) { return a.key < b.key; });
    List<Stretch> joined;
    for (const auto& [key, bundle] : sorted) {
      const auto [id, index, place] = key;
      const bool continues = !joined.empty() && joined.back().source == bundle->source &&
                             joined.back().axes == bundle->axes &&
                             joined.back().first + joined.back().places.length() == index;
      if (!continues) joined.push_back({bundle->source, bundle->axes, index});
      joined.back().places.push_back(place);
    }
    return joined;
  }

 private:
  struct Channel {
    Int index, place;  // in the source, and in the image
  };

  /// Channels that have come the same way.
  struct Bundle {
    Value source;
    Ints axes;
    List<Channel> channels;
  };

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

  void trace(Bundle at, Int steps) {
    constexpr Int farthest = 64;  // nodes
    while (steps < farthest && step_back(at)) ++steps;
    const auto whole = made_by<Cat>(at.source);
    if (steps == farthest || !whole || (*whole)->dim != at.axes[3]) return origins_.push_back(std::move(at));
    Int first = 0;
    for (const Value part : (*whole)->tensors) {
      const Int end = first + part.size(at.axes[3]).fixed();
      Bundle inside{part, at.axes, {}};
      for (const auto& [index, place] : at.channels) {
        if (index >= first && index < end) inside.channels.push_back({index - first, place});
      }
      if (!inside.channels.empty()) trace(std::move(inside), steps + 1);
      first = end;
    }
  }

  bool step_back(Bundle& at) {
    const Int axis = at.axes[3];
    if (const auto moved = made_by<Permute>(at.source)) {
      at.axes = (*moved)->dims.picked(at.axes);
      at.source = (*moved)->self;
    } else if (const auto cut = made_by<Slice>(at.source); cut && cuts_only(**cut, axis)) {
      const Int start = (*cut)->starts[axis].fixed(), step = (*cut)->steps[axis];
      for (Channel& channel : at.channels) channel.index = start + channel.index * step;
      at.source = (*cut)->self;
    } else if (const std::optional<Shuffle> shuffle = shuffle_behind(at.source, axis)) {
      const Int groups = shuffle->groups, rest = at.source.size(axis).fixed() / groups;
      for (Channel& channel : at.channels) channel.index = channel.index % groups * rest + channel.index / groups;
      if (!shuffles_.contains(at.source)) shuffles_.push_back(at.source);
      at.source = shuffle->input;
    } else {
      return false;
    }
    return true;
  }

  List<Bundle> origins_;
  Values shuffles_;
};

}  // namespace detail

/// A convolution does not care in which order its channels come, if its weight has them in the same order. So one that
/// reads a channel shuffle reads the shuffle's sources instead, in as few stretches as it can:
///
///     conv(second half of shuffle(cat(a, b)))  becomes  conv'(cat(second half of a, second half of b))
struct FoldShuffles {
  using matches = Set<NhwcConv2d>;
  using emits = Set<Permute, Slice, Cat, SameOps>;
  using prefers = Ran<FoldIntoWeights, FuseActivations>;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<Permute, Slice, Cat>(); }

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
