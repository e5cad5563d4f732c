// Compares wire structs with a .fbs schema, through the parser and the reflection of FlatBuffers. Link libflatbuffers.
//
//   const testing::Schema schema("model.fbs");
//   schema.check<ModelTable>();
//   schema.check<ConvOptions>("ConvOptions");
//   schema.verify(sink.bytes());
#pragma once

#include <flatbuffers/idl.h>
#include <flatbuffers/reflection.h>
#include <flatbuffers/util.h>

#include <filesystem>

#include "checks.hpp"
#include "wire_shape.hpp"

namespace lowering::testing {

/// A parsed .fbs file.
class Schema {
 public:
  /// What the file includes is looked for beside it.
  explicit Schema(const std::filesystem::path& path) {
    std::string source;
    require(flatbuffers::LoadFile(path.string().c_str(), false, &source), {"cannot read ", path.string()});
    parser_.opts.binary_schema_builtins = true;
    parser_.opts.lang_to_generate = flatbuffers::IDLOptions::kCpp;  // or it refuses arrays and vectors of unions
    require(parser_.Parse(source.c_str(), nullptr, path.string().c_str()), {parser_.error_});
    parser_.Serialize();
  }

  /// Checks a struct, and all that it leads to, against a table or by default the root. A Union does not say what it
  /// may hold, so check each of its members by name.
  template <class Table>
  void check(const std::string& table = {}, const Caller& caller = Caller::current()) const {
    Comparison comparison;
    compare(detail::wire_shape<Table>(), object_called(table), comparison);
    if (!comparison.faults.empty()) throw Failure(caller, detail::join(comparison.faults, "\n"));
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

  const reflection::Schema& schema() const { return *reflection::GetSchema(parser_.builder_.GetBufferPointer()); }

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
    if (const std::string fault = fault_in(shape, object); !fault.empty())
      return comparison.faults.push_back(pair + ": " + fault);

    for (const reflection::Field* field : *object.fields()) {
      const detail::WireSlot slot = field->id() < shape.slots.length() ? shape.slots[field->id()] : detail::WireSlot{};
      const std::string fault = fault_in(slot, *field, object);
      if (!fault.empty()) comparison.faults.push_back(detail::text({pair, ": '", field->name()->str(), "' ", fault}));
      if (fault.empty() && slot.inner != nullptr)
        compare(slot.inner(), *schema().objects()->Get(static_cast<flatbuffers::uoffset_t>(field->type()->index())),
                comparison);
    }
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

  static std::string fault_in(const detail::WireSlot& slot, const reflection::Field& field,
                              const reflection::Object& object) {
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
    if (slot.alignment < forced_alignment(field)) return "has a force_align; make it wire::Aligned";
    return slot.left_out_at ? fault_in_default(*slot.left_out_at, field) : "";
  }

  static std::string fault_in_default(double ours, const reflection::Field& field) {
    if (field.optional()) return "is optional; make it a std::optional";
    const reflection::BaseType type = field.type()->base_type();
    auto theirs = static_cast<double>(field.default_integer());
    if (type == reflection::ULong) theirs = static_cast<double>(static_cast<std::uint64_t>(field.default_integer()));
    if (flatbuffers::IsFloat(type))
      theirs = detail::round_to(type == reflection::Float ? DType::Float32 : DType::Float64, field.default_real());
    const bool agrees = ours == theirs || (std::isnan(ours) && std::isnan(theirs));
    return agrees ? "" : detail::text({"has the default ", theirs, ", but its initializer is ", ours});
  }

  static std::size_t forced_alignment(const reflection::Field& field) {
    const reflection::KeyValue* forced =
        field.attributes() != nullptr ? field.attributes()->LookupByKey("force_align") : nullptr;
    return forced != nullptr ? std::stoul(forced->value()->str()) : 1;
  }

  static std::string name_of(reflection::BaseType type, reflection::BaseType element, std::size_t length) {
    const char* name = reflection::EnumNameBaseType(type);
    if (element == reflection::None) return name;
    return detail::text(
        {name, " of ", length > 0 ? detail::text({length, " "}) : "", reflection::EnumNameBaseType(element)});
  }

  flatbuffers::Parser parser_;
};

}  // namespace lowering::testing
