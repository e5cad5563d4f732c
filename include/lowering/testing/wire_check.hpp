// Compares wire structs with a .fbs schema, through the parser and the reflection of FlatBuffers. Link libflatbuffers.
//
//   const testing::Schema schema("model.fbs");
//   schema.check<ModelTable>();
//   schema.check<ConvOptions>("ConvOptions");
//   schema.check_tags<Backend>(lowered_graph);
//   schema.verify(sink.bytes());
#pragma once

#include <lowering/serialize/schema_file.hpp>
#include <lowering/serialize/serialize.hpp>

#include "checks.hpp"
#include "wire_namesakes.hpp"
#include "wire_shape.hpp"

namespace lowering::testing {

/// A parsed .fbs file.
class Schema {
 public:
  /// What the file includes is looked for beside it.
  explicit Schema(const std::filesystem::path& path) : file_(path) {}

  /// Checks a struct, and all that it leads to, against a table or by default the root. A Union does not say what it
  /// may hold, so check each of its members by name, and then call check_tags().
  template <class Table>
  void check(const std::string& table = {}, const Caller& caller = Caller::current()) const {
    Comparison comparison;
    compare(detail::wire_shape<Table>(), object_called(table), comparison);
    if (!comparison.faults.empty()) throw Failure(caller, detail::join(comparison.faults, "\n"));
  }

  /// Checks that each Union below a table has the tag of the struct that it holds. A struct stands for the table that
  /// check() was given for it, or else for the table of its name, less a last word "Table" or "Struct".
  template <class Table>
  void check_tags(const Table& table, const Caller& caller = Caller::current()) const {
    List<std::string> faults;
    const auto check_one = [&](int tag, std::string_view held) {
      const std::string fault = fault_in_tag(tag, held);
      if (!fault.empty() && !faults.contains(fault)) faults.push_back(fault);
    };
    const Blobs none;
    wire::Writer(none, false, check_one).finish(table, nullptr);
    if (!faults.empty()) throw Failure(caller, detail::join(faults, "\n"));
  }

  /// The same for all that a backend writes for a lowered graph.
  template <class Backend>
  void check_tags(const Graph& lowered, const Caller& caller = Caller::current()) const {
    Blobs blobs;
    check_tags(build_root<Backend>({{"serving_default", &lowered}}, blobs), caller);
  }

  /// Checks that a file is well formed.
  void verify(ByteSpan file, const Caller& caller = Caller::current()) const {
    if (!flatbuffers::Verify(schema(), object_called({}), reinterpret_cast<const std::uint8_t*>(file.data()),
                             file.size()))
      throw Failure(caller, "the file does not follow its schema");
  }

 private:
  struct Comparison {
    List<std::string> faults, done;
  };

  const reflection::Schema& schema() const { return *file_; }

  const reflection::Object& object_called(const std::string& name) const {
    if (name.empty() && schema().root_table() != nullptr) return *schema().root_table();
    for (const reflection::Object* object : *schema().objects()) {
      if (("." + object->name()->str()).ends_with("." + name)) return *object;
    }
    fail({"the schema has no ", name.empty() ? "root_type" : name});
  }

  void compare(const detail::WireShape& shape, const reflection::Object& object, Comparison& comparison) const {
    const std::string pair = detail::text({shape.name, " and ", object.name()->str()});
    if (comparison.done.contains(pair)) return;
    comparison.done.push_back(pair);
    checked_as_[std::string(shape.name)].push_back(detail::last_part(*object.name()));
    if (const std::string fault = shape.tag ? fault_in_tag(*shape.tag, shape.name) : ""; !fault.empty())
      comparison.faults.push_back(fault);
    if (const std::string fault = fault_in(shape, object); !fault.empty())
      return comparison.faults.push_back(pair + ": " + fault);

    for (const reflection::Field* field : *object.fields()) {
      const detail::WireSlot slot = field->id() < shape.slots.length() ? shape.slots[field->id()] : detail::WireSlot{};
      std::string fault = fault_in(slot, *field, object);
      if (fault.empty() && field->type()->index() >= 0) fault = compare_named_type(slot, *field->type(), comparison);
      if (!fault.empty()) comparison.faults.push_back(detail::text({pair, ": '", field->name()->str(), "' ", fault}));
    }
  }

  /// For a slot of a table, a struct, an enum or a union. It returns what is wrong with the slot itself.
  std::string compare_named_type(const detail::WireSlot& slot, const reflection::Type& type,
                                 Comparison& comparison) const {
    if (slot.inner != nullptr) compare(slot.inner(), file_.object_of(type), comparison);
    for (const auto& [name, number] : slot.enumerators) {
      if (std::string fault = detail::fault_in_enumerator(name, number, file_.enum_of(type)); !fault.empty())
        return fault;
    }
    for (const auto& [tag, shape] : slot.cases) {
      const reflection::EnumVal* member = file_.enum_of(type).values()->LookupByKey(tag);
      if (member == nullptr || tag == 0) return detail::text({"has no member with the tag ", tag});
      const bool is_string = member->union_type()->base_type() == reflection::String;
      if (is_string != (shape == nullptr)) return detail::text({"has another type for the tag ", tag});
      if (is_string) continue;
      const detail::WireShape held = shape();
      const bool is_of_another = detail::has_member_called(held.name, file_.enum_of(type), file_) &&
                                 !detail::is_called(held.name, detail::type_of_member(file_, *member));
      if (is_of_another)
        return detail::text(
            {"has ", detail::type_of_member(file_, *member), " for the tag ", tag, ", not ", held.name});
      compare(held, file_.object_of(*member->union_type()), comparison);
    }
    return {};
  }

