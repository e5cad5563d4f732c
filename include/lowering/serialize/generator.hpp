// Writes the wire structs for a .fbs schema, as a header. The CMake function lowering_add_wire_structs() runs it.
//
// A type keeps its name, inside `schema` below its own namespace. A union U is a OneOf, and its tags are the enum UTag.
#pragma once

#include <algorithm>

#include "cpp_spelling.hpp"

namespace lowering {

namespace detail {

class WireGenerator {
 public:
  explicit WireGenerator(const SchemaFile& schema) : schema_(schema) {}

  std::string header() {
    for (const reflection::Object* object : *schema_->objects()) {
      open_namespace_of(*object->name());
      out_ += text({"struct ", own_cpp_name(*object->name()), ";\n"});
    }
    for (const reflection::Enum* each : *schema_->enums()) write_enum(*each);
    for (const reflection::Enum* each : *schema_->enums()) {
      if (each->is_union()) write_union(*each);
    }
    for (const reflection::Object* object : *schema_->objects()) write_object(*object);
    close_namespace();
    return text({"// Generated from a FlatBuffers schema. Edit that, not this.\n#pragma once\n\n",
                 "#include <lowering/serialize/wire_struct.hpp>\n", out_});
  }

 private:
  using Object = reflection::Object;
  using Field = reflection::Field;

  void close_namespace() {
    if (!namespace_.empty()) out_ += text({"\n}  // namespace ", namespace_, "\n"});
  }

  void open_namespace_of(const flatbuffers::String& type) {
    if (cpp_namespace(type) == namespace_) return;
    close_namespace();
    namespace_ = cpp_namespace(type);
    out_ += text({"\nnamespace ", namespace_, " {\n"});
  }

  void write_enum(const reflection::Enum& choices) {
    open_namespace_of(*choices.name());
    const std::string name = choices.is_union() ? name_of_tags(choices) : own_cpp_name(*choices.name());
    const reflection::BaseType type = choices.underlying_type()->base_type();
    require(!choices.is_union() || type == reflection::UType, {"the union ", name, " has tags of more than a byte"});
    List<std::string> values, listed;
    for (const reflection::EnumVal* each : *choices.values()) {
      values.push_back(
          text({"  ", cpp_identifier(each->name()->str()), " = ", cpp_integer(each->value(), type), ",\n"}));
      listed.push_back(text({"{\"", each->name()->str(), "\", ", cpp_integer(each->value(), reflection::Long), "}"}));
    }
    out_ += text({"\nenum class ", name, " : ", cpp_number_type(type), " {\n", join(values, ""), "};\n"});
    out_ += text({"inline ::lowering::List<::lowering::wire::Enumerator> enumerators(", name, ") {\n  return {",
                  join(listed), "};\n}\n"});
    if (choices.attributes() == nullptr || choices.attributes()->LookupByKey("bit_flags") == nullptr) return;
    const std::string bits = text({"static_cast<", cpp_number_type(type), ">"});
    for (const char* op : {"|", "&"}) {
      out_ += text({"constexpr ", name, " operator", op, "(", name, " a, ", name, " b) { return static_cast<", name,
                    ">(", bits, "(a) ", op, " ", bits, "(b)); }\n"});
    }
  }

  std::string name_of_tags(const reflection::Enum& choices) const {
    const std::string taken = choices.name()->str() + "Tag";
    require(schema_->enums()->LookupByKey(taken.c_str()) == nullptr &&
                schema_->objects()->LookupByKey(taken.c_str()) == nullptr,
            {"the tags of a union need the name ", taken, ", which the schema uses; rename one of the two"});
    return last_part(*choices.name()) + "Tag";
  }

  void write_union(const reflection::Enum& choices) {
    open_namespace_of(*choices.name());
    List<std::string> cases;
    for (const reflection::EnumVal* each : *choices.values()) {
      if (each->value() == 0) continue;
      cases.push_back(text({"\n    ::lowering::wire::Case<", name_of_tags(choices),
                            "::", cpp_identifier(each->name()->str()), ", ", item_type(*each->union_type()), ">"}));
    }
    out_ += text({"\nusing ", own_cpp_name(*choices.name()), " = ::lowering::wire::OneOf<", join(cases, ","), ">;\n"});
  }

  /// In slot order, without the tags of unions.
  static List<const Field*> fields_of(const Object& object) {
    List<const Field*> fields;
    for (const Field* field : *object.fields()) {
      if (item_type_of(*field->type()) != reflection::UType) fields.push_back(field);
    }
    std::sort(fields.begin(), fields.end(), [](const Field* a, const Field* b) { return a->id() < b->id(); });
    return fields;
  }

