// Reads what a graph's text has besides its nodes: sizes, types, scales and tensors.
#pragma once

#include <lowering/support/callback.hpp>
#include <lowering/support/dictionary.hpp>
#include <lowering/support/scanner.hpp>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/none_of.hpp>

#include "fields.hpp"

namespace lowering::detail {

/// Gives the values of a constant that the text leaves out.
using ElidedValues = Callback<Tensor(DType, const Ints& shape)>;

template <class Deferred>
class LiteralReader : public Scanner {
 public:
  LiteralReader(std::string_view whole, ElidedValues elided) : Scanner(whole), elided_(elided) {}

  /// NAME = EXAMPLE in LOW..HIGH
  void declare_symbol() {
    const std::string name(word("the name of a size"));
    expect("=");
    const Int in_example = number<Int>();
    Range range{1, infinity};
    if (takes("in")) read(range);
    const auto example = static_cast<double>(in_example);
    require(range.low <= example && example <= range.high, {"the example of ", name, " is outside its range"});
    require(symbols_.insert(name, Size::symbol(name, in_example, range)), {"the size ", name, " is declared twice"});
  }

  /// Items between commas, up to and including `end`.
  void list_until(std::string_view end, Callback<void()> read_item) {
    while (!takes(end)) {
      read_item();
      if (!takes(",") && !sees(end)) fail_expecting(text({"',' or '", end, "'"}));
    }
  }

  void read(Int& field) { field = number<Int>(); }
  void read(int& field) { field = number<int>(); }
  void read(float& field) { field = number<float>(); }
  void read(double& field) { field = number<double>(); }
  void read(EnumField& field) { field.set(number<Int>()); }
  void read(std::string& field) { field = string(); }
  void read(Size& field) { field = sum(0); }

  void read(bool& field) {
    field = takes("true");
    if (!field && !takes("false")) fail_expecting("true or false");
  }

  void read(Range& field) {
    read(field.low);
    expect("..");
    read(field.high);
  }

  void read(Scalar& field) {
    if (next_word() == "true" || next_word() == "false") {
      field = word("") == "true";
    } else {
      field = length_of<double>() > length_of<Int>() ? Scalar(number<double>()) : Scalar(sum(0));
    }
  }

  void read(DType& field) {
    for (int code = 0; code <= static_cast<int>(DType::Float64); ++code) {
      field = static_cast<DType>(code);
      if (takes(to_string(field))) return;
    }
    fail_expecting("a dtype, such as float32");
  }

  void read(Type& field) {
    read(field.dtype);
    read(field.shape);
    if (sees("{")) read(field.quantization);
  }

  void read(SharedQuantization& field) {
    Quantization q;
    expect("{");
    read(q.storage);
    require(next_word() != "with", {"the scales were left out; print the graph whole"});
    if (takes("scale")) {
      read(q.scales.emplace_back());
      expect("zero");
      read(q.zero_points.emplace_back());
    } else {
      expect("scales");
      read(q.scales);
      expect("zeros");
      read(q.zero_points);
      expect("axis");
      read(q.axis);
      if (takes("block")) read(q.block_size);
    }
    expect("}");
    const auto is_usable = [](double scale) { return scale > 0 && scale < infinity; };
    require(is_integer(q.storage) && !q.scales.empty() && q.scales.size() == q.zero_points.size() &&
                ranges::all_of(q.scales, is_usable) && q.block_size > 0,
            {"a quantization needs an integer dtype, and a zero for each scale above 0"});
    field = share(q);
  }

  void read(LazyTensor& field) {
    require(!sees("..."), {left_out});
    DType dtype{};
    Ints shape;
    read(dtype);
    read(shape);
    require(shape.length() <= limits::rank && ranges::none_of(shape, [](Int size) { return size < 0; }),
            {shape, " is no shape"});
    expect("{");
    field = elements(dtype, shape);
  }

  template <class Item>
  void read(List<Item>& field) {
    field.clear();
    expect("[");
    list_until("]", [&] { read(field.emplace_back()); });
  }

  template <class Inner>
  void read(std::optional<Inner>& field) {
    takes("none") ? field.reset() : read(field.emplace());
  }

  void read(Operand& /*never in a node*/) { fail({"this argument cannot be given"}); }
  void read(NoEffect& /*never printed*/) { fail({"this argument has no effect; leave it out"}); }

 private:
  static constexpr const char* left_out = "the elements of this constant were left out; print the graph whole";

  LazyTensor elements(DType dtype, const Ints& shape) {
    if (takes("...")) {
      require(static_cast<bool>(elided_), {left_out});
      expect("}");
      return elided_(dtype, shape);
    }
    const bool is_splat = takes("all");
    List<Scalar> numbers;
    list_until("}", [&] { numbers.push_back(element(dtype)); });
    const Int count = is_splat ? 1 : product(shape);
    require(numbers.length() == count, {"the constant has ", numbers.size(), " elements, but needs ", count});
    Tensor values(dtype, is_splat ? Ints{} : shape);
    for (Int i = 0; i < count; ++i) values.set(i, numbers[i]);
    return is_splat ? LazyTensor(values).expanded(shape) : values;
  }

  Scalar element(DType dtype) {
    if (is_float(dtype)) return dtype == DType::Float64 ? number<double>() : double{number<float>()};
    const Int whole = number<Int>();
    require(wrap_to(dtype, whole) == whole, {whole, " does not fit in ", dtype});
    return whole;
  }

  Size sum(Int depth) {
    Size total = term(depth);
    while (takes("+") || sees("-")) total = total + term(depth);
    return total;
  }

  Size term(Int depth) {
    Size value = factor(depth);
    while (sees("*") || sees("//")) {
      if (takes("*")) value = value * factor(depth);
      if (takes("//")) value = floor_div(value, factor(depth));
    }
    return value;
  }

  Size factor(Int depth) {
    require(depth < limits::nesting, {"a size is nested past the limit of ", limits::nesting});
    if (length_of<Int>() > 0) return number<Int>();
    if (takes("-")) return factor(depth + 1) * -1;
    if (takes("(")) return closed(sum(depth + 1));
    if (length_of<double>() > 0) fail_expecting("a whole number in range");
    const std::string name(word("a size"));
    if ((name == "min" || name == "max") && takes("(")) {
      const Size first = sum(depth + 1);
      expect(",");
      return name == "min" ? min(first, closed(sum(depth + 1))) : max(first, closed(sum(depth + 1)));
    }
    require(symbols_.contains(name),
            {"the size ", name, " is not declared; put 'symbol ", name, " = 4' before the graph"});
    return symbols_[name];
  }

  Size closed(Size inside) {
    expect(")");
    return inside;
  }

  ElidedValues elided_;
  Dictionary<std::string, Size> symbols_;
};

}  // namespace lowering::detail
