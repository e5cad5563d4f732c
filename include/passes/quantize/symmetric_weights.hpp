// int8 weights without -128, for kernels that add two products in 16 bits before they widen the sum.
#pragma once

#include <cstring>

#include "../shared/scales.hpp"

namespace lowering {

namespace detail {

/// What decides how a channel's integers are best brought into [-127, 127].
struct LowestWeights {
  double count = 0;  ///< of -128
  bool are_all_even = true;

  void add(ByteSpan integers) {
    constexpr int lowest = 0x80;
    const std::byte *next = integers.data(), *const end = next + integers.size();
    while (const void* found = std::memchr(next, lowest, static_cast<std::size_t>(end - next))) {
      ++count;
      next = static_cast<const std::byte*>(found) + 1;
    }
    const auto is_even = [](std::byte each) { return (each & std::byte{1}) == std::byte{0}; };
    are_all_even = are_all_even && std::all_of(integers.begin(), integers.end(), is_even);
  }

  /// What to multiply them by before they are rounded and clamped. Halving is exact. Clamping errs by a whole step, and
  /// always upwards, but only at -128; a coarser grid errs everywhere, with a variance of a twelfth of a step.
  double factor(Int length) const {
    if (count > 0 && are_all_even) return 0.5;
    const double clamping_noise = count + count * count / 3;  // for inputs that a ReLU gives
    return clamping_noise * 12 > static_cast<double>(length) && count > 1 ? 127.0 / 128 : 1;
  }
};

/// A weight's integers within [-127, 127], which still stream, and the scales that go with them.
struct SymmetricWeight {
  LazyTensor integers;
  Reals scales;
};

/// `scales` are one for the whole, or one for each index of `axis`. Empty if no integer is -128.
inline std::optional<SymmetricWeight> without_lowest(const LazyTensor& integers, Reals scales, Int axis) {
  const View& view = integers.view();
  const bool is_rounded_here = view.stored != DType::Int8 || view.walks.size() > 1;  // which is always symmetric
  if (integers.dtype() != DType::Int8 || is_rounded_here || integers.count() == 0) return std::nullopt;
  const Int rank = integers.shape().length(), length = integers.count() / scales.length();
  auto channels = List<LowestWeights>::of_length(scales.length());
  Workspace workspace;
  BlockReader reader = integers.permuted(iota(rank).dropping(axis).inserting(0, axis)).blocks(workspace);
  Int done = 0;
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    while (!block.empty()) {
      const auto run = static_cast<std::size_t>(std::min<Int>(std::ssize(block), length - done % length));
      channels[done / length].add(block.first(run));
      block = block.subspan(run);
      done += static_cast<Int>(run);
    }
  }
  if (std::all_of(channels.begin(), channels.end(), [](const LowestWeights& each) { return each.count == 0; }))
    return std::nullopt;
  Tensor factors(DType::Float32, Ints::filled(rank, 1).with(axis, scales.length()));
  for (Int i = 0; i < scales.length(); ++i) {
    factors.set_real(i, channels[i].factor(length));
    scales[i] = round_to(DType::Float32, scales[i] / factors.real(i));
  }
  return SymmetricWeight{integers.scaled(factors), scales};
}

/// The same for a quantized constant with no zero points.
inline Value without_lowest(const BuilderCore& b, Value weight, Int axis) {
  Quantization q = *weight.type().quantization;
  const std::optional<SymmetricWeight> symmetric = without_lowest(Match<Constant>(weight.node())->data, q.scales, axis);
  if (!symmetric) return weight;
  q.scales = symmetric->scales;
  return b.constant(symmetric->integers, share(q));
}

}  // namespace detail

/// Brings the int8 weights of such layers into [-127, 127]. Only those that the program came with can lie outside.
struct MakeDynamicWeightsSymmetric {
  using emits = Set<SameOps>;
  using never_adds = Set<AnyForm>;
  using only_for = Set<DynamicLinear>;
  using prefers = Ran<FuseDynamicRounding, QuantizeDynamically>;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    bool changed = false;
    for (const Node* layer : graph.nodes_of<DynamicLinear>() + graph.nodes_of<DynamicConv2d>())
      changed |= make_symmetric(*layer, graph);
    return {changed};
  }

 private:
  static bool make_symmetric(const Node& layer, Graph& graph) {
    const Value weight = layer.operand(1), scales = layer.operand(2);
    if (weight.dtype() != DType::Int8 || !is_constant(weight) || !is_constant(scales)) return false;
    if (scales.size(0) != weight.size(0)) return false;
    const Reals given = unquantized_data(scales)->load().reals();
    const std::optional<detail::SymmetricWeight> symmetric =
        detail::without_lowest(*unquantized_data(weight), given, 0);
    if (!symmetric) return false;
    const Builder<emits> b(graph, layer.source());
    const Value integers = b.constant(symmetric->integers);
    if (symmetric->scales == given) {  // a table that is tied to the layer is then still stored once
      graph.replace(weight, integers);
      graph.erase_if_unused(weight.node());
      return true;
    }
    const Value coarser = b.constant(Tensor(DType::Float32, {given.length()}, symmetric->scales));
    graph.replace(layer.result(), b.rebuild(layer, layer.operands().with(1, integers).with(2, coarser))[0]);
    graph.erase_if_unused(layer);
    return true;
  }
};

}  // namespace lowering
