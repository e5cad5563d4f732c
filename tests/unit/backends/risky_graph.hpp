// Seeded graphs on which a rewrite is wrong if it assumes what it cannot prove.
//
// Their two symbolic sizes are equal in the example, and differ in the inputs that they are run on.
#pragma once

#include <lowering/testing/excerpt.hpp>

#include "../support.hpp"

namespace lowering {

enum class Risk : std::uint8_t { Sizes, Control, Half, Quantized };

/// The inputs of a graph's one run.
inline Tensors later_inputs(const Graph& graph, std::uint64_t seed) {
  Random random(seed);
  const Bindings sizes{{"s0", random.between(5, 7)}, {"s1", random.between(2, 4)}};
  Tensors inputs;
  for (const Value input : graph.inputs()) {
    Ints shape;
    for (const Size& size : input.shape()) shape.push_back(size.evaluate(sizes));
    inputs.push_back(random.tensor(input.dtype(), shape));
  }
  return inputs;
}

/// Each random draw has a statement or a braced element of its own, since C++ does not order a call's arguments.
class RiskyGrower {
 public:
  RiskyGrower(Graph& graph, Risk risk, std::uint64_t seed) : b_(graph), risk_(risk), seed_(seed), random_(seed) {}

  void grow() {
    const Shape shape = input_shape();
    const DType dtype = risk_ == Risk::Half && one_in(2) ? DType::Float16 : DType::Float32;
    values_ = {b_.input("x0", shape, dtype), b_.input("x1", shape, dtype)};
    risk_ == Risk::Quantized ? add_quantized_op() : add_steps(random_.between(3, 8));
    b_.output(values_.back());
  }

 private:
  using Step = Value (RiskyGrower::*)(Value);

  bool one_in(Int count) { return random_.between(1, count) == 1; }
  Int axis_of(Value x) { return random_.between(0, x.rank() - 1); }

  template <class Item>
  Item any_of(const List<Item>& items) {
    return items[random_.between(0, items.length() - 1)];
  }

  Shape input_shape() {
    const bool is_dynamic = risk_ == Risk::Sizes || (risk_ != Risk::Quantized && one_in(4));
    if (!is_dynamic) return {4, 3, 4};
    const Shape sizes{Size::symbol("s0", 4, {2, infinity}), Size::symbol("s1", 4, {2, infinity}), 4};
    return sizes.picked(random_.permutation(3));
  }

  void add_steps(Int count) {
    List<Step> steps{&RiskyGrower::permuted, &RiskyGrower::sliced,  &RiskyGrower::joined,   &RiskyGrower::reshaped,
                     &RiskyGrower::combined, &RiskyGrower::reduced, &RiskyGrower::projected};
    if (risk_ == Risk::Sizes) steps.append({&RiskyGrower::sliced, &RiskyGrower::overwritten, &RiskyGrower::counted});
    if (risk_ == Risk::Control) steps.append({&RiskyGrower::branched, &RiskyGrower::branched, &RiskyGrower::looped});
    if (risk_ == Risk::Half) steps.append({&RiskyGrower::narrowed, &RiskyGrower::narrowed, &RiskyGrower::rescaled});
    for (Int i = 0; i < count; ++i) {
      const Value x = one_in(4) ? any_of(values_) : values_.back();
      values_.push_back((this->*any_of(steps))(x));
    }
  }

  Value weight(const Ints& shape, DType dtype, double gain = 1) {
    Reals values = random_.tensor(DType::Float32, shape).reals();
    for (double& value : values) value *= gain;
    return b_.constant(Tensor(dtype, shape, values));
  }

  Value partner_of(Value x) {
    for (const Value other : values_.picked(random_.permutation(values_.length()))) {
      if (other != x && other.type() == x.type()) return other;
    }
    return b_.make<Tanh>({x});
  }

  Value permuted(Value x) { return permute(b_, x, random_.permutation(x.rank())); }

  /// The ends are numbers that the example's sizes happen to equal, or those sizes.
  Value sliced(Value x) {
    const Int axis = axis_of(x);
    const Size size = x.size(axis);
    switch (random_.between(0, 3)) {
      case 0: return slice(b_, x, axis, 0, min(size, size.in_example()));
      case 1: return slice(b_, x, axis, 0, min(size, x.size(axis_of(x))));
      case 2: return slice(b_, x, axis, 0, ceil_div(size, 2), 2);
      default: return slice(b_, x, axis, size - min(size, 2), min(size, 2));
    }
  }

  Value joined(Value x) {
    const Int axis = axis_of(x);
    return one_in(3) ? pad_axis(b_, x, axis, 1, 2, 0.5) : cat(b_, {partner_of(x), x}, axis);
  }

  /// What a write in place to a slice is imported as.
  Value overwritten(Value x) {
    const Int axis = axis_of(x);
    const Size kept = ceil_div(x.size(axis), 2);
    return cat(b_, {slice(b_, x, axis, 0, kept), slice(b_, partner_of(x), axis, x.size(axis) - kept, kept)}, axis);
  }

  /// In the example, many of these change nothing.
  Value reshaped(Value x) { return reshape(b_, x, x.shape().picked(random_.permutation(x.rank()))); }

  Value combined(Value x) {
    const Value other = one_in(3) ? reduce<MeanDim>(b_, x, {axis_of(x)}) : partner_of(x);
    return one_in(2) ? add(b_, x, other) : maximum(b_, x, other);
  }

  Value reduced(Value x) {
    const Int axis = axis_of(x);
    if (one_in(3)) return expand(b_, reduce<Amax>(b_, x, {axis}), x.shape().with(axis, x.size(axis_of(x))));
    return one_in(2) ? b_.make<Softmax>({x, axis}) : b_.make<Flip>({x, axis});
  }

