// float16 holds an angle of 3,000 to within 1, which leaves nothing of its sine. Rotary and sinusoidal embeddings have
// such angles: whole positions times constant frequencies.
#pragma once

#include <numbers>

#include "../legalize/integer_ranges.hpp"
#include "../shared/half_pass.hpp"

namespace lowering {

namespace detail {

/// Gives angles that are equal to others but for whole turns.
class AngleReducer {
 public:
  using emits = Set<SameOps, Cast, Add, Sub, Mul, FloorDiv, Gather, Reshape, Permute>;

  explicit AngleReducer(const Graph& graph) : ranges_(graph) {}

  /// `angle` itself if no part of it is a position times a frequency.
  Value reduced(Builder<emits> b, Value angle, Int depth = 0) {
    if (known_[angle]) return known_[angle];
    const Node& node = angle.node();
    Value result = angle;
    if (const std::optional<Product> product = product_in(b, angle); product && is_outer(*product, angle.shape())) {
      result = looked_up(b, *product, angle.shape());
    } else if (is_any<Moves, Cat, Add, Sub, Neg>(node) && depth < farthest) {
      Values operands = node.operands();
      for (Value& operand : operands) operand = reduced(b, operand, depth + 1);
      if (operands != node.operands()) result = b.rebuild(node, operands)[0];
    }
    return known_[angle] = result;
  }

 private:
  using Moves = Set<Reshape, Permute, Expand, Slice>;
  static constexpr Int base = 256, most_frequencies = 4096, farthest = 8;

  /// Integers times constants, which broadcast.
  struct Product {
    Value positions;
    Range range;
    Tensor frequencies;
  };

  std::optional<Product> product_in(Builder<emits> b, Value x, Int depth = 0) const {
    const Node& node = x.node();
    if (node.is<Cast>() && is_integer(node.operand(0).dtype())) {
      const Value whole = node.operand(0);
      return Product{cast(b, whole, promote(whole.dtype(), DType::Int32)), ranges_.of(whole),
                     Tensor::of_scalar(1, DType::Float64)};
    }
    if (depth == farthest || !is_any<Moves, Add, Mul, Div, MatMul, Linear>(node)) return std::nullopt;
    const Int side = is_any<Add, Mul, MatMul>(node) && is_constant(node.operand(0)) ? 1 : 0;
    std::optional<Product> product = product_in(b, node.operand(side), depth + 1);
    if (!product) return std::nullopt;
    const bool has_one_frequency =
        product->frequencies.count() == 1 && product->positions.shape() == node.operand(side).shape();
    if (is_any<Moves>(node)) {
      if (!has_one_frequency) return std::nullopt;
      return Product{b.rebuild(node, {product->positions})[0], product->range, product->frequencies.reshaped({})};
    }
    const LazyTensor* data = unquantized_data(node.operand(1 - side));
    if (data == nullptr || data->count() == 0 || data->count() > most_frequencies) return std::nullopt;
    const Tensor constant = data->load().cast(DType::Float64);
    if (node.is<Add>()) return has_one_frequency ? moved_on(b, *product, constant) : std::nullopt;
    return times(node, *product, constant);
  }

  /// The positions plus whole numbers.
  static std::optional<Product> moved_on(Builder<emits> b, Product product, const Tensor& offsets) {
    const Reals numbers = offsets.reals();
    const auto is_whole = [](double each) { return each == std::floor(each) && std::abs(each) < 0x1p24; };
    if (product.frequencies.real(0) != 1 || !std::all_of(numbers.begin(), numbers.end(), is_whole)) return std::nullopt;
    product.positions = add(b, product.positions, b.constant(offsets.cast(product.positions.dtype())));
    product.range = {};
    return product;
  }

