// JSON whose every access is checked, since nothing in a file is trusted.
#pragma once

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <optional>
#include <string>
#include <string_view>

#include "../../weights/block_reader.hpp"

namespace lowering::detail {

class Json;

template <>
inline constexpr Int kept_inline<Json> = 6;

class Json {
 public:
  Json(const rapidjson::Value& value, std::string_view name) : value_(&value), name_(name) {}

  /// The key that it was found under.
  std::string_view name() const { return name_; }

  /// Empty if the member is absent or null.
  std::optional<Json> find(std::string_view key) const {
    expect(value_->IsObject(), "an object");
    for (const auto& member : value_->GetObject()) {
      if (view(member.name) == key && !member.value.IsNull()) return Json(member.value, view(member.name));
    }
    return std::nullopt;
  }

  Json operator[](std::string_view key) const {
    const std::optional<Json> found = find(key);
    require(found.has_value(), {"the archive is malformed: '", name_, "' has no '", key, "'"});
    return *found;
  }

  List<Json> members() const;

  /// The schema writes a union as an object with one member, whose name is the kind.
  Json choice() const {
    expect(value_->IsObject() && value_->MemberCount() == 1, "an object with one member");
    return {value_->MemberBegin()->value, view(value_->MemberBegin()->name)};
  }

  bool is_object() const { return value_->IsObject(); }
  bool is_string() const { return value_->IsString(); }
  bool is_number() const { return value_->IsNumber(); }
  bool is_true() const { return value_->IsTrue(); }

  bool is_list() const { return value_->IsArray(); }
  List<Json> items() const;

  std::string_view string() const {
    expect(value_->IsString(), "a string");
    return view(*value_);
  }

  bool boolean() const {
    expect(value_->IsBool(), "true or false");
    return value_->GetBool();
  }

  bool is_integer() const { return value_->IsInt64(); }
  Int integer() const {
    if (value_->IsBool()) return value_->GetBool() ? 1 : 0;
    expect(is_integer(), "an integer");
    return value_->GetInt64();
  }

  double real() const {
    if (value_->IsNumber()) return value_->GetDouble();
    if (string() == "NaN") return std::numeric_limits<double>::quiet_NaN();
    expect(string() == "Infinity" || string() == "-Infinity", "a number");
    return string() == "Infinity" ? infinity : -infinity;
  }

 private:
  static std::string_view view(const rapidjson::Value& text) { return {text.GetString(), text.GetStringLength()}; }

  void expect(bool holds, const char* kind) const {
    if (!holds) fail({"the archive is malformed: '", name_, "' should be ", kind});
  }

  const rapidjson::Value* value_;
  std::string_view name_;
};

inline List<Json> Json::members() const {
  expect(value_->IsObject(), "an object");
  List<Json> all;
  for (const auto& member : value_->GetObject()) all.emplace_back(member.value, view(member.name));
  return all;
}

inline List<Json> Json::items() const {
  expect(is_list(), "a list");
  List<Json> all;
  for (const auto& item : value_->GetArray()) all.emplace_back(item, name_);
  return all;
}

/// Stops the parser before it can overflow the stack. The parser without recursion is a fifth slower.
class ShallowDocument : public rapidjson::Document {
 public:
  /// `text` is changed, and must outlive this.
  rapidjson::ParseResult parse(char* text) {
    constexpr unsigned flags =
        rapidjson::kParseInsituFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseFullPrecisionFlag;
    rapidjson::InsituStringStream stream(text);
    rapidjson::ParseResult result;
    auto read = [&](rapidjson::Document& /*this*/) {
      result = rapidjson::Reader().Parse<flags>(stream, *this);
      return !result.IsError();
    };
    Populate(read);
    return result;
  }

  bool is_too_deep() const { return depth_ > limits::json_nesting; }

  // NOLINTBEGIN(readability-identifier-naming): the parser calls these
  bool StartObject() { return descend() && GenericDocument::StartObject(); }
  bool StartArray() { return descend() && GenericDocument::StartArray(); }
  bool EndObject(rapidjson::SizeType count) { return ascend() && GenericDocument::EndObject(count); }
  bool EndArray(rapidjson::SizeType count) { return ascend() && GenericDocument::EndArray(count); }
  // NOLINTEND(readability-identifier-naming)

 private:
  bool descend() { return ++depth_ <= limits::json_nesting; }
  bool ascend() { return --depth_ >= 0; }

  lowering::Int depth_ = 0;  // the base has a function called Int
};

class JsonDocument {
 public:
  JsonDocument(const Storage& source, std::string name) : name_(std::move(name)) {
    constexpr Int padding = 32;  // with RAPIDJSON_SSE2, the parser reads whole vectors
    std::byte* text = text_.reserve(source.size() + padding);
    source.read(0, source.size(), text);
    std::fill_n(text + source.size(), padding, std::byte{0});
    const rapidjson::ParseResult result = document_.parse(reinterpret_cast<char*>(text));
    require(!document_.is_too_deep(), {name_, " is nested past the limit of ", limits::json_nesting});
    require(!result.IsError(),
            {name_, " is not valid JSON at byte ", result.Offset(), ": ", rapidjson::GetParseError_En(result.Code())});
  }

  Json root() const { return {document_, name_}; }

 private:
  std::string name_;
  Scratch text_;
  ShallowDocument document_;
};

}  // namespace lowering::detail
