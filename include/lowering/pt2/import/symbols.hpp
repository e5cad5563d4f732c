// The dynamic sizes of a program. Its inputs introduce them, and the user may fix them.
#pragma once

#include <lowering/pt2/archive/schema.hpp>
#include <lowering/support/dictionary.hpp>

#include "fixed_dim.hpp"
#include "open_size.hpp"
#include "size_expression.hpp"

namespace lowering {

namespace detail {

class Symbols {
 public:
  explicit Symbols(const Json& range_constraints) : constraints_(range_constraints) {}

  /// Whether the program was exported with a dynamic size, fixed since or not.
  bool has_any() const { return !known_.empty(); }

  /// A size of the schema: a number or an expression.
  Size size(const Json& recorded) {
    const Json value = recorded.choice();
    if (value.name() == "as_int" || value.name() == "as_bool") return value.integer();
    const std::string_view expression = value["expr_str"].string();
    if (const Size* found = parsed_.find(expression)) return *found;
    const auto lookup = [&](const std::string& name) {
      require(known_.contains(name),
              {"a size (", name, ") depends on the values in a tensor, in a way that cannot be followed"});
      return known_[name];
    };
    return parsed_[expression] = SizeExpression::size_of(expression, lookup);
  }

  Shape sizes(const Json& recorded) {
    Shape shape;
    for (const Json& each : recorded.items()) shape.push_back(size(each));
    return shape;
  }

  Type type(const Json& meta) { return {dtype_of(meta), sizes(meta["sizes"])}; }

  /// The same for a result. A size that depends on the data, and is met for the first time, is an open one.
  Type result_type(const Json& meta) {
    Type type{dtype_of(meta)};
    for (const Json& each : meta["sizes"].items()) {
      const std::optional<Size> fresh = new_symbol(each);
      type.shape.push_back(fresh ? open_size(*fresh) : size(each));
    }
    return type;
  }

  /// The symbol that a size or a condition mentions, if it has not been met before.
  std::optional<Size> new_symbol(const Json& recorded) const {
    const Json value = recorded.choice();
    if (value.name() != "as_expr" || parsed_.contains(value["expr_str"].string())) return std::nullopt;
    std::string_view rest = value["expr_str"].string();
    if (!rest.starts_with("Symbol('") && !rest.starts_with("Equality(Symbol('")) return std::nullopt;
    split_off(rest, "'");
    const std::string name(split_off(rest, "'"));
    if (known_.contains(name)) return std::nullopt;
    const std::optional<Json> bounds = constraints_.find(name);
    Range range;
    if (const auto low = bounds ? bounds->find("min_val") : std::nullopt) range.low = low->real();
    if (const auto high = bounds ? bounds->find("max_val") : std::nullopt) range.high = high->real();
    require(range.low <= range.high, {"the archive is malformed: ", name, " has no value"});
    return Size::symbol(name, truncate(std::clamp(1.0, range.low, range.high)), range);
  }

  void define(const std::string& name, const Size& meaning) { known_.insert(name, meaning); }

  /// Learns the symbol of an input that is a number. Empty if it has been met before.
  std::optional<Size> introduce_number(const Json& recorded) {
    const std::optional<Size> fresh = new_symbol(recorded);
    if (!fresh) return std::nullopt;
    const std::string name = to_string(*fresh);
    Range range = fresh->range();
    if (const Int* largest = bounds_.find(name)) range.high = static_cast<double>(*largest);
    const double example = std::clamp(static_cast<double>(example_size_of(recorded)), range.low, range.high);
    known_.insert(name, Size::symbol(name, truncate(example), range));
    return known_[name];
  }

  /// Lowers the largest value of the symbol in one size of an input, before that is introduced.
  void bound(const Json& recorded, Int largest, const std::string& place) {
    for (const auto& [name, number] : solved_for(recorded, largest)) {
      require_in_range(name, number, exported_range_of(name), place);
      bounds_[name] = bounds_.contains(name) ? std::min(bounds_[name], number) : number;
    }
  }

  /// Learns the symbol in one size of an input: as the number that makes the size `fixed_to`, or else as dynamic.
  void introduce(const Json& recorded, std::optional<Int> fixed_to, const std::string& place) {
    if (recorded.choice().name() == "as_int") return;
    for (auto [name, number] : solved_for(recorded, fixed_to ? *fixed_to : example_size_of(recorded))) {
      Range range = exported_range_of(name);
      require_in_range(name, number, range, place);
      if (const Int* largest = fixed_to ? nullptr : bounds_.find(name)) {
        range.high = static_cast<double>(*largest);
        number = std::min(number, *largest);
      }
      known_.insert(name, fixed_to ? Size(number) : Size::symbol(name, number, range));
    }
  }

 private:
  /// The new symbol, if there is one, and its value when the size is `length`.
  Bindings solved_for(const Json& recorded, Int length) {
    const Json value = recorded.choice();
    const auto lookup = [&](const std::string& name) {
      return known_.contains(name) && known_[name].is_fixed() ? known_[name] : Size::symbol(name, 2);
    };
    Bindings solved;
    if (value.name() != "as_int")
      bind_symbol(SizeExpression::size_of(value["expr_str"].string(), lookup), length, solved);
    return solved;
  }

  static void require_in_range(const std::string& name, Int number, Range range, const std::string& place) {
    require(range.low <= static_cast<double>(number) && static_cast<double>(number) <= range.high,
            {place, ": the program was exported for ", name, " from ", range.low, " to ", range.high,
             ", which excludes ", number});
  }

  /// PyTorch records a lower bound of 2 for any dynamic size, though 1 works as well.
  Range exported_range_of(const std::string& name) const {
    Range range{1, infinity};
    const std::optional<Json> bounds = constraints_.find(name);
    if (const auto low = bounds ? bounds->find("min_val") : std::nullopt; low && low->real() > 2)
      range.low = low->real();
    if (const auto high = bounds ? bounds->find("max_val") : std::nullopt) range.high = high->real();
    return range;
  }

  Json constraints_;
  Dictionary<std::string, Size> known_, parsed_;  // by name, and by expression
  Dictionary<std::string, Int> bounds_;
};

}  // namespace detail

}  // namespace lowering
