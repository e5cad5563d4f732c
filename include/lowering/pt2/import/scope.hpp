// The names of one graph of the archive, and what each stands for.
#pragma once

#include "aliases.hpp"
#include "symbols.hpp"

namespace lowering::detail {

/// An operand comes from an op that has already been reported, and nothing is known about it.
struct Unknowable : std::exception {};

/// A complex tensor is two real ones.
enum class Part : std::uint8_t { Real, Imaginary };

/// What a name stands for.
struct Slots {
  Slot *real = nullptr, *imaginary = nullptr;
};

class Scope {
 public:
  Scope(const Json& graph, Symbols& symbols, Aliases& aliases) : symbols_(&symbols), aliases_(&aliases) {
    for (const char* table : {"tensor_values", "sym_int_values", "sym_bool_values"}) {
      const List<Json> records = graph.find(table) ? graph[table].members() : List<Json>{};
      entries_.reserve(entries_.length() + records.length());
      for (const Json& record : records) {
        entries_.insert(record.name(), {record});
        const std::optional<Json> dtype = record.is_object() ? record.find("dtype") : std::nullopt;
        has_complex_ = has_complex_ || (dtype && dtype->is_integer() && is_complex_code(dtype->integer()));
      }
    }
  }

  Aliases& aliases() const { return *aliases_; }
  Symbols& symbols() const { return *symbols_; }

  /// What the archive recorded of a tensor or a size.
  Json record(std::string_view name) const {
    const Entry* found = entries_.find(name);
    if (found == nullptr || !found->record) fail({"the archive is malformed: nothing describes '", name, "'"});
    return *found->record;
  }
  Type recorded_type(std::string_view name) const { return symbols_->type(record(name)); }

  bool has_complex() const { return has_complex_; }
  bool is_complex(std::string_view name) const { return has_complex_ && detail::is_complex(record(name)); }

  /// The type of a whole tensor. A complex one has a last axis of 2.
  Type type_of_whole(std::string_view name) const {
    Type type = recorded_type(name);
    if (is_complex(name)) type.shape.push_back(2);
    return type;
  }

  /// Until the next call, the name of a complex tensor stands for that part of it. With none, it cannot be read.
  void choose(std::optional<Part> part) { part_ = part; }
  std::optional<Part> chosen() const { return part_; }

  void define(std::string_view name, Slot* slot) {
    Slots& slots = entries_[name].slots;
    (part_ == Part::Imaginary ? slots.imaginary : slots.real) = slot;
  }
  void define(std::string_view name, const Slots& slots) { entries_[name].slots = slots; }

  /// `whole` has the type_of_whole().
  void define_whole(std::string_view name, Slot* whole, AnyBuilder b) {
    if (!is_complex(name) || !whole->value) return define(name, {whole, is_complex(name) ? whole : nullptr});
    const Value pairs = read(whole);
    define(name, {aliases_->view(whole, select(b, pairs, -1, 0)), aliases_->view(whole, select(b, pairs, -1, 1))});
  }

  Value read_whole(const Slots& slots, AnyBuilder b) const {
    return slots.imaginary == nullptr ? read(slots.real) : stack(b, {read(slots.real), read(slots.imaginary)}, -1);
  }

  /// A Python float that is computed at run time, as a tensor of rank 0.
  void define_float(std::string_view name, Value value) { floats_.insert(name, value); }
  const Value* find_float(std::string_view name) const { return floats_.find(name); }

  /// A weight that cannot be converted is an error only if something reads it.
  void define_as_refused(std::string_view name, const std::string& reason) { refused_.insert(name, reason); }

  void note_use(std::string_view name) const {
    if (const auto* found = entries_.find(name)) found->is_used = true;
  }

  /// Whether its slot has been asked for, or its use been noted.
  bool is_used(std::string_view name) const { return entries_.find(name)->is_used; }

  Slots slots(std::string_view name) const {
    if (const std::string* reason = refused_.empty() ? nullptr : refused_.find(name)) fail({*reason});
    const Entry* found = entries_.find(name);
    require(found != nullptr && found->slots.real != nullptr,
            {"the archive is malformed: '", name, "' is used before it is defined"});
    found->is_used = true;
    return found->slots;
  }

  Slot* slot(std::string_view name) const {
    const Slots both = slots(name);
    if (both.imaginary == nullptr) return both.real;
    require(part_.has_value(), {"it takes no complex tensor; pass it the result of view_as_real()"});
    return part_ == Part::Real ? both.real : both.imaginary;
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
    Slots slots = {};
    mutable bool is_used = false;
  };

  Symbols* symbols_;
  Aliases* aliases_;
  Dictionary<std::string_view, Entry> entries_;
  Dictionary<std::string_view, std::string> refused_;
  Dictionary<std::string_view, Value> floats_;
  bool has_complex_ = false;
  std::optional<Part> part_;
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
