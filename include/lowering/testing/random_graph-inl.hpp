// Grows a graph, one random op at a time.
#pragma once

#include "random_graph.hpp"

namespace lowering {

namespace detail {

/// Each random draw has a statement or a braced element of its own, since C++ does not order a call's arguments.
class GraphGrower {
 public:
  GraphGrower(Graph& graph, std::uint64_t seed) : b_(graph), random_(seed) {}

  void grow(Int count) {
    static constexpr std::array moves{
        &GraphGrower::permuted,  &GraphGrower::permuted,  &GraphGrower::permuted,  &GraphGrower::reshaped,
        &GraphGrower::reshaped,  &GraphGrower::combined,  &GraphGrower::combined,  &GraphGrower::combined,
        &GraphGrower::expanded,  &GraphGrower::padded,    &GraphGrower::joined,    &GraphGrower::sliced,
        &GraphGrower::reduced,   &GraphGrower::convolved, &GraphGrower::convolved, &GraphGrower::pooled,
        &GraphGrower::activated, &GraphGrower::scanned,   &GraphGrower::multiplied};
    values_ = {new_input(random_shape())};
    while (values_.length() <= count) {
      const Value x = one_in(4) ? any_of(values_) : values_.back();
      const auto move = moves.at(static_cast<std::size_t>(below(std::ssize(moves))));
      const Value y = (this->*move)(x.rank() == 0 ? unsqueeze(b_, x, 0) : x);
      if (y.rank() <= highest_rank && element_count(y.shape()).fixed() <= most_elements) values_.push_back(y);
    }
    for (const Value value : values_) {
      const bool is_output = value == values_.back() || value.use_count() == 0 || one_in(10);
      if (is_output) b_.output(reshape(b_, value, at_an_end(value.shape())));
    }
  }

 private:
  static constexpr Int highest_rank = 7, most_elements = 400;

  Int below(Int end) { return random_.between(0, end - 1); }
  bool one_in(Int count) { return below(count) == 0; }
  Ints pair_between(Int low, Int high) { return {random_.between(low, high), random_.between(low, high)}; }

  template <class Item>
  Item any_of(const List<Item>& items) {
    return items[below(items.length())];
  }

  Shape random_shape() {
    const Int rank = one_in(2) ? 4 : random_.between(2, highest_rank);
    const Int usual = rank > 4 ? 2 : random_.between(3, 4);
    Shape shape;
    for (Int axis = 0; axis < rank; ++axis) shape.push_back(one_in(3) ? random_.between(1, 3) : usual);
    return shape;
  }

  /// No pass can lower the rank of an input or an output, and formats limit it.
  static Shape at_an_end(const Shape& shape) {
    return shape.length() <= 5 ? shape : Shape{element_count(shape.first(shape.length() - 3))} + shape.last(3);
  }

  Value new_input(const Shape& shape) {
    const std::string name = "x" + std::to_string(b_.graph().inputs().size());
    return reshape(b_, b_.input(name, at_an_end(shape)), shape);
  }

  Value weight(const Shape& shape) { return b_.constant(random_.tensor(DType::Float32, fixed(shape))); }

  /// An earlier value with its axes put in an order that gives `shape`; failing that, an input or a constant.
  Value partner(const Shape& shape) {
    for (const Value candidate : values_.picked(random_.permutation(values_.length()))) {
      const Ints order = random_.permutation(candidate.rank());
      if (candidate.shape().picked(order) == shape) return permute(b_, candidate, order);
    }
    return one_in(2) ? new_input(shape) : weight(shape);
  }

  Ints some_axes(Int rank) {
    const Ints order = random_.permutation(rank);
    return order.first(random_.between(1, std::min<Int>(rank, 4)));
  }

  Value permuted(Value x) { return permute(b_, x, random_.permutation(x.rank())); }

  /// Merges two axes, splits one, or swaps two sizes.
  Value reshaped(Value x) {
    const Int axis = below(x.rank()), size = x.size(axis).fixed();
    if (axis > 0 && one_in(2)) return merge_axes(b_, x, axis - 1, axis + 1);
    if (axis > 0 && one_in(3)) return reshape(b_, x, x.shape().with(axis, x.size(0)).with(0, size));
    Int factor = random_.between(1, size);
    while (size % factor != 0) --factor;
    return reshape(b_, x, x.shape().with(axis, size / factor).inserting(axis, factor));
  }

  Value combined(Value x) {
    Shape shape = one_in(3) ? x.shape().from(below(x.rank())) : x.shape();
    const bool broadcasts = one_in(2);
    for (Size& size : shape) size = broadcasts && one_in(2) ? 1 : size;
    BinaryArgs operands{x, partner(shape)};
    if (one_in(2)) std::swap(operands.self, operands.other);
    switch (below(4)) {
      case 0: return b_.make<Add>(operands);
      case 1: return b_.make<Sub>(operands);
      case 2: return b_.make<Mul>(operands);
      default: return b_.make<Maximum>(operands);
    }
  }

