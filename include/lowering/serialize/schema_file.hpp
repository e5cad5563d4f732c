// A .fbs file, as the reflection of FlatBuffers describes it. Link libflatbuffers.
#pragma once

#include <flatbuffers/idl.h>
#include <flatbuffers/reflection.h>
#include <flatbuffers/util.h>

#include <filesystem>
#include <lowering/support/require.hpp>

namespace lowering::detail {

class SchemaFile {
 public:
  /// What the file includes is looked for beside it.
  explicit SchemaFile(const std::filesystem::path& path) : path_(path.string()) {
    std::string source;
    require(flatbuffers::LoadFile(path_.c_str(), true, &source), {"cannot read ", path_});
    parser_.opts.binary_schema_builtins = true;
    parser_.opts.lang_to_generate = flatbuffers::IDLOptions::kCpp;  // or it refuses arrays and vectors of unions
    const bool is_valid = parser_.Parse(source.c_str(), nullptr, path_.c_str());
    require(is_valid, {parser_.error_});
    parser_.Serialize();
  }

  const reflection::Schema& operator*() const { return *reflection::GetSchema(parser_.builder_.GetBufferPointer()); }
  const reflection::Schema* operator->() const { return &**this; }

  /// The table or struct that a type is, or is a vector or an array of.
  const reflection::Object& object_of(const reflection::Type& type) const {
    return *(*this)->objects()->Get(static_cast<flatbuffers::uoffset_t>(type.index()));
  }

  /// The same for an enum or a union.
  const reflection::Enum& enum_of(const reflection::Type& type) const {
    return *(*this)->enums()->Get(static_cast<flatbuffers::uoffset_t>(type.index()));
  }

  /// The bits of a field's default. The reflection has 0 for a ulong that no int64 holds.
  std::int64_t default_integer(const reflection::Object& owner, const reflection::Field& field) const {
    if (field.type()->base_type() != reflection::ULong) return field.default_integer();
    const flatbuffers::FieldDef* parsed =
        parser_.structs_.Lookup(owner.name()->str())->fields.Lookup(field.name()->str());
    return static_cast<std::int64_t>(flatbuffers::StringToUInt(parsed->value.constant.c_str()));
  }

  /// Itself, and all that it includes.
  List<std::string> files() const {
    const auto all = parser_.GetIncludedFilesRecursive(path_);
    return {all.begin(), all.end()};
  }

 private:
  std::string path_;
  flatbuffers::Parser parser_;
};

/// That of its elements, for a vector or an array.
inline reflection::BaseType item_type_of(const reflection::Type& type) {
  return type.element() != reflection::None ? type.element() : type.base_type();
}

/// Null if it has none.
inline const flatbuffers::String* attribute_of(const reflection::Field& field, const char* name) {
  const reflection::KeyValue* found = field.attributes() != nullptr ? field.attributes()->LookupByKey(name) : nullptr;
  return found != nullptr ? found->value() : nullptr;
}

inline std::size_t forced_alignment(const reflection::Field& field) {
  const flatbuffers::String* forced = attribute_of(field, "force_align");
  return forced != nullptr ? std::stoul(forced->str()) : 1;
}

/// A name without its namespaces.
inline std::string last_part(const flatbuffers::String& qualified) {
  const std::string name = qualified.str();
  return name.substr(name.rfind('.') + 1);
}

}  // namespace lowering::detail
