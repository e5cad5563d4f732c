// What an export assumed of the inputs' sizes. The graph is right only where that holds, so a guard is checked once its
// sizes are fixed, and else when the file runs.
#pragma once

#include "../../../ops/checks.hpp"
#include "scope.hpp"
#include "size_expression.hpp"

namespace lowering::detail {

class Guards {
 public:
  /// `inputs` has a name for each of the program's flattened inputs, which is empty for one that is a constant.
  Guards(const Scope& scope, Symbols& symbols, List<std::string_view> inputs)
      : scope_(&scope), symbols_(&symbols), inputs_(std::move(inputs)) {}

  /// Throws if the fixed sizes break a guard. The other guards become one FailIf, and are listed in `provenance`.
  void check(const Json& program, AnyBuilder b, Provenance& provenance) const {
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
    Value fault;
    for (const Json& each : recorded->items()) {
      const std::string_view guard = each.string();
      if (!seen.insert(guard)) continue;
      const std::optional<Size> truth = truth_of(guard);
      if (truth == 1) continue;
      require(truth != 0,
              {"the program was exported on the assumption that ", guard,
               ", which the sizes of --dim or --max-dim break; export it again with an example of those sizes"});
      provenance.guards.emplace_back(guard);
      if (!truth) refuse_to_check(b, text({"the export's assumption that ", guard}));
      if (truth) fault = fault ? logical_or(b, fault, is_not_positive(b, *truth)) : is_not_positive(b, *truth);
    }
    if (fault) b.make<FailIf>({fault, "the sizes of the inputs break a guard of the export"});
  }

 private:
  /// Empty if the guard is not understood.
  std::optional<Size> truth_of(std::string_view guard) const {
    if (truth_with(guard, [](const Json& size) { return example_size_of(size); }) != 1) return std::nullopt;
    std::optional<Size> truth = truth_with(guard, [&](const Json& size) { return symbols_->size(size); });
    if (!truth || truth == 1) return truth;
    if (truth == 0) return only_excludes(guard, 1) ? 1 : 0;
    Shape admitted;  // the symbols that may be 1 in spite of it
    for (const Size& symbol : input_symbols()) {
      if (symbol.range().low < 2 && only_excludes(guard, symbol)) admitted.push_back(symbol);
    }
    return truth_with(guard, [&](const Json& recorded) {
      const Size size = symbols_->size(recorded);
      return admitted.contains(size) ? max(size, 2) : size;
    });
  }

  std::optional<Size> truth_with(std::string_view guard, Callback<Size(const Json&)> size_of) const {
    return SizeExpression::truth_of(guard, [&](const GuardedSize& wanted) { return size_of(record_of(wanted)); });
  }

  /// PyTorch traces as if a dynamic size were at least 2, and some guards only repeat that. This tries the guard with
  /// each number in the place of the sizes that are `varied`.
  bool only_excludes(std::string_view guard, const Size& varied) const {
    constexpr Int tried = 1024;
    for (Int number = 1; number <= tried; ++number) {
      const std::optional<Size> truth = truth_with(guard, [&](const Json& recorded) {
        const Size size = symbols_->size(recorded);
        return size == varied ? number : size.in_example();
      });
      if (truth != (number == 1 ? 0 : 1)) return false;
    }
    return true;
  }

  /// It is empty for an input that is no tensor.
  Shape shape_of(std::string_view input) const {
    return input.empty() || !scope_->record(input).find("sizes") ? Shape{} : scope_->recorded_type(input).shape;
  }

  Shape input_symbols() const {
    Shape symbols;
    for (const std::string_view input : inputs_) {
      for (const Size& size : shape_of(input)) {
        if (!size.is_fixed() && !symbols.contains(size)) symbols.push_back(size);
      }
    }
    return symbols;
  }

  void state_ranges(Provenance& provenance) const {
    for (const std::string_view input : inputs_) {
      const Shape shape = shape_of(input);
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
    const Json record = scope_->record(input_at(wanted.path));
    if (wanted.table.empty()) {
      require(!record.find("sizes"), {"a guard names no size"});
      return record;
    }
    const List<Json> entries = record[wanted.table].items();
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