  /// A matrix product whose inner size is 1 multiplies element by element.
  static std::optional<Product> times(const Node& node, Product product, Tensor factors) {
    if (is_any<MatMul, Linear>(node) && (node.operand_count() > 2 || node.operand(0).size(-1) != 1))
      return std::nullopt;
    if (const auto* args = node.args_if<MatMulArgs>();
        args != nullptr && (args->transpose_self || args->transpose_other))
      return std::nullopt;
    if (node.is<Linear>() && Match<Linear>(node)->bounds != Range{}) return std::nullopt;
    if (node.is<Linear>()) factors = factors.reshaped({factors.count()});
    const Ints shape = fixed(broadcast(to_shape(product.frequencies.shape()), to_shape(factors.shape())));
    if (lowering::product(shape) > most_frequencies) return std::nullopt;
    product.frequencies = combine(product.frequencies, factors, Tensor(DType::Float64, shape),
                                  node.is<Div>() ? Div::of : Mul::of, nullptr);
    const Reals all = product.frequencies.reals();
    const bool is_finite = std::all_of(all.begin(), all.end(), [](double each) { return std::isfinite(each); });
    return is_finite ? std::optional(product) : std::nullopt;
  }

  /// Whether each position meets each frequency.
  static bool is_outer(const Product& product, const Shape& shape) {
    const Size pairs = element_count(product.positions.shape()) * product.frequencies.count();
    return is_fixed(shape) && pairs == element_count(shape) && pairs != 0;
  }

  /// Each digit of a position picks a row of a table, which has its share of each angle within half a turn of zero.
  static Value looked_up(Builder<emits> b, const Product& product, const Shape& shape) {
    Value rest = flatten(b, product.positions), angles;
    Range range{std::max(product.range.low, lowest_of(DType::Int32)),
                std::min(product.range.high, highest_of(DType::Int32))};
    for (double unit = 1; rest; unit *= base) {
      const bool is_last = range.high - range.low < base;
      const Value higher = is_last ? Value() : floor_div(b, rest, base);
      const Value digit = is_last ? sub(b, rest, truncate(range.low)) : sub(b, rest, mul(b, higher, base));
      const Tensor table = table_of(product.frequencies, unit, is_last ? range : Range{0, base - 1});
      const Value share = gather(b, b.constant(table), 0, digit);
      angles = angles ? add(b, angles, share) : share;
      rest = higher;
      range = {std::floor(range.low / base), std::floor(range.high / base)};
    }
    return interleaved(b, angles, with_rank(product.positions.shape(), shape.length()), shape);
  }

  static Tensor table_of(const Tensor& frequencies, double unit, Range digits) {
    Tensor table(DType::Float32, {truncate(digits.high - digits.low) + 1, frequencies.count()});
    for (Int i = 0; i < table.count(); ++i) {
      const Int digit = truncate(digits.low) + i / frequencies.count();
      const double angle = static_cast<double>(digit) * unit * frequencies.real(i % frequencies.count());
      table.set_real(i, std::remainder(angle, 2 * std::numbers::pi));
    }
    return table;
  }

  /// From [positions, frequencies] to `shape`, each of whose axes belongs to one of the two.
  static Value interleaved(Builder<emits> b, Value angles, const Shape& of_positions, const Shape& shape) {
    Ints axes = iota(shape.length());
    std::stable_partition(axes.begin(), axes.end(), [&](Int axis) { return of_positions[axis] != 1; });
    Ints back = axes;
    for (Int i = 0; i < axes.length(); ++i) back[axes[i]] = i;
    return permute(b, reshape(b, angles, shape.picked(axes)), back);
  }

  IntegerRanges ranges_;
  ValueMap<Value> known_;
};

}  // namespace detail

/// The angle of a sine or a cosine comes from tables, where it is a whole number times constants.
struct ReduceAngles : detail::HalfPrecisionPass {
  using emits = detail::AngleReducer::emits;
  using prefers = Set<Gone<AddTensor>, Ran<FoldConstants>>;

  PassResult operator()(Graph& graph) const {
    const Nodes functions = graph.nodes_of<Sin>() + graph.nodes_of<Cos>();
    if (functions.empty()) return {};
    detail::AngleReducer reducer(graph);
    List<std::pair<Value, Value>> replacements;
    for (const Node* function : functions) {
      if (function->result().dtype() != DType::Float32) continue;
      const Builder<emits> b(graph, function->source());
      const Value angle = reducer.reduced(b, function->operand(0));
      if (angle != function->operand(0)) replacements.push_back({function->result(), b.rebuild(*function, {angle})[0]});
    }
    for (const auto& [old, replacement] : replacements) graph.replace(old, replacement);
    graph.erase_unused();
    return {!replacements.empty()};
  }
};

}  // namespace lowering