  /// A sum, divided by its own count or by another that is the same in the example.
  Value counted(Value x) {
    const Int axis = axis_of(x);
    const Value total = reduce<Sum>(b_, x, {axis});
    const Size count = one_in(2) ? x.size(axis_of(x)) : x.size(axis).in_example();
    return add(b_, x, div(b_, total, number(b_, count, x.dtype())));
  }

  Value projected(Value x) {
    if (!x.size(-1).is_fixed()) return b_.make<MatMul>({b_.make<Tanh>({x}), b_.make<Tanh>({transpose(b_, x)})});
    return b_.make<Linear>({x, weight({4, x.size(-1).fixed()}, x.dtype(), 0.5)});
  }

  Value narrowed(Value x) { return cast(b_, cast(b_, x, DType::Float16), one_in(2) ? x.dtype() : DType::Float32); }

  /// No value overflows float16, but the weights would if the factor were folded into them.
  Value rescaled(Value x) {
    if (!x.size(-1).is_fixed()) return narrowed(x);
    const Value small = mul(b_, b_.make<Tanh>({x}), 0x1p-10);
    const Value layer = b_.make<Linear>({small, weight({4, x.size(-1).fixed()}, x.dtype(), 128)});
    return mul(b_, b_.make<Abs>({mul(b_, layer, 1024)}), 0x1p-10);
  }

  /// Its ops keep the type of `x`.
  Subgraph body_for(Value x, bool counts) {
    Subgraph body = std::make_shared<Graph>();
    const AnyBuilder outer = std::exchange(b_, AnyBuilder(*body));
    if (counts) b_.output(sub(b_, b_.input("left", {}, DType::Int32), 1));
    const Values known = std::exchange(values_, {b_.input("x", x.shape(), x.dtype())});
    ++depth_;
    const Ints order = random_.permutation(x.rank());
    const Value inside = combined(permute(b_, values_[0], order));
    b_.output(permute(b_, depth_ < 3 && one_in(4) ? branched(inside) : inside, inverse(order)));
    --depth_;
    b_ = outer;
    values_ = known;
    return body;
  }

  /// No pass can tell its value, and no rounding changes it.
  Value unforeseen_flag() {
    const Value input = b_.graph().inputs().back();
    return greater(b_, select(b_, flatten(b_, input), 0, 0), one_in(2) ? infinity : -infinity);
  }

  Value branched(Value x) { return b_.make<Cond>({unforeseen_flag(), body_for(x, false), body_for(x, false), {x}}); }

  Value looped(Value x) {
    const Subgraph goes_on = std::make_shared<Graph>();
    const AnyBuilder test(*goes_on);
    test.output(greater(test, test.input("left", {}, DType::Int32), 0));
    test.input("x", x.shape(), x.dtype());
    const Value rounds = add(b_, cast(b_, unforeseen_flag(), DType::Int32), random_.between(0, 1));
    return b_.make<WhileLoop>({goes_on, body_for(x, true), {rounds, x}}).node().result(1);
  }

  Value rounded(Value x, double scale, DType storage) {
    const auto low = static_cast<Int>(lowest_of(storage)), high = static_cast<Int>(highest_of(storage));
    const Int zero_point = one_in(2) ? 0 : random_.between(-40, 40);
    const Value stored = b_.make<QuantizePerTensor>({x, scale, zero_point, low, high, storage});
    return b_.make<DequantizePerTensor>({stored, scale, zero_point, low, high, storage});
  }

  Value quantized_op(Value x, Value y) {
    switch (random_.between(0, 7)) {
      case 0: return add(b_, x, y);
      case 1: return sub(b_, x, y);
      case 2: return mul(b_, x, y);
      case 3: return maximum(b_, x, y);
      case 4: return cat(b_, {x, y}, axis_of(x));
      case 5: return b_.make<MatMul>({x, transpose(b_, y)});
      case 6: return b_.make<HardSwish>({x});
      default: return reduce<Sum>(b_, x, {axis_of(x)});
    }
  }

  /// One op between marks whose scales lie far apart. A second would turn a step's error into a large one.
  void add_quantized_op() {
    const DType storage = one_in(3) ? DType::Int16 : DType::Int8;
    Values operands;
    for (const Value input : values_) {
      const double gain = std::exp2(any_of(Reals{0, 0, 0, -20, -8, 8, 16}));
      operands.push_back(rounded(mul(b_, input, gain), 3.1 * gain / highest_of(storage), storage));
    }
    const Value result = quantized_op(operands[0], operands[1]);
    const double peak = largest_value_of(result), saturation = any_of(Reals{1, 1, 1, 0.1, 1e-7});
    values_.push_back(rounded(result, saturation * peak / highest_of(storage), storage));
  }

  double largest_value_of(Value x) const {
    const Graph part = detail::excerpt(Values{x} + b_.graph().inputs());
    const Reals values = interpret(part, later_inputs(part, seed_))[0].reals();
    double largest = 1e-12;
    for (const double value : values) largest = std::max(largest, std::abs(value));
    return largest;
  }

  AnyBuilder b_;
  Risk risk_;
  std::uint64_t seed_;
  Random random_;
  Values values_;
  Int depth_ = 0;  // of branches and loops
};

inline Graph risky_graph(Risk risk, std::uint64_t seed) {
  Graph graph;
  RiskyGrower(graph, risk, seed).grow();
  graph.erase_unused();
  return graph;
}

}  // namespace lowering
