// Some kernels fail on a tensor without elements, as a selection may be. So an axis whose size depends on the data gets
// one more element, which changes no other and is cut from the result.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Only a symbol that the data defines can be 0. This tells so in a branch or a loop too.
inline bool depends_on_data(const Size& size) {
  for (const Term& term : size.terms()) {
    for (const auto& atom : term.factors) {
      const bool is_symbol = atom->kind == Atom::Kind::Symbol;
      if (is_symbol ? atom->range.low < 1 : depends_on_data(atom->left) || depends_on_data(atom->right)) return true;
    }
  }
  return false;
}

inline bool may_be_empty(const Size& size) { return !never_above(1, size) && depends_on_data(size); }

/// What the node can be given behind its elements. Empty if that is anything.
inline std::optional<double> neutral_element(const Node& node) {
  const DType dtype = node.operand(0).dtype();
  if (is_any<MatMul, Linear>(node)) return 0;
  if (node.is<Amin>()) return is_float(dtype) ? infinity : highest_of(dtype);
  if (is_any<Amax, Softmax, TopK>(node)) return is_float(dtype) ? -infinity : lowest_of(dtype);
  return std::nullopt;
}

}  // namespace detail

/// `Ops` are those whose kernels need elements. A target lists them as `needs_elements`.
template <class Ops>
struct PadEmptyOperands {
  using matches = Ops;
  using emits = Set<SameOps, Pad, Slice>;
  using only_for = Set<DefineSize>;
  static constexpr bool handles_quantized_types = true;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (node.is<Softmax>() && node.operand(0).type().quantization) return decline();  // no integer is neutral
    Values operands = node.operands();
    const bool pads_all = is_any<MatMul, Linear, Cat>(node);
    for (Int i = 0; i < (pads_all ? operands.length() : 1); ++i)
      operands[i] = padded(b, operands[i], growth_of(node, operands[i].shape()), detail::neutral_element(node));
    Shape grown = node.result().shape();
    for (Int axis = 0; axis < grown.length(); ++axis) grown[axis] = grown[axis] + growth_of(node, grown)[axis];
    if (operands == node.operands() && (!node.is<Expand>() || grown == node.result().shape())) return decline();

    const std::any args = node.is<Expand>() ? std::any(ExpandArgs{{}, grown}) : std::any();
    Values results = b.rebuild(node, operands, args, node.result().type().quantization);
    for (Int i = 0; i < results.length(); ++i) results[i] = front_of(b, results[i], node.result(i).shape());
    return results;
  }

 private:
  /// 1 for each axis that gets an element.
  static Ints growth_of(const Node& node, const Shape& shape) {
    const bool has_windows = is_any<NhwcConvolutions, DynamicConv2d, NhwcTransposeConv2d, NhwcPools>(node);
    Ints growth;
    for (Int axis = 0; axis < shape.length(); ++axis) {
      const bool must_stay = has_windows ? axis > 0 : node.is<Cat>() && axis == Match<Cat>(node)->dim;
      growth.push_back(!must_stay && detail::may_be_empty(shape[axis]) ? 1 : 0);
    }
    return growth;
  }

  /// In a chain of layers, the element that the last one cut off will do again.
  static Value padded(Builder<emits> b, Value x, const Ints& growth, std::optional<double> filler) {
    if (detail::all_are(growth, 0)) return x;
    const Ints none = Ints::filled(x.rank(), 0);
    const Value longer = b.make<Pad>({x, none, growth, filler.value_or(0)}, x.type().quantization);
    const auto cut = made_by<Slice>(x);
    const bool is_front = cut && (*cut)->starts == to_shape(none) && detail::all_are((*cut)->steps, 1);
    return !filler && is_front && (*cut)->self.type() == longer.type() ? (*cut)->self : longer;
  }

  static Value front_of(Builder<emits> b, Value x, const Shape& shape) {
    if (x.shape() == shape) return x;
    return b.make<Slice>({x, Shape::filled(x.rank(), 0), shape, Ints::filled(x.rank(), 1)}, x.type().quantization);
  }
};

namespace detail {

template <class Target>
using NeedsElementsMember = typename Target::needs_elements;

}  // namespace detail

/// PadEmptyOperands for the ops that a target lists, or else for MatMul.
template <class Target>
using PadEmptyOperandsFor = PadEmptyOperands<detail::MemberOr<Set<MatMul>, detail::NeedsElementsMember, Target>>;

}  // namespace lowering
