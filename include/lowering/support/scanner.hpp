// Reads words, numbers and strings off a text, skipping spaces and # comments, and says where a mistake is.
#pragma once

#include <algorithm>
#include <charconv>

#include "reflect.hpp"
#include "require.hpp"

namespace lowering::detail {

class Scanner {
 public:
  explicit Scanner(std::string_view whole) : whole_(whole), rest_(whole) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);  // Windows editors begin a file so
  }

  /// The line of what was read last.
  Int line() const { return 1 + std::count(whole_.begin(), whole_.begin() + last_, '\n'); }

  bool at_end() { return upcoming().empty(); }
  bool sees(std::string_view sign) { return upcoming().starts_with(sign); }

  /// Takes a sign or a whole word, if it is next.
  bool takes(std::string_view token) {
    if (is_in_a_name(token[0]) ? next_word() != token : !sees(token)) return false;
    take(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!takes(token)) fail_expecting(text({"'", token, "'"}));
  }

  [[noreturn]] void fail_expecting(const std::string& wanted) {
    constexpr std::size_t shown = 24;
    const std::string_view found = upcoming().substr(0, std::min(shown, upcoming().find_first_of("\r\n")));
    take(0);
    fail({"expected ", wanted, ", but ", found.empty() ? "the text ends" : text({"found '", found, "'"})});
  }

  /// Letters, digits and underscores, and `others`.
  std::string_view next_word(std::string_view others = {}) {
    const auto ends_it = [&](char letter) {
      return !is_in_a_name(letter) && others.find(letter) == std::string_view::npos;
    };
    const std::string_view rest = upcoming();
    return {rest.begin(), std::find_if(rest.begin(), rest.end(), ends_it)};
  }

  std::string_view word(const std::string& what, std::string_view others = {}) {
    if (next_word(others).empty()) fail_expecting(what);
    return take(next_word(others).size());
  }

  /// How many characters the next number of this type has; 0 if none is next.
  template <class Number>
  std::size_t length_of() {
    Number ignored{};
    return read_number(ignored);
  }

  template <class Number>
  Number number() {
    Number value{};
    const std::size_t length = read_number(value);
    if (length == 0) fail_expecting(std::is_integral_v<Number> ? "a whole number in range" : "a number in range");
    take(length);
    return value;
  }

  /// Reads a string in double quotes, with the escapes \", \\ and \xHH.
  std::string string() {
    expect("\"");
    std::string raw;
    while (!rest_.starts_with('"')) {
      require(!rest_.empty() && rest_[0] != '\n', {"a string is not closed"});
      raw += rest_[0] == '\\' ? escaped() : take(1)[0];
    }
    take(1);
    return raw;
  }

  /// What stands between two of a quote, with any backslashes as they are.
  std::string_view between(std::string_view quote) {
    expect(quote);
    std::size_t length = 0;
    while (length < rest_.size() && !rest_.substr(length).starts_with(quote)) length += rest_[length] == '\\' ? 2U : 1U;
    require(length < rest_.size(), {"a string is not closed"});
    return take(length + quote.size()).substr(0, length);
  }

 private:
  std::string_view upcoming() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with('#')) return rest_;
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    }
  }

  std::string_view take(std::size_t count) {
    last_ = whole_.size() - rest_.size();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class Number>
  std::size_t read_number(Number& value) {
    std::string_view token = next_word(".+-");
    token = token.substr(0, token.find(".."));
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
    const auto length = static_cast<std::size_t>(end - token.data());
    const bool is_cut_short = length < token.size() && token[length] != '+' && token[length] != '-';
    return error != std::errc{} || is_cut_short ? 0 : length;
  }

  char escaped() {
    if (rest_.starts_with("\\\\") || rest_.starts_with("\\\"")) return take(2)[1];
    unsigned char byte = 0;
    const bool is_hex = rest_.size() >= 4 && rest_[1] == 'x' &&
                        std::from_chars(rest_.data() + 2, rest_.data() + 4, byte, 16).ptr == rest_.data() + 4;
    require(is_hex, {"a backslash in a string goes before a quote, a backslash, or x and two hex digits"});
    take(4);
    return static_cast<char>(byte);
  }

  std::string_view whole_, rest_;
  std::size_t last_ = 0;
};

}  // namespace lowering::detail
