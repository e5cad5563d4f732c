// What LiteRT-LM has to know of a model beside its graph, and the protocol buffer that says it.
#pragma once

#include <optional>

#include "container.hpp"

namespace lowering::litertlm {

/// How the next token is chosen. The default always takes the most likely one.
struct Sampling {
  Int top_k = 1;
  double top_p = 1, temperature = 1;
};

/// What LiteRT-LM reads about a model before it runs it.
struct Metadata {
  std::optional<Int> start_token = {};  ///< the runtime puts it before the first prompt
  Ints stop_tokens = {};
  std::string chat_template = {};  ///< in Jinja
  Sampling sampling = {};
  Int max_tokens = 0;  ///< of prompts and answers together
};

namespace detail {

/// Writes a protocol buffer. We need only three kinds of field, so hosts are spared a dependency on protobuf.
class Message {
 public:
  Message& integer(int field, Int number) {
    add_key(field, varint);
    add_varint(static_cast<std::uint64_t>(number));
    return *this;
  }

  Message& real(int field, double number) {
    add_key(field, four_bytes);
    const auto narrow = static_cast<float>(number);
    bytes_.append(std::as_bytes(std::span(&narrow, 1)).data(), sizeof narrow);
    return *this;
  }

  Message& text(int field, const std::string& words) { return add_sized(field, std::as_bytes(std::span(words))); }
  Message& message(int field, const Message& inner) { return add_sized(field, inner.bytes_); }

  const Bytes& bytes() const { return bytes_; }

 private:
  static constexpr int varint = 0, sized = 2, four_bytes = 5;

  void add_varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_.push_back(static_cast<std::byte>(number | 0x80U));
    bytes_.push_back(static_cast<std::byte>(number));
  }

  void add_key(int field, int kind) { add_varint(static_cast<std::uint64_t>(field) * 8 + static_cast<unsigned>(kind)); }

  Message& add_sized(int field, ByteSpan bytes) {
    add_key(field, sized);
    add_varint(bytes.size());
    bytes_.append(bytes.data(), std::ssize(bytes));
    return *this;
  }

  Bytes bytes_;
};

/// A TokenUnion, whose first choice is a list of ids.
inline Message token(Int id) { return Message().message(1, Message().integer(1, id)); }

inline Message sampler(const Sampling& sampling) {
  constexpr int type = 1, k = 2, p = 3, temperature = 4, top_p_after_top_k = 2;
  Message message;
  message.integer(type, top_p_after_top_k).integer(k, sampling.top_k);
  return message.real(p, sampling.top_p).real(temperature, sampling.temperature);
}

}  // namespace detail

/// As the protocol buffer that LiteRT-LM reads.
inline Section to_section(const Metadata& metadata) {
  constexpr int start_token = 1, stop_tokens = 2, sampler_params = 4, max_num_tokens = 5, llm_model_type = 6,
                jinja_prompt_template = 7, generic_model = 1;
  detail::Message message;
  if (metadata.start_token) message.message(start_token, detail::token(*metadata.start_token));
  for (const Int id : metadata.stop_tokens) message.message(stop_tokens, detail::token(id));
  message.message(sampler_params, detail::sampler(metadata.sampling));
  message.integer(max_num_tokens, metadata.max_tokens);
  message.message(llm_model_type, detail::Message().message(generic_model, {}));
  if (!metadata.chat_template.empty()) message.text(jinja_prompt_template, metadata.chat_template);
  return {SectionType::Metadata, message.bytes()};
}

/// A tensor that the runtime carries from one call to the next.
struct StateBuffer {
  std::string name;
  std::optional<Int> position_axis;  ///< of a cache
  Int length = 0;                    ///< of that axis
};

/// The runtime finds caches by their names. It needs this list as soon as there is other state too.
inline Section to_section(const List<StateBuffer>& buffers) {
  constexpr int state_buffers = 2, last_name = 4, type = 6, sequence_axis = 7, maximum_sequence_length = 9;
  constexpr int keys = 1, values = 2, recurrent = 5;
  detail::Message all;
  for (const auto& [name, axis, length] : buffers) {
    detail::Message buffer;
    for (int field = 1; field <= last_name; ++field) buffer.text(field, name);  // in and out, for prefill and decode
    const int kind_of_cache = name.starts_with("kv_cache_k_") ? keys : values;
    buffer.integer(type, axis ? kind_of_cache : recurrent).integer(sequence_axis, axis.value_or(0));
    if (axis) buffer.integer(maximum_sequence_length, length);
    all.message(state_buffers, buffer);
  }
  return {SectionType::States, detail::Message().message(1, all).bytes()};
}

}  // namespace lowering::litertlm
