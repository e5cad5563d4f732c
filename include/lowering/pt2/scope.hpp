// The names of one graph of the archive, and what each stands for.
#pragma once

#include "aliases.hpp"
#include "symbols.hpp"

namespace lowering::detail {

/// An operand comes from an op that has already been reported, and nothing is known about it.
struct Unknowable : std::exception {};

class Scope {
 public:
  Scope(const Json& graph, Symbols& symbols, Aliases& aliases) : symbols_(&symbols), aliases_(&aliases) {
    for (const char* table : {"tensor_values", "sym_int_values"}) {
      const List<Json> records = graph[table].members();
      entries_.reserve(entries_.length() + records.length());
      for (const Json& record : records) entries_.insert(record.name(), {record});
    }
  }

  Aliases& aliases() const { return *aliases_; }

  /// What the archive recorded of a tensor or a size.
  Json record(std::string_view name) const {
    const Entry* found = entries_.find(name);
    if (found == nullptr || !found->record) fail({"the archive is malformed: nothing describes '", name, "'"});
    return *found->record;
  }
  Type recorded_type(std::string_view name) const { return symbols_->type(record(name)); }

  void define(std::string_view name, Slot* slot) { entries_[name].slot = slot; }

  Slot* slot(std::string_view name) const {
    const Entry* found = entries_.find(name);
    require(found != nullptr && found->slot != nullptr,
            {"the archive is malformed: '", name, "' is used before it is defined"});
    return found->slot;
  }

  Value read(Slot* slot) const {
    if (!slot->root->value) throw Unknowable();
    return aliases_->read(slot);
  }
  Value read(std::string_view name) const { return read(slot(name)); }

  /// A SymIntArgument.
  Size size(const Json& argument) const {
    const Json value = argument.choice();
    return value.name() == "as_int" ? value.integer() : symbols_->size(record(value.string()));
  }

 private:
  struct Entry {
    std::optional<Json> record;
    Slot* slot = nullptr;
  };

  Symbols* symbols_;
  Aliases* aliases_;
  Dictionary<std::string_view, Entry> entries_;
};

/// The names of the tensors in an argument, which may be one, a list, or something else.
inline List<std::string_view> tensor_names(const Json& argument) {
  const Json value = argument.choice();
  if (value.name() == "as_tensor") return {value["name"].string()};
  List<std::string_view> names;
  if (value.name() != "as_tensors") return names;
  for (const Json& each : value.items()) names.push_back(each["name"].string());
  return names;
}

inline List<std::string_view> tensor_names(const List<Json>& arguments) {
  List<std::string_view> names;
  for (const Json& argument : arguments) names.append(tensor_names(argument));
  return names;
}

}  // namespace lowering::detail
