// JSON whose every access is checked, since nothing in a file is trusted.
#pragma once

#include <optional>

#include "json_tape.hpp"

namespace lowering::detail {

class Json;

template <>
inline constexpr Int kept_inline<Json> = 6;

class Json {
 public:
  Json(const JsonToken* token, const std::uint32_t* texts) : token_(token), texts_(texts) {}

  /// The key that it was found under.
  std::string_view name() const { return text_at(texts_, token_->name()); }

  /// A member of an object. Empty if it is absent or null.
  std::optional<Json> find(std::string_view key) const {
    expect(is_object(), "an object");
    for (const JsonToken *member = token_ + 1, *end = token_->next(); member != end; member = member->next()) {
      if (text_at(texts_, member->name()) == key && member->kind() != JsonKind::Null) return Json(member, texts_);
    }
    return std::nullopt;
  }

  Json operator[](std::string_view key) const {
    const std::optional<Json> found = find(key);
    if (!found) fail({"the archive is malformed: '", name(), "' has no '", key, "'"});
    return *found;
  }

  List<Json> members() const;

  /// The schema writes a union as an object with one member, whose name is the kind.
  Json choice() const {
    expect(is_object() && token_->payload() > 0 && token_[1].next() == token_->next(), "an object with one member");
    return {token_ + 1, texts_};
  }

  bool is_object() const { return is(JsonKind::Object); }
  bool is_string() const { return is(JsonKind::String); }
  bool is_number() const { return is_integer() || is(JsonKind::Real); }
  bool is_true() const { return is(JsonKind::Bool) && boolean(); }

  bool is_list() const { return is(JsonKind::List); }
  List<Json> items() const;

  std::string_view string() const {
    expect(is_string(), "a string");
    return text_at(texts_, token_->payload());
  }

  bool boolean() const {
    expect(is(JsonKind::Bool), "true or false");
    return token_->payload() != 0;
  }

  bool is_integer() const { return is(JsonKind::SmallInteger) || is(JsonKind::Integer); }
  Int integer() const {
    if (is(JsonKind::SmallInteger) || is(JsonKind::Bool)) return token_->payload();
    expect(is_integer(), "an integer");
    return load<Int>(long_number());
  }

  double real() const {
    if (is_number()) return is_integer() ? static_cast<double>(integer()) : load<double>(long_number());
    if (string() == "NaN") return std::numeric_limits<double>::quiet_NaN();
    expect(string() == "Infinity" || string() == "-Infinity", "a number");
    return string() == "Infinity" ? infinity : -infinity;
  }

 private:
  bool is(JsonKind kind) const { return token_->kind() == kind; }

  const std::byte* long_number() const {
    return reinterpret_cast<const std::byte*>(text_at(texts_, token_->payload()).data());
  }

  List<Json> children() const;

  void expect(bool holds, const char* kind) const {
    if (!holds) fail_as_not(kind);
  }

  [[noreturn, gnu::cold]] void fail_as_not(const char* kind) const {
    fail({"the archive is malformed: '", name(), "' should be ", kind});
  }

  const JsonToken* token_;
  const std::uint32_t* texts_;
};

inline List<Json> Json::children() const {
  List<Json> all;
  for (const JsonToken *child = token_ + 1, *end = token_->next(); child != end; child = child->next())
    all.push_back({child, texts_});
  return all;
}

inline List<Json> Json::members() const {
  expect(is_object(), "an object");
  return children();
}

inline List<Json> Json::items() const {
  expect(is_list(), "a list");
  return children();
}

class JsonDocument {
 public:
  JsonDocument(const Storage& source, std::string_view name) : tape_(read_tape(source, name)) {}

  Json root() const { return {tape_.tokens.data(), tape_.texts.data()}; }

 private:
  JsonTape tape_;
};

}  // namespace lowering::detail