  /// What it holds comes first, unless that leads back to it.
  void write_object(const Object& object) {
    if (begun_.contains(&object)) return;
    begun_.push_back(&object);
    const List<const Field*> fields = fields_of(object);
    for (const Field* field : fields) {
      if (item_type_of(*field->type()) == reflection::Obj) write_object(schema_.object_of(*field->type()));
    }
    open_namespace_of(*object.name());
    const std::string name = own_cpp_name(*object.name());
    out_ += text({"\nstruct ", object.is_struct() ? text({"alignas(", object.minalign(), ") "}) : "", name, " {\n"});
    List<std::string> members;
    std::string constants = constants_of(object);
    for (const Field* field : fields) {
      const std::string member = cpp_member(field->name()->str(), name), pointer = text({"&", name, "::", member});
      out_ += text({"  ", field_type(*field, object), " ", member, " = ", initializer(*field, object), ";\n"});
      members.push_back(text({"\n      ::lowering::wire::Member<\"", field->name()->str(), "\", ", pointer, ">"}));
      if (field->key()) constants += text({"  static constexpr auto sorted_by = ", pointer, ";\n"});
    }
    out_ += text(
        {"\n", constants, "  using hana_accessors_impl = ::lowering::wire::Members<", join(members, ","), ">;\n};\n"});
    written_.push_back(&object);
  }

  std::string constants_of(const Object& object) const {
    if (object.is_struct()) return "  static constexpr bool is_struct = true;\n";
    const flatbuffers::String* identifier = schema_->file_ident();
    if (&object != schema_->root_table() || identifier == nullptr || identifier->size() == 0) return "";
    return text({"  static constexpr const char* file_identifier = ", cpp_string(identifier->str()), ";\n"});
  }

  /// Of the type itself, or of the items of a vector or an array.
  std::string item_type(const reflection::Type& type) const {
    const reflection::BaseType base = item_type_of(type);
    if (base == reflection::String) return "::std::string";
    if (base == reflection::Obj) return cpp_name(*schema_.object_of(type).name());
    return type.index() >= 0 ? cpp_name(*schema_.enum_of(type).name()) : cpp_number_type(base);
  }

  std::string field_type(const Field& field, const Object& owner) const {
    const reflection::Type& type = *field.type();
    const std::string item = item_type(type), wire = "::lowering::wire::";
    if (field.deprecated()) return wire + (item_type_of(type) == reflection::Union ? "Unused<2>" : "Unused<1>");
    if (is_blob_field(field, "blob_offset")) return wire + "BlobOffset";
    if (is_blob_field(field, "blob_size")) return wire + "BlobSize";
    if (type.base_type() == reflection::Array) return text({"::std::array<", item, ", ", type.fixed_length(), ">"});
    if (type.base_type() == reflection::Vector) return vector_type(field);
    require(type.element() == reflection::None,
            {"the field ", field.name()->str(), " is a kind of vector that is not supported"});
    const bool is_object = type.base_type() == reflection::Obj;
    if (is_object && !written_.contains(&schema_.object_of(type))) return text({wire, "Boxed<", item, ">"});
    const bool may_be_absent =
        is_object ? !field.required() : flatbuffers::IsScalar(type.base_type()) && field.optional();
    return may_be_absent && !owner.is_struct() ? text({"::std::optional<", item, ">"}) : item;
  }

  static bool is_blob_field(const Field& field, const char* attribute) {
    if (attribute_of(field, attribute) == nullptr) return false;
    require(field.type()->base_type() == reflection::ULong,
            {"the field ", field.name()->str(), " must be a ulong, since it is a ", attribute});
    return true;
  }

  /// Blobs are streamed at multiples of 16.
  std::string vector_type(const Field& field) const {
    const reflection::Type& type = *field.type();
    const std::size_t alignment = forced_alignment(field);
    const bool is_bytes = type.element() == reflection::UByte && type.index() < 0;
    if (is_bytes && alignment <= 16) return "::lowering::wire::BlobData";
    if (alignment == 1) return text({"::lowering::List<", item_type(type), ">"});
    require(flatbuffers::IsScalar(type.element()),
            {"the field ", field.name()->str(), " has a force_align, but holds no numbers"});
    return text({"::lowering::wire::Aligned<", alignment, ", ", item_type(type), ">"});
  }

  std::string initializer(const Field& field, const Object& owner) const {
    const reflection::Type& type = *field.type();
    const reflection::BaseType base = type.base_type();
    const bool is_blob = is_blob_field(field, "blob_offset") || is_blob_field(field, "blob_size");
    if (field.required() && base == reflection::Vector && vector_type(field).ends_with("BlobData"))
      return "{{}, ::lowering::wire::AlignedBytes{}}";
    if (!flatbuffers::IsScalar(base) || field.optional() || field.deprecated() || is_blob) return "{}";
    if (flatbuffers::IsFloat(base)) return cpp_real(field.default_real(), base);
    const std::int64_t number = schema_.default_integer(owner, field);
    if (type.index() < 0) return cpp_integer(number, base);
    for (const reflection::EnumVal* named : *schema_.enum_of(type).values()) {
      if (named->value() == number) return text({item_type(type), "::", cpp_identifier(named->name()->str())});
    }
    return text({item_type(type), "{", cpp_integer(number, base), "}"});
  }

  const SchemaFile& schema_;
  std::string out_, namespace_;
  List<const Object*> begun_, written_;
};

}  // namespace detail

namespace wire {

/// A header, and the files that it was made from.
struct Generated {
  std::string header;
  List<std::string> sources;
};

/// The wire structs for all types of a schema, and of the schemas that it includes. Link libflatbuffers.
inline Generated generate_structs(const std::filesystem::path& schema) {
  const detail::SchemaFile file(schema);
  return {detail::WireGenerator(file).header(), file.files()};
}

}  // namespace wire

}  // namespace lowering
