// Imports one call of an operator: finds its spelling, and follows what it views and what it writes to.
#pragma once

#include "call.hpp"
#include "omitted_arguments.hpp"

namespace lowering::detail {

/// A call's target, resolved against the registry.
struct Resolved {
  const Spelling* spelling = nullptr;
  bool in_place = false, copies = false;
  bool has_outs = false;  ///< whether its last arguments are the tensors to write its results to

  Resolved(std::string_view name, const Registry& registry, bool is_complex = false) {
    std::string op(name.substr(0, name.rfind('.'))), overload(name.substr(name.rfind('.') + 1));
    if (op.starts_with("aten.__i") && op.ends_with("__")) op = "aten.__" + op.substr(8) + "_";  // __iand__ is __and___
    in_place = op.ends_with('_') && (!op.ends_with("__") || op.ends_with("___"));
    if (const std::optional<std::string> plain = op.starts_with("aten.") ? without_outs(op, overload) : std::nullopt) {
      has_outs = true;
      overload = *plain;
    }
    spelling = registry.find(op, overload, is_complex);
    if (spelling == nullptr && in_place) {
      op.pop_back();
      spelling = registry.find(op, overload, is_complex);
    }
    if (spelling == nullptr && op.ends_with("_copy")) {
      spelling = registry.find(op.substr(0, op.size() - 5), overload, is_complex);
      copies = true;
    }
  }

  Aliasing aliasing() const { return spelling == nullptr || copies || has_outs ? Aliasing::Never : spelling->aliasing; }

  /// The in-place variant of a view op, such as transpose_, changes no element.
  bool writes() const { return has_outs || (in_place && aliasing() == Aliasing::Never); }

 private:
  /// The overload that returns what this one writes. Empty if it has no `out`.
  static std::optional<std::string> without_outs(const std::string& op, const std::string& overload) {
    if (overload == "out") return op == "aten.max" || op == "aten.min" ? "other" : "default";
    if (overload == "unary_out" || overload == "values" || overload == "values_stable") return "default";
    if (overload == "dim_max" || overload == "dim_min" || overload == "dim_values") return "dim";
    return overload.ends_with("_out") ? std::optional(overload.substr(0, overload.size() - 4)) : std::nullopt;
  }
};

class OperatorImporter {
 public:
  OperatorImporter(Scope& scope, const Registry& registry) : scope_(&scope), registry_(&registry) {}

  /// run_decompositions() drops the last copy_() into a buffer, and gives the copy's readers its source, even where
  /// that has to be broadcast to `type`.
  void note_merged_copy(std::string_view source, const Type& type) { merged_copies_.insert(source, type); }
  const Type* merged_copy(std::string_view source) const { return merged_copies_.find(source); }

  void forbid_writes(Slot* inside_a_subclass) { inner_tensors_.push_back(inside_a_subclass); }

  bool autocasts() const { return autocasts_; }
  void set_autocast(bool is_on) { autocasts_ = is_on; }

  void operator()(const Invocation& call) {
    if (!scope_->has_complex()) return import_real(call);
    const List<std::string_view> tensors = tensor_names(call.arguments()) + call.results;
    const auto is_complex = [&](std::string_view name) { return scope_->is_complex(name); };
    if (std::none_of(tensors.begin(), tensors.end(), is_complex)) return import_real(call);
    const Resolved target(call.name, *registry_, true);
    require(target.spelling != nullptr,
            {"this operator is not supported on complex tensors; write out its arithmetic on .real and .imag"});
    target.spelling->is_by_parts ? import_by_parts(call) : import_complex(call, target);
    scope_->choose({});
  }

