// Parsed JSON, more compact than a document tree: 8 bytes for each value, in the order of the text.
#pragma once

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <lowering/weights/block_reader.hpp>
#include <string>
#include <string_view>

namespace lowering::detail {

enum class JsonKind : std::uint8_t { Null, Bool, SmallInteger, Integer, Real, String, List, Object };

/// One value. The tokens of what a list or an object holds follow its own.
class JsonToken {
 public:
  static constexpr std::uint32_t kinds = 8;

  JsonToken(JsonKind kind, std::uint32_t name, std::uint32_t payload)
      : name_and_kind_(name * kinds + static_cast<std::uint32_t>(kind)), payload_(payload) {}

  JsonKind kind() const { return static_cast<JsonKind>(name_and_kind_ % kinds); }

  /// The place of its key among the texts. An item of a list has the list's.
  std::uint32_t name() const { return name_and_kind_ / kinds; }

  /// A bool, a small integer, the place of a text or a long number, or how many tokens it holds.
  std::uint32_t payload() const { return payload_; }

  /// The token that follows this value and all that it holds.
  const JsonToken* next() const { return this + 1 + (kind() >= JsonKind::List ? payload_ : 0); }

 private:
  std::uint32_t name_and_kind_, payload_;
};

/// A stored text, which is a word with its length and then its bytes.
inline std::string_view text_at(const std::uint32_t* texts, std::uint32_t place) {
  return {reinterpret_cast<const char*>(texts + place + 1), texts[place]};
}

struct JsonTape {
  List<JsonToken> tokens;
  List<std::uint32_t> texts;
};

/// Takes the parser's events. It stops the parser before that can overflow the stack, since the one without recursion
/// is a fifth slower.
class TapeRecorder {
 public:
  TapeRecorder(JsonTape& tape, std::string_view name) : tape_(&tape), name_(add_text(name)) {}

  bool is_too_deep() const { return open_.length() > limits::json_nesting; }

  // NOLINTBEGIN(readability-identifier-naming): the parser calls these
  bool Null() { return add(JsonKind::Null, 0); }
  bool Bool(bool truth) { return add(JsonKind::Bool, truth ? 1 : 0); }
  bool Uint(unsigned number) { return add(JsonKind::SmallInteger, number); }
  bool Int(int number) { return Int64(number); }
  bool Int64(std::int64_t number) { return add_bytes(JsonKind::Integer, number); }
  bool Uint64(std::uint64_t number) {
    return number <= INT64_MAX ? Int64(static_cast<std::int64_t>(number)) : Double(static_cast<double>(number));
  }
  bool Double(double number) { return add_bytes(JsonKind::Real, number); }
  static bool RawNumber(const char* /*digits*/, unsigned /*length*/, bool /*copy*/) { return false; }
  bool String(const char* words, unsigned length, bool /*copy*/) {
    return add(JsonKind::String, shared_text({words, length}, recent_strings_));
  }
  bool Key(const char* words, unsigned length, bool /*copy*/) {
    name_ = shared_text({words, length}, recent_keys_);
    return true;
  }
  bool StartObject() { return open(JsonKind::Object); }
  bool StartArray() { return open(JsonKind::List); }
  bool EndObject(unsigned /*count*/) { return close(); }
  bool EndArray(unsigned /*count*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  using Recent = std::array<std::uint32_t, 509>;  // places of texts

  bool add(JsonKind kind, std::uint32_t payload) {
    tape_->tokens.push_back({kind, name_, payload});
    return true;
  }

  template <class Number>
  bool add_bytes(JsonKind kind, Number number) {
    return add(kind, add_text({reinterpret_cast<const char*>(&number), sizeof number}));
  }

  bool open(JsonKind kind) {
    open_.push_back(tape_->tokens.length());
    return add(kind, 0) && !is_too_deep();
  }

  bool close() {
    JsonToken& opening = tape_->tokens[open_.back()];
    name_ = opening.name();
    opening = {opening.kind(), name_, static_cast<std::uint32_t>(tape_->tokens.length() - open_.back() - 1)};
    open_.pop_back();
    return true;
  }

  std::uint32_t add_text(std::string_view words) {
    List<std::uint32_t>& texts = tape_->texts;
    const auto place = static_cast<std::uint32_t>(texts.length());
    if (place > UINT32_MAX / JsonToken::kinds) throw std::bad_alloc();
    texts.extend_to(place + 1 + (std::ssize(words) + 3) / 4);
    texts[place] = static_cast<std::uint32_t>(words.size());
    std::copy(words.begin(), words.end(), reinterpret_cast<char*>(texts.data() + place + 1));
    return place;
  }

  /// A few keys and names make up most of a program. One that is not recognised is merely stored again.
  std::uint32_t shared_text(std::string_view words, Recent& recent) {
    if (words.empty()) return add_text(words);
    const auto letter = [&](std::size_t i) -> std::size_t { return static_cast<unsigned char>(words[i]); };
    const std::size_t hash = (words.size() * 61 + letter(words.size() / 2)) * 61 + letter(words.size() - 1);
    std::uint32_t& place = recent[hash % recent.size()];
    if (text_at(tape_->texts.data(), place) != words) place = add_text(words);
    return place;
  }

  JsonTape* tape_;
  std::uint32_t name_;  // of the next value
  Ints open_;
  Recent recent_keys_{}, recent_strings_{};
};

/// The outermost value gets the `name`.
inline JsonTape read_tape(const Storage& source, std::string_view name) {
  constexpr Int padding = 32;  // with RAPIDJSON_SSE2, the parser reads whole vectors
  constexpr unsigned flags =
      rapidjson::kParseInsituFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseFullPrecisionFlag;
  JsonTape tape;
  tape.tokens.reserve(source.size() / 10);  // enough for PyTorch's, which spares copying them
  tape.texts.reserve(source.size() / 5);

  Scratch scratch;
  std::byte* const bytes = scratch.reserve(source.size() + padding);
  source.read(0, source.size(), bytes);
  std::fill_n(bytes + source.size(), padding, std::byte{0});
  rapidjson::InsituStringStream stream(reinterpret_cast<char*>(bytes));
  TapeRecorder recorder(tape, name);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, recorder);
  require(!recorder.is_too_deep(), {name, " is nested past the limit of ", limits::json_nesting});
  require(!result.IsError(),
          {name, " is not valid JSON at byte ", result.Offset(), ": ", rapidjson::GetParseError_En(result.Code())});
  return tape;
}

}  // namespace lowering::detail
