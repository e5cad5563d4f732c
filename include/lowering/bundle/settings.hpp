// The JSON files of a model's folder. Any of them, and any key, may be absent; what is there must be of the right kind.
#pragma once

#include <lowering/pt2/archive/json.hpp>

#include "folder_files.hpp"

namespace lowering::litertlm::detail {

using lowering::detail::Json;

/// Empty unless `json` is an object that has the key.
inline std::optional<Json> member(const std::optional<Json>& json, std::string_view key) {
  return json && json->is_object() ? json->find(key) : std::nullopt;
}

/// A list's items, or a single value as a list of one.
inline List<Json> items(const std::optional<Json>& json) {
  if (!json) return {};
  return json->is_list() ? json->items() : List<Json>{*json};
}

class Settings {
 public:
  explicit Settings(const std::filesystem::path& path) : name_(lowering::detail::printable(path.string())) {
    std::error_code ignored;
    if (!std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) return;
    document_.emplace(MemoryStorage(bytes_of(text_of(path))), name_);
    require(document_->root().is_object(), {name_, " should hold a JSON object"});
  }

  std::optional<Json> operator[](std::string_view key) const {
    return document_ ? document_->root().find(key) : std::nullopt;
  }

  bool is_set(std::string_view key) const { return (*this)[key] && (*this)[key]->is_true(); }

  double number(std::string_view key, double otherwise) const {
    const std::optional<Json> json = (*this)[key];
    if (!json) return otherwise;
    expect(json->is_number() && json->real() >= 0 && json->real() <= largest, *json, "a number that is not negative");
    return json->real();
  }

  Int id(const Json& json) const {
    expect(json.is_integer() && json.integer() >= 0 && json.integer() <= largest, json, "the id of a token");
    return json.integer();
  }

  /// A token is saved as its text, or as an object with that text as its content.
  std::string text(const Json& json) const {
    const Json content = member(json, "content").value_or(json);
    expect(content.is_string(), json, "a string");
    return std::string(content.string());
  }

 private:
  static constexpr int largest = std::numeric_limits<std::int32_t>::max();

  void expect(bool holds, const Json& json, const char* kind) const {
    require(holds, {name_, ": '", lowering::detail::printable(std::string(json.name())), "' should be ", kind});
  }

  std::string name_;
  std::optional<lowering::detail::JsonDocument> document_;
};

}  // namespace lowering::litertlm::detail