 private:
  void import_real(const Invocation& call) {
    if (!resolved_.contains(call.name)) resolved_.insert(call.name, Resolved(call.name, *registry_));
    const Resolved target = *resolved_.find(call.name);
    require(target.spelling != nullptr,
            {call.name.starts_with("aten.") ? "this operator is not supported"
                                            : "this custom operator is not known; add it to the Registry, or if it is "
                                              "written in other operators, export after run_decompositions()"});
    std::string_view merged;
    for (const std::string_view operand : tensor_names(call.arguments())) {
      scope_->read(operand);
      if (merged_copies_.contains(operand)) merged = operand;
    }
    if (!target.spelling->written.empty()) return write_to_named_operand(call, target);
    if (target.writes()) return write(call, target, spelled(call, target));
    if (!merged.empty()) return define_results(call, spelled_on_source_or_copy(call, target, merged), *scope_);

    const Values values = autocasts_ ? spelled_under_autocast(call, target) : spelled(call, target);
    for (Int i = 0; i < values.length(); ++i) {
      Aliases& aliases = scope_->aliases();
      Slot* const base = base_of(call, target.aliasing(), i);
      Slot* const slot = base != nullptr ? aliases.view(base, values[i]) : aliases.fresh(values[i]);
      if (target.aliasing() == Aliasing::Unfollowed) Aliases::make_twins(slot, scope_->slot(call.first_operand()));
      scope_->define(call.results[i], slot);
    }
  }

  /// A real result is that of the real part, as that of a cast is.
  void import_by_parts(const Invocation& call) {
    scope_->choose(Part::Real);
    import_real(call);
    if (call.results.empty()) return;
    if (!scope_->is_complex(call.results[0])) {
      return require(scope_->recorded_type(call.results[0]).dtype != DType::Bool,
                     {"a complex tensor cannot become bool; compare it with 0"});
    }
    scope_->choose(Part::Imaginary);
    import_real(call);
  }

  void import_complex(const Invocation& call, const Resolved& target) {
    scope_->choose(Part::Real);
    const Types recorded = recorded_types(call, *scope_);
    Values parts = spelled(call, target, recorded);
    const Int own = !call.results.empty() && scope_->is_complex(call.results[0]) ? 2 : 1;
    require(!call.results.empty() && parts.length() == own + call.results.length() - 1,
            {"PyTorch has other results than we"});
    define_further_results(call, parts.from(own));
    parts = parts.first(own);
    const Shape shape = broadcast(parts[0].shape(), parts.back().shape());
    for (Value& part : parts) part = expand(call.b, cast(call.b, part, recorded[0].dtype), shape);
    const Slots source = target.aliasing() == Aliasing::Never ? Slots{} : scope_->slots(call.first_operand());
    for (Int i = 0; i < parts.length(); ++i) {
      scope_->choose(i == 0 ? Part::Real : Part::Imaginary);
      if (target.writes()) {
        write(call, target, {parts[i]});
        continue;
      }
      check_results(recorded_types(call, *scope_).first(1), {parts[i]}, scope_->symbols());
      scope_->define(call.results[0], slot_for(parts[i], source, target.aliasing()));
    }
  }

  /// Those behind the first are real, or else they are of the kind that nothing may read.
  void define_further_results(const Invocation& call, const Values& values) {
    for (Int i = 0; i < values.length(); ++i) {
      const std::string_view name = call.results[i + 1];
      if (scope_->is_complex(name)) {
        scope_->define_as_refused(name, "it reads a further result of an operator on complex tensors");
      } else {
        scope_->define(name, Slots{scope_->aliases().fresh(values[i])});
      }
    }
  }

  /// For one part of a result that may share memory with `source`.
  Slot* slot_for(Value part, const Slots& source, Aliasing aliasing) const {
    Aliases& aliases = scope_->aliases();
    if (aliasing == Aliasing::Always) {
      const bool is_imaginary = source.imaginary != nullptr && part == source.imaginary->value;
      return aliases.view(is_imaginary ? source.imaginary : source.real, part);
    }
    Slot* const slot = aliases.fresh(part);
    for (Slot* each : {source.real, source.imaginary}) {
      if (each != nullptr) Aliases::make_twins(slot, each);
    }
    return slot;
  }

