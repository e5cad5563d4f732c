// Padding, with a number or with the tensor's own elements.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct PadWithArgs {
  Value self;
  Shape pad;
  std::string mode = "constant";
  std::optional<Scalar> value = {};
};

/// `count` cells to go before or after x.
inline Value margin(AnyBuilder b, Value x, Int axis, Int count, bool is_before, const std::string& mode) {
  const Size length = x.size(axis);
  if (mode == "replicate") return repeat_axis(b, slice(b, x, axis, is_before ? 0 : length - 1, 1), axis, count);
  if (mode == "circular") return slice(b, x, axis, is_before ? length - count : 0, count);
  require(mode == "reflect", {"mode='", mode, "' is unknown"});
  const Value inner = slice(b, x, axis, is_before ? 1 : length - 1 - count, count);
  return count == 1 ? inner : b.make<Flip>({inner, axis});
}

/// A negative amount crops. Circular padding wraps round what is left, but the other modes read the whole.
inline Value pad_with_own_cells(AnyBuilder b, Value x, Int axis, Int before, Int after, const std::string& mode) {
  const Value cropped = pad_axis(b, x, axis, std::min<Int>(before, 0), std::min<Int>(after, 0));
  const Value source = mode == "circular" ? cropped : x;
  Values parts{cropped};
  if (before > 0) parts = Values{margin(b, source, axis, before, true, mode)} + parts;
  if (after > 0) parts.push_back(margin(b, source, axis, after, false, mode));
  return cat(b, parts, axis);
}

/// For amounts that depend on a dynamic size, which the Pad op cannot take. It adds what is above 0 and crops the rest.
inline Value pad_by_sizes(AnyBuilder b, Value x, Int axis, const Size& before, const Size& after, const Scalar& value) {
  const auto filler = [&](const Size& amount) {
    return full(b, x.shape().with(axis, max(amount, 0)), value, x.dtype());
  };
  const Value padded = cat(b, {filler(before), x, filler(after)}, axis);
  return slice(b, padded, axis, max(before * -1, 0), x.size(axis) + before + after);
}

inline Value spell_pad(const PadWithArgs& args, const Speller& b) {
  const Int rank = args.self.rank();
  require(args.pad.length() % 2 == 0 && args.pad.length() <= 2 * rank, {"pad=", args.pad, " does not fit rank ", rank});
  Shape before = Shape::filled(rank, 0);
  Shape after = before;
  for (Int i = 0; i < args.pad.length() / 2; ++i) {
    before[rank - 1 - i] = args.pad[2 * i];
    after[rank - 1 - i] = args.pad[2 * i + 1];
  }
  const Scalar value = args.value.value_or(0);
  if (args.mode == "constant" && is_fixed(args.pad)) return pad(b, args.self, fixed(before), fixed(after), value);
  Value x = args.self;
  for (Int axis = 0; axis < rank; ++axis) {
    x = args.mode == "constant" ? pad_by_sizes(b, x, axis, before[axis], after[axis], value)
                                : pad_with_own_cells(b, x, axis, before[axis].fixed(), after[axis].fixed(), args.mode);
  }
  return x;
}

struct PaddingArgs {
  Value self;
  Shape padding;
};

template <class Deferred = void>
void add_padding(Registry& r) {
  r.add("pad constant_pad_nd", &spell_pad);
  r.add("reflection_pad1d reflection_pad2d reflection_pad3d", [](const PaddingArgs& args, const Speller& b) {
    return spell_pad({args.self, args.padding, "reflect"}, b);
  });
  r.add("replication_pad1d replication_pad2d replication_pad3d", [](const PaddingArgs& args, const Speller& b) {
    return spell_pad({args.self, args.padding, "replicate"}, b);
  });
}

}  // namespace lowering::detail::aten