  Value expanded(Value x) {
    if (!x.shape().contains(1)) x = unsqueeze(b_, x, below(x.rank() + 1));
    return expand(b_, x, x.shape().with(x.shape().index_of(1), random_.between(2, 3)));
  }

  Value padded(Value x) {
    Ints before = Ints::filled(x.rank(), 0), after = before;
    for (const Int axis : some_axes(x.rank())) {
      before[axis] = below(2);
      after[axis] = below(3);
    }
    return pad(b_, x, before, after, one_in(3) ? 0.5 : 0.0);
  }

  Value joined(Value x) {
    const Int axis = below(x.rank());
    const Value other = partner(one_in(2) ? x.shape() : x.shape().with(axis, 1));
    return cat(b_, one_in(2) ? Values{x, other} : Values{other, x}, axis);
  }

  Value sliced(Value x) {
    SliceArgs cut{x, Shape::filled(x.rank(), 0), x.shape(), Ints::filled(x.rank(), 1)};
    for (const Int axis : some_axes(x.rank())) {
      const Int size = x.size(axis).fixed(), start = below((size + 1) / 2);
      cut.starts[axis] = start;
      cut.steps[axis] = one_in(3) ? 2 : 1;
      cut.sizes[axis] = std::max<Int>(ceil_quotient(size - start, cut.steps[axis]) - below(2), 1);
    }
    return b_.make<Slice>(cut);
  }

  Value reduced(Value x) {
    const ReduceArgs args{x, some_axes(x.rank()), one_in(2)};
    switch (below(4)) {
      case 0: return b_.make<Sum>(args);
      case 1: return b_.make<Amax>(args);
      case 2: return b_.make<Amin>(args);
      default: return b_.make<MeanDim>(args);
    }
  }

  /// Of rank 4, or of rank 3, which is an image without a batch.
  Value as_image(Value x) { return x.rank() > 4 ? merge_axes(b_, x, 0, x.rank() - 3) : raise_rank(b_, x, 3); }

  /// A kernel that fits the image.
  Ints kernel_for(Value image, const Ints& padding, const Ints& dilation) {
    Ints kernel;
    for (const Int i : {0, 1}) {
      const Int room = image.size(i - 2).fixed() + 2 * padding[i];
      kernel.push_back(random_.between(1, std::min<Int>((room - 1) / dilation[i] + 1, 3)));
    }
    return kernel;
  }

  Value convolved(Value x) {
    Conv2DArgs args{as_image(x), {}, {}, pair_between(1, 2), pair_between(0, 1), pair_between(1, 2)};
    const Int channels = args.input.size(-3).fixed();
    if (one_in(2)) args.groups = channels % 2 == 0 && one_in(2) ? 2 : channels;
    const Int outputs = one_in(2) ? channels : args.groups * random_.between(1, 2);
    args.weight =
        weight(to_shape(Ints{outputs, channels / args.groups} + kernel_for(args.input, args.padding, args.dilation)));
    if (one_in(2)) args.bias = weight({outputs});
    return b_.make<Conv2d>(args);
  }

  Value pooled(Value x) {
    const Value image = as_image(x);
    const Ints dilation = one_in(4) ? pair_between(1, 2) : Ints{1, 1};
    const Ints kernel = kernel_for(image, {0, 0}, dilation), stride = pair_between(1, 2);
    const Ints padding{below(kernel[0] / 2 + 1), below(kernel[1] / 2 + 1)};
    if (one_in(2)) return b_.make<MaxPool2d>({image, kernel, stride, padding, dilation, one_in(2)});
    return b_.make<AvgPool2d>({image, kernel, stride, padding, one_in(2), one_in(2)});
  }

  Value activated(Value x) {
    switch (below(4)) {
      case 0: return clamp(b_, x, {0, infinity});
      case 1: return clamp(b_, x, one_in(2) ? Range{0, 6} : Range{-1, 0.5});
      case 2: return b_.make<Sigmoid>({x});
      default: return b_.make<Tanh>({x});
    }
  }

  Value scanned(Value x) {
    const Int axis = below(x.rank()), size = x.size(axis).fixed();
    switch (below(4)) {
      case 0: return b_.make<Softmax>({x, axis});
      case 1: return b_.make<Flip>({x, axis});
      case 2: return b_.make<CumSum>({x, axis});
      default: return gather(b_, x, axis, Ints{below(size), below(size), below(size)});
    }
  }

  Value multiplied(Value x) {
    const Size inner = x.size(-1), outer = one_in(2) ? inner : random_.between(1, 4);
    if (x.rank() < 2 || one_in(2)) return b_.make<Linear>({x, weight({outer, inner}), weight({outer})});
    const Shape batch = x.shape().first(x.rank() - 2);
    return b_.make<MatMul>({x, partner(batch.from(below(batch.length() + 1)) + Shape{inner, outer})});
  }

  AnyBuilder b_;
  Random random_;
  Values values_;
};

}  // namespace detail

namespace testing {

LOWERING_INLINE Graph random_graph(std::uint64_t seed, Int size) {
  Graph graph;
  detail::GraphGrower(graph, seed).grow(size);
  graph.erase_unused();
  return graph;
}

}  // namespace testing

}  // namespace lowering