  Values spelled(const Invocation& call, const Resolved& target) const {
    const Types recorded = recorded_types(call, *scope_);
    Values values = spelled(call, target, recorded);
    if (!target.writes()) check_results(recorded, values, scope_->symbols());
    return values;
  }

  Values spelled(const Invocation& call, const Resolved& target, const Types& recorded) const {
    const Int outs = target.has_outs ? std::min(call.results.length(), call.inputs.length()) : 0;
    const auto read = [&](const Fields& fields) {
      const List<Json> inputs = call.inputs.first(call.inputs.length() - outs);
      read_arguments(inputs, fields, *scope_, call.b);
      read_omitted_arguments(*target.spelling, inputs, fields, *scope_, call.b);
    };
    const auto read_imaginary = [&](const Fields& fields) {
      scope_->choose(Part::Imaginary);
      read(fields);
    };
    const auto placement = [&] {
      const Json record = scope_->record(call.first_operand());
      return Placement{scope_->symbols().size(record["storage_offset"]), scope_->symbols().sizes(record["strides"])};
    };
    return target.spelling->spell(Speller(call.b, recorded, read, placement, read_imaginary));
  }

  /// The archive has no nodes for the casts of autocast. They show as a result in another dtype than the operands give.
  Values spelled_under_autocast(const Invocation& call, const Resolved& target) {
    const auto is_cast = [](DType dtype) { return is_float(dtype) && dtype != DType::Float64; };
    try {
      return spelled(call, target);
    } catch (const Error&) {
      if (call.results.empty() || !is_cast(dtype_of(scope_->record(call.results[0])))) throw;
    }
    const DType dtype = dtype_of(scope_->record(call.results[0]));
    List<std::pair<std::string_view, Slots>> originals;
    for (const std::string_view name : tensor_names(call.arguments())) {
      const Value operand = scope_->read(name);
      if (!is_cast(operand.dtype()) || operand.dtype() == dtype) continue;
      originals.push_back({name, scope_->slots(name)});
      scope_->define(name, scope_->aliases().fresh(cast(call.b, operand, dtype)));
    }
    Values values = spelled(call, target);
    for (const auto& [name, slots] : originals) scope_->define(name, slots);
    return values;
  }

  void write_to_named_operand(const Invocation& call, const Resolved& target) {
    const Values values = spelled(call, target, recorded_types(call, *scope_));
    for (const Json& input : call.inputs) {
      if (input["name"].string() != target.spelling->written) continue;
      const List<std::string_view> names = tensor_names(input["arg"]);
      require(names.size() == 1 && !values.empty() && values[0].type() == scope_->read(names[0]).type(),
              {"its spelling does not give the new value of '", target.spelling->written, "' first"});
      write_into(names[0], values[0], call.b);
      return define_results(call, values.from(1), *scope_);
    }
    fail({"it has no argument '", target.spelling->written, "'"});
  }

  /// The recorded results tell which of the two the op read. If both fit, it must not matter.
  Values spelled_on_source_or_copy(const Invocation& call, const Resolved& target, std::string_view operand) {
    Slot* const source = scope_->slot(operand);
    Slot* const copy = scope_->aliases().fresh(conformed(call.b, scope_->read(source), *merged_copies_.find(operand)));
    List<Values> fitting;
    for (Slot* reading : {copy, source}) {
      scope_->define(operand, reading);
      try {
        fitting.push_back(spelled(call, target));
      } catch (const Error&) {
        if (reading == source && fitting.empty()) throw;
      }
    }
    const auto only_broadcasts = [](Value result) {
      const Node& node = result.node();
      return node.op().moves_data || node.op().layout == Layout::Pointwise || node.is<AddTensor>();
    };
    const bool is_settled = fitting.size() == 1 || target.aliasing() != Aliasing::Never ||
                            (fitting[1].size() == 1 && fitting[1][0].node().operands().contains(scope_->read(source)) &&
                             only_broadcasts(fitting[1][0]));
    require(is_settled, {"the archive does not say whether it reads ", operand,
                         " or the buffer that it is copied to; save the program without run_decompositions()"});
    return fitting.back();
  }

