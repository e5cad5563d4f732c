// einsum, and the products that are cases of it. Each pair of operands becomes one batched matrix product.
#pragma once

#include <algorithm>
#include <lowering/pt2/archive/schema.hpp>

#include "diagonals.hpp"
#include "matrices.hpp"

namespace lowering::detail::aten {

/// A tensor with a label on each axis. Letters are their codes, and the axes of an ellipsis count back from -1.
struct Labelled {
  Value value;
  Ints labels;

  Ints axes_of(const Ints& wanted) const {
    Ints axes;
    for (const Int label : wanted) axes.push_back(labels.index_of(label));
    return axes;
  }
  Shape sizes_of(const Ints& wanted) const { return value.shape().picked(axes_of(wanted)); }
};

inline Ints those_in(Ints labels, const Ints& others) {
  labels.erase_if([&](Int label) { return !others.contains(label); });
  return labels;
}

inline Ints those_not_in(Ints labels, const Ints& others) {
  labels.erase_if([&](Int label) { return others.contains(label); });
  return labels;
}

/// Takes the diagonal wherever a label is repeated, and drops the axes of size 1, which only broadcast.
inline Labelled with_distinct_labels(AnyBuilder b, Labelled x) {
  require(x.labels.length() == x.value.rank(), {"its subscripts do not fit ", x.value.type()});
  for (Int axis = x.labels.length() - 1; axis >= 0; --axis) {
    const Int label = x.labels[axis], first = x.labels.index_of(label);
    if (first < axis) x.value = move_axis(b, diagonal(b, x.value, 0, first, axis), -1, first);
    if (first < axis) x.labels = x.labels.dropping(axis);
  }
  Ints kept = x.labels;
  kept.erase_if([&](Int label) { return x.sizes_of({label})[0] == 1; });
  return {reshape(b, x.value, x.sizes_of(kept)), kept};
}

inline Labelled summed_down_to(AnyBuilder b, const Labelled& x, const Ints& needed) {
  return {reduce<Sum>(b, x.value, x.axes_of(those_not_in(x.labels, needed)), false), those_in(x.labels, needed)};
}

inline Labelled contracted(AnyBuilder b, Labelled left, Labelled right, const Ints& needed) {
  left = summed_down_to(b, left, needed + right.labels);
  right = summed_down_to(b, right, needed + left.labels);
  const Ints shared = those_in(left.labels, right.labels);
  const Ints batch = those_in(shared, needed), inner = those_not_in(shared, needed);
  const Ints rows = those_not_in(left.labels, shared), columns = those_not_in(right.labels, shared);
  const auto as_matrices = [&](const Labelled& x, const Ints& down, const Ints& across) {
    const Shape matrix{element_count(x.sizes_of(down)), element_count(x.sizes_of(across))};
    return reshape(b, permute(b, x.value, x.axes_of(batch + down + across)), x.sizes_of(batch) + matrix);
  };
  const Value x = as_matrices(left, rows, inner), y = as_matrices(right, inner, columns);
  const Value product = inner.empty() ? mul(b, x, y) : matmul(b, x, y);
  return {reshape(b, product, left.sizes_of(batch + rows) + right.sizes_of(columns)), batch + rows + columns};
}

/// `path` names the pairs to contract, each of whose products joins the end of the list. Without one, left to right.
inline Value contract_all(const Speller& b, List<Labelled> terms, const Ints& output, const Ints& path = {}) {
  require(!terms.empty(), {"it has no operand"});
  for (Labelled& term : terms) term = with_distinct_labels(b, {as_recorded(b, term.value), term.labels});
  for (Int step = 0; terms.size() > 1; step += 2) {
    const bool is_planned = step + 1 < path.length();
    const Ints pair = is_planned ? wrap_axes({path[step], path[step + 1]}, terms.length()) : Ints{0, 1};
    const List<Labelled> others = terms.picked(other_axes(pair, terms.length()));
    Ints needed = output;
    for (const Labelled& other : others) needed = needed + other.labels;
    terms = others.inserting(is_planned ? others.length() : 0, contracted(b, terms[pair[0]], terms[pair[1]], needed));
  }
  const Labelled result = summed_down_to(b, terms[0], output);
  return shaped_as_recorded(b, permute(b, result.value, result.axes_of(those_in(output, result.labels))));
}

inline Ints labels_of(std::string_view subscripts, Int rank) {
  Ints letters(subscripts.begin(), subscripts.end());
  const Int dots = letters.index_of('.');
  if (dots == letters.length()) return letters;
  const Ints named = those_not_in(letters, {'.'});
  return named.first(dots) + iota(named.length() - rank, 0) + named.from(dots);
}

struct EinsumArgs {
  std::string equation;
  Values tensors;
  Ints path;
};

inline Value spell_einsum(const EinsumArgs& args, const Speller& b) {
  std::string equation = args.equation;
  std::erase(equation, ' ');
  std::string_view result = equation, operands = split_off(result, "->");
  List<Labelled> terms;
  Ints all;
  for (const Value x : args.tensors) {
    terms.push_back({x, labels_of(split_off(operands, ","), x.rank())});
    all = all + terms.back().labels;
  }
  Ints output = labels_of(result, b.recorded().rank());
  if (equation.find("->") == std::string::npos) {  // the ellipsis, and then the letters that occur once, in order
    for (Int label = -limits::rank; label <= 'z'; ++label) {
      const auto uses = std::count(all.begin(), all.end(), label);
      if (uses == 1 || (uses > 1 && label < 0)) output.push_back(label);
    }
  }
  return contract_all(b, terms, output, args.path);
}

struct TensorDotArgs {
  Value self, other;
  Ints dims_self, dims_other;
};

inline Value spell_tensordot(const TensorDotArgs& args, const Speller& b) {
  require(args.dims_self.size() == args.dims_other.size(), {"its lists of axes differ in length"});
  const Ints left = iota(args.self.rank());
  Ints right = iota(left.length(), left.length() + args.other.rank());
  for (Int i = 0; i < args.dims_self.length() && !right.empty(); ++i)
    right[wrap_axis(args.dims_other[i], right.length())] = wrap_axis(args.dims_self[i], left.length());
  return contract_all(b, {{args.self, left}, {args.other, right}},
                      those_not_in(left, right) + those_not_in(right, left));
}

inline Value spell_inner(const LikeArgs& args, const Speller& b) {
  const Ints last = args.self.rank() == 0 || args.other.rank() == 0 ? Ints{} : Ints{-1};
  return spell_tensordot({args.self, args.other, last, last}, b);
}

struct BilinearArgs {
  Value input1, input2, weight;
  OptionalValue bias;
};

inline Value spell_bilinear(const BilinearArgs& args, const Speller& b) {
  const Int rank = args.input1.rank();
  const List<Labelled> terms{{args.input1, labels_of("...i", rank)},
                             {args.weight, labels_of("oij", 3)},
                             {args.input2, labels_of("...j", rank)}};
  const Value product = contract_all(b, terms, labels_of("...o", rank));
  return args.bias ? add(b, product, *args.bias) : product;
}

struct TrilinearArgs {
  Value i1, i2, i3;
  Ints expand1, expand2, expand3, sumdim;
  NoEffect unroll_dim;
};

inline Value spell_trilinear(const TrilinearArgs& args, const Speller& b) {
  const Int rank = args.i1.rank() + args.expand1.length();
  const auto all_but = [&](const Ints& axes) { return other_axes(wrap_axes(axes, rank), rank); };
  return contract_all(
      b, {{args.i1, all_but(args.expand1)}, {args.i2, all_but(args.expand2)}, {args.i3, all_but(args.expand3)}},
      all_but(args.sumdim));
}

inline Value spell_kron(const LikeArgs& args, const Speller& b) {
  const Int rank = b.recorded().rank();
  Ints interleaved;
  for (Int axis = 0; axis < rank; ++axis) interleaved = interleaved + Ints{axis, rank + axis};
  const Labelled left{args.self, iota(rank - args.self.rank(), rank)};
  return contract_all(b, {left, {args.other, iota(2 * rank - args.other.rank(), 2 * rank)}}, interleaved);
}

template <class Deferred = void>
void add_einsum(Registry& r) {
  r.add("einsum", &spell_einsum);
  r.add("tensordot", &spell_tensordot);
  r.add("inner", &spell_inner);
  r.add("bilinear", &spell_bilinear);
  r.add("_trilinear", &spell_trilinear);
  r.add("kron", &spell_kron);
}

}  // namespace lowering::detail::aten