  std::string fault_in_tag(Int tag, std::string_view held) const {
    const List<std::string>* tables = checked_as_.find(held);
    List<std::string> meant;
    for (const reflection::Enum* choices : *schema().enums()) {
      const reflection::EnumVal* member =
          choices->is_union() && tag != 0 ? choices->values()->LookupByKey(tag) : nullptr;
      if (member == nullptr) continue;
      if (tables != nullptr ? tables->contains(detail::type_of_member(file_, *member))
                            : detail::is_called(held, detail::type_of_member(file_, *member)))
        return {};
      meant.push_back(detail::type_of_member(file_, *member));
    }
    if (meant.empty()) return detail::text({held, " has the tag ", tag, ", which no union of the schema has"});
    return detail::text({held, " has the tag ", tag, ", which stands for ", detail::join(meant, " or "),
                         tables != nullptr ? "" : "; if that is its table, check it by that name first"});
  }

  static std::string fault_in(const detail::WireShape& shape, const reflection::Object& object) {
    if (shape.is_struct != object.is_struct())
      return object.is_struct() ? "the schema has a struct; add `static constexpr bool is_struct = true`"
                                : "the schema has a table; take out is_struct";
    for (Int slot = object.fields()->size(); slot < shape.slots.length(); ++slot) {
      if (shape.slots[slot].type != reflection::None)
        return detail::text({"the schema has no slot for '", shape.slots[slot].name, "'"});
    }
    if (shape.is_struct &&
        (std::cmp_not_equal(shape.bytes, object.bytesize()) || std::cmp_not_equal(shape.alignment, object.minalign())))
      return detail::text({"it should have ", object.bytesize(), " bytes, aligned to ", object.minalign()});
    return {};
  }

  std::string fault_in(const detail::WireSlot& slot, const reflection::Field& field,
                       const reflection::Object& object) const {
    using detail::text;
    if (slot.type == reflection::None)
      return field.required() || object.is_struct() ? "is required, but never written" : "";
    const reflection::Type& type = *field.type();
    if (field.deprecated()) return "is deprecated; make it wire::Unused";
    const reflection::Field* namesake = object.fields()->LookupByKey(std::string(slot.name).c_str());
    if (namesake != nullptr && namesake != &field && slot.type != reflection::UType &&
        slot.element != reflection::UType)
      return text({"has '", slot.name, "' in its slot; put the fields in the schema's order"});
    if (slot.type != type.base_type() || slot.element != type.element() || slot.length != type.fixed_length())
      return text({"is ", name_of(type.base_type(), type.element(), type.fixed_length()), ", but '", slot.name, "' is ",
                   name_of(slot.type, slot.element, slot.length)});
    if (object.is_struct()) return slot.offset == field.offset() ? "" : text({"should lie at byte ", field.offset()});
    if (field.required() && slot.may_be_absent) return "is required, so it must not be optional";
    if (slot.alignment < detail::forced_alignment(field)) return "has a force_align; make it wire::Aligned";
    return slot.left_out_at ? fault_in_default(*slot.left_out_at, field, file_.default_integer(object, field)) : "";
  }

  static std::string fault_in_default(double ours, const reflection::Field& field, std::int64_t integer) {
    if (field.optional()) return "is optional; make it a std::optional";
    const reflection::BaseType type = field.type()->base_type();
    auto theirs = static_cast<double>(integer);
    if (type == reflection::ULong) theirs = static_cast<double>(static_cast<std::uint64_t>(integer));
    if (flatbuffers::IsFloat(type))
      theirs = detail::round_to(type == reflection::Float ? DType::Float32 : DType::Float64, field.default_real());
    const bool agrees = ours == theirs || (std::isnan(ours) && std::isnan(theirs));
    return agrees ? "" : detail::text({"has the default ", theirs, ", but its initializer is ", ours});
  }

  static std::string name_of(reflection::BaseType type, reflection::BaseType element, std::size_t length) {
    const char* name = reflection::EnumNameBaseType(type);
    if (element == reflection::None) return name;
    return detail::text(
        {name, " of ", length > 0 ? detail::text({length, " "}) : "", reflection::EnumNameBaseType(element)});
  }

  detail::SchemaFile file_;
  mutable detail::Dictionary<std::string, List<std::string>> checked_as_;  // for each struct, its tables
};

}  // namespace lowering::testing
