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
    for (const char* table : {"tensor_values", "sym_int_values", "sym_bool_values"}) {
      const List<Json> records = graph.find(table) ? graph[table].members() : List<Json>{};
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

  /// A weight that cannot be converted is an error only if something reads it.
  void define_as_refused(std::string_view name, const std::string& reason) { refused_.insert(name, reason); }

  void note_use(std::string_view name) const {
    if (const auto* found = entries_.find(name)) found->is_used = true;
  }

  /// Whether its slot has been asked for, or its use been noted.
  bool is_used(std::string_view name) const { return entries_.find(name)->is_used; }

  Slot* slot(std::string_view name) const {
    if (const std::string* reason = refused_.empty() ? nullptr : refused_.find(name)) fail({*reason});
    const Entry* found = entries_.find(name);
    require(found != nullptr && found->slot != nullptr,
            {"the archive is malformed: '", name, "' is used before it is defined"});
    found->is_used = true;
    return found->slot;
  }

  Value read(Slot* slot) const {
    if (!slot->root->value) throw Unknowable();
    return aliases_->read(slot);
  }
  Value read(std::string_view name) const { return read(slot(name)); }

  /// A SymIntArgument, or a SymBoolArgument as 0 or 1.
  Size size(const Json& argument) const {
    const Json value = argument.choice();
    return value.name() == "as_name" ? symbols_->size(record(value.string())) : value.integer();
  }

 private:
  struct Entry {
    std::optional<Json> record;
    Slot* slot = nullptr;
    mutable bool is_used = false;
  };

  Symbols* symbols_;
  Aliases* aliases_;
  Dictionary<std::string_view, Entry> entries_;
  Dictionary<std::string_view, std::string> refused_;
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
