// Adapts a chat template of transformers, so that LiteRT-LM renders the same text from it.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <lowering/support/list.hpp>
#include <string>

namespace lowering::litertlm::detail {

/// A special token that transformers hands a template by name. LiteRT-LM hands it none.
struct NamedToken {
  std::string name, text;
};

/// The text as a Jinja string. JSON's quoting serves, since Jinja reads the same escapes.
inline std::string quoted(const std::string& words) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(words.data(), static_cast<rapidjson::SizeType>(words.size()));
  return {buffer.GetString(), buffer.GetSize()};
}

/// The runtime gives a message's content as a list of parts, and templates for text expect a string.
inline constexpr const char* contents_as_text = R"({% set plain = namespace(messages=[]) %}
{% for message in messages %}
{% set is_parts = message.content is sequence and message.content is not string %}
{% set is_text = is_parts and not message.content | selectattr('text', 'undefined') | list %}
{% set one = dict(message, content=message.content | map(attribute='text') | join) if is_text else message %}
{% set plain.messages = plain.messages + [one] %}
{% endfor %}
{% set messages = plain.messages %}
)";

/// The runtime takes the history to end with the stop token that it generated, and feeds what a new message adds. So a
/// line end behind that token has to count as part of the new message.
inline constexpr const char* without_space_after_answer = R"({% endset %}
{% set is_answered = not add_generation_prompt and messages and messages[-1].role == 'assistant' %}
{{ (('.' ~ whole_chat) | trim)[1:] if is_answered else whole_chat }})";

/// Python's Jinja has one kind of line end, and drops the last. The runtime's keeps what it is given.
inline std::string with_plain_line_ends(std::string chat) {
  for (std::size_t at = 0; (at = chat.find('\r', at)) != std::string::npos;)
    chat.replace(at, chat.compare(at, 2, "\r\n") == 0 ? 2 : 1, "\n");
  if (chat.ends_with('\n')) chat.pop_back();
  return chat;
}

inline std::string for_runtime(const std::string& chat, const List<NamedToken>& tokens) {
  std::string adapted = contents_as_text;
  for (const auto& [name, text] : tokens) {
    if (chat.find(name) != std::string::npos) adapted += "{% set " + name + " = " + quoted(text) + " %}\n";
  }
  return adapted + "{% set whole_chat %}\n" + with_plain_line_ends(chat) + "{{ '' }}" + without_space_after_answer;
}

/// Whether the start token may stand anywhere but once at the start, where the runtime can put it.
inline bool may_repeat_start_token(const std::string& chat) {
  const std::size_t last = chat.rfind("bos_token");
  return last != std::string::npos && last > chat.find("for ");
}

}  // namespace lowering::litertlm::detail