  /// The tensor that a result is a view of, or null.
  Slot* base_of(const Invocation& call, Aliasing aliasing, Int result) const {
    if (aliasing == Aliasing::EachOperand) {
      const List<std::string_view> operands = tensor_names(call.arguments());
      require(result < operands.length(), {"it has more results than operands"});
      return scope_->slot(operands[result]);
    }
    const bool is_view = aliasing == Aliasing::Always || (aliasing == Aliasing::IfPossible && shares_memory(call));
    return is_view ? scope_->slot(call.first_operand()) : nullptr;
  }

  /// Into the first operand, or into the `out` tensors.
  void write(const Invocation& call, const Resolved& target, Values values) {
    const List<std::string_view> operands = tensor_names(call.arguments());
    require(values.size() == call.results.size() && values.size() <= (target.has_outs ? operands.size() : 1),
            {"its results do not fit the tensors that it writes to"});
    const List<std::string_view> names = target.has_outs ? operands.last(values.length()) : List{call.first_operand()};
    for (Int i = 0; i < values.length(); ++i) {
      const Type type = scope_->read(names[i]).type();
      require(equal_in_example(values[i].shape(), type.shape),
              {"its result does not fit the tensor that it writes to, which is ", type});
      values[i] = cast(call.b, values[i], type.dtype);
    }
    check_results(recorded_types(call, *scope_), values, scope_->symbols());
    for (Int i = 0; i < values.length(); ++i) {
      write_into(names[i], values[i], call.b);
      scope_->define(call.results[i], scope_->slot(names[i]));
    }
  }

  void write_into(std::string_view name, Value value, AnyBuilder b) {
    Slot* const slot = scope_->slot(name);
    require(!inner_tensors_.contains(slot->root), {"it writes to a tensor inside a tensor subclass"});
    const auto overlaps = [&] {
      const Json record = scope_->record(name);
      return may_overlap(scope_->symbols().sizes(record["sizes"]), scope_->symbols().sizes(record["strides"]));
    };
    scope_->aliases().write(b, slot, value, overlaps);
  }

  /// PyTorch returns a view if the operand's strides can serve the result's shape, and it records the strides of both.
  /// The example shows which way the export went, and its guards keep other sizes to that way.
  bool shares_memory(const Invocation& call) const {
    for (const Json& input : call.inputs) {
      if (input["name"].string() == "copy" && input["arg"].choice().integer() != 0) return false;
    }
    const Json from = scope_->record(call.first_operand());
    const Json to = scope_->record(call.results[0]);
    const Ints sizes = in_example(to["sizes"]);
    const Ints strides = in_example(to["strides"]);
    const Ints old_sizes = in_example(from["sizes"]);
    const Ints old_strides = in_example(from["strides"]);
    require(sizes.size() == strides.size() && old_sizes.size() == old_strides.size(),
            {"the archive is malformed: strides are missing"});
    if (from["dtype"].integer() != to["dtype"].integer() || product(sizes) != product(old_sizes)) return false;
    return view_strides(old_sizes, old_strides, sizes) == view_strides(sizes, strides, sizes);
  }

  /// PyTorch has no example of a size that depends on the data.
  Ints in_example(const Json& sizes) const {
    Ints numbers;
    for (const Json& size : sizes.items()) {
      const bool has_example = size.choice().name() == "as_int" || size.choice().find("hint");
      numbers.push_back(has_example ? example_size_of(size) : scope_->symbols().size(size).in_example());
    }
    return numbers;
  }

  Scope* scope_;
  const Registry* registry_;
  Dictionary<std::string_view, Resolved> resolved_;
  Dictionary<std::string_view, Type> merged_copies_;
  List<Slot*> inner_tensors_;
  bool autocasts_ = false;
};

}  // namespace lowering::detail
