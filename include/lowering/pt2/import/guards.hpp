// What an export assumed of the inputs' sizes. The graph is right only where that holds, so a guard is checked once its
// sizes are fixed, and else handed on to the user.
#pragma once

#include "guard_expression.hpp"
#include "scope.hpp"

namespace lowering::detail {

class Guards {
 public:
  /// `inputs` has a name for each of the program's flattened inputs, which is empty for one that is no tensor.
  Guards(const Scope& scope, Symbols& symbols, List<std::string_view> inputs)
      : scope_(&scope), symbols_(&symbols), inputs_(std::move(inputs)) {}

  /// Throws if the fixed sizes break one. Those that cannot be decided go into `provenance`.
  void check(const Json& program, Provenance& provenance) const {
    if (!symbols_->has_any()) return;
    state_ranges(provenance);
    const std::optional<Json> recorded = program.find("guards_code");
    if (!recorded) {
      provenance.notes.emplace_back(
          "the archive has no guards, which PyTorch records from 2.9 on; if the model branches on a size, the file has "
          "the branch of the example");
      return;
    }
    Dictionary<std::string_view> seen;
    for (const Json& guard : recorded->items()) {
      if (seen.insert(guard.string())) check_one(guard.string(), provenance);
    }
  }

 private:
  void check_one(std::string_view guard, Provenance& provenance) const {
    const auto in_example = [&](const GuardedSize& wanted) {
      return static_cast<double>(example_size_of(record_of(wanted)));
    };
    if (GuardExpression::holds(guard, in_example) != true) {  // so it was not understood
      provenance.notes.push_back(text({"the export assumed that ", guard, ", which is not checked"}));
      return;
    }
    const std::optional<bool> holds = holds_with_ones_as(guard, 1);
    if (!holds) provenance.guards.emplace_back(guard);
    require(holds != false || only_excludes_one(guard),
            {"the program was exported on the assumption that ", guard,
             ", which the sizes of --dim break; export it again with an example of those sizes"});
  }

  std::optional<bool> holds_with_ones_as(std::string_view guard, Int stand_in) const {
    return GuardExpression::holds(guard, [&](const GuardedSize& wanted) {
      const Size size = symbols_->size(record_of(wanted));
      return size.is_fixed() ? static_cast<double>(size == 1 ? stand_in : size.fixed()) : GuardExpression::unknown;
    });
  }

  /// PyTorch traces as if a dynamic size were at least 2, and some guards only repeat that. A note has said so.
  bool only_excludes_one(std::string_view guard) const {
    constexpr Int tried = 1024;
    for (Int size = 2; size <= tried; ++size) {
      if (holds_with_ones_as(guard, size) != true) return false;
    }
    return true;
  }

  void state_ranges(Provenance& provenance) const {
    for (const std::string_view input : inputs_) {
      const Shape shape = input.empty() ? Shape{} : scope_->recorded_type(input).shape;
      for (Int axis = 0; axis < shape.length(); ++axis) {
        if (shape[axis].is_fixed()) continue;
        const std::string size = text({input, ".size()[", axis, "]"});
        const auto [low, high] = shape[axis].range();
        if (low > 2) provenance.guards.push_back(text({size, " >= ", truncate(low)}));
        if (high < infinity) provenance.guards.push_back(text({size, " <= ", truncate(high)}));
      }
    }
  }

  Json record_of(const GuardedSize& wanted) const {
    const List<Json> entries = scope_->record(input_at(wanted.path))[wanted.table].items();
    require(!entries.empty(), {"a guard names no axis"});
    return entries[wrap_axis(wanted.axis, entries.length())];
  }

  /// PyTorch names an input after its path, or without the name of **kwargs, and numbers a name that Python has taken.
  std::string_view input_at(const List<std::string>& path) const {
    require(!path.empty(), {"a guard names no input"});
    for (const std::string& name : {as_name(path), as_name(path) + "_1", as_name(path.from(1))}) {
      if (!name.empty() && inputs_.contains(name)) return inputs_[inputs_.index_of(name)];
    }
    const bool is_numbered = path.size() == 2 && (path[0] == "flat_args" || path[0] == "args");
    for (Int i = 0; is_numbered && i < inputs_.length(); ++i) {
      if (std::to_string(i) == path[1]) return inputs_[i];
    }
    fail({"a guard names no input"});
  }

  static std::string as_name(const List<std::string>& path) {
    std::string name = join(path, "_");
    for (char& letter : name) {
      const auto code = static_cast<unsigned char>(letter);
      letter = std::isalnum(code) != 0 ? static_cast<char>(std::tolower(code)) : '_';
    }
    return name;
  }

  const Scope* scope_;
  Symbols* symbols_;
  List<std::string_view> inputs_;
};

}  // namespace lowering::detail
