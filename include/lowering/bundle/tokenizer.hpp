// Reads a tokenizer, its special tokens and its chat template from a folder as transformers saves it.
#pragma once

#include <charconv>

#include "chat_template.hpp"
#include "metadata.hpp"
#include "settings.hpp"
#include "zipped.hpp"

namespace lowering::litertlm {

/// A tokenizer as a bundle holds it, with what its folder says about chats.
struct Tokenizer {
  Section section;
  Metadata metadata;
  List<std::string> notes = {};
};

namespace detail {

inline constexpr std::array tokenizer_names{"tokenizer.json", "tokenizer.model"};
inline constexpr const char *config_name = "tokenizer_config.json", *generation_name = "generation_config.json",
                            *model_name = "config.json", *template_name = "chat_template.jinja";

inline Section sentence_piece_section(const std::filesystem::path& file) {
  constexpr char key_of_pieces = 0x0A;  // the first field of its protocol buffer
  const std::string model = content_of(file);
  require(model.starts_with(key_of_pieces),
          {file.string(), " is no SentencePiece model; give the model's tokenizer.json instead"});
  return {SectionType::SentencePiece, bytes_of(model)};
}

class TokenizerFolder {
 public:
  explicit TokenizerFolder(const std::filesystem::path& file)
      : file_(file),
        folder_(file.parent_path()),
        is_json_(file.extension() == ".json"),
        tokenizer_(is_json_ ? file : std::filesystem::path()),
        config_(folder_ / config_name),
        generation_(folder_ / generation_name),
        model_(folder_ / model_name) {
    require(
        is_json_ ? tokenizer_["model"].has_value() : file.extension() == ".model",
        {file.string(), " is no tokenizer; give a tokenizer.json, a SentencePiece .model, or the folder of either"});
  }

  Tokenizer read() const {
    Tokenizer tokenizer{is_json_ ? Section{SectionType::ZippedTokenizerJson, zipped(bytes_of(text_of(file_)))}
                                 : sentence_piece_section(file_),
                        {}};
    const std::string chat = chat_template();
    tokenizer.metadata = {start_token(chat), stop_tokens(), adapted(chat), sampling()};
    if (chat.empty())
      tokenizer.notes.emplace_back("the tokenizer has no chat template, so the model only continues text");
    if (generation_.number("repetition_penalty", 1) != 1)
      tokenizer.notes.emplace_back("the model asks for a repetition penalty, for which a bundle has no place");
    return tokenizer;
  }

 private:
  std::optional<Int> id_of(const std::string& token) const {
    for (const Json& added : items(tokenizer_["added_tokens"])) {
      const std::optional<Json> id = member(added, "id");
      if (id && tokenizer_.text(added) == token) return tokenizer_.id(*id);
    }
    if (const auto id = member(member(tokenizer_["model"], "vocab"), token)) return tokenizer_.id(*id);
    const std::optional<Json> by_id = config_["added_tokens_decoder"];
    for (const Json& added : by_id && by_id->is_object() ? by_id->members() : List<Json>{}) {
      std::int32_t id = 0;
      const std::string_view key = added.name();
      if (std::from_chars(key.data(), key.data() + key.size(), id).ec == std::errc{} && config_.text(added) == token)
        return id;
    }
    return std::nullopt;
  }

  /// The ids of a special token, from the tokenizer's settings and then from those of generation or of the model.
  /// `role` is "bos_token" or "eos_token".
  Ints ids_for(const std::string& role) const {
    Ints ids;
    if (const std::optional<Json> token = config_[role]) {
      if (const std::optional<Int> id = id_of(config_.text(*token))) ids.push_back(*id);
    }
    const Settings& settings = generation_[role + "_id"] ? generation_ : model_;
    for (const Json& id : items(settings[role + "_id"])) {
      if (!ids.contains(settings.id(id))) ids.push_back(settings.id(id));
    }
    return ids;
  }

  Ints stop_tokens() const {
    Ints ids = ids_for("eos_token");
    require(!ids.empty(), {"nothing beside ", file_.string(), " says which token ends an answer; ",
                           "add a generation_config.json with an eos_token_id"});
    return ids;
  }

  /// The token that a post-processor of tokenizer.json puts first, if one does.
  std::optional<Int> first_added(const std::optional<Json>& processor) const {
    for (const Json& inner : items(member(processor, "processors"))) {
      if (const std::optional<Int> id = first_added(inner)) return id;
    }
    const List<Json> pieces = items(member(processor, "single"));
    const std::optional<Json> token = pieces.empty() ? std::nullopt : member(member(pieces[0], "SpecialToken"), "id");
    return token ? id_of(tokenizer_.text(*token)) : std::nullopt;
  }

  bool template_writes_start_token(const std::string& chat) const {
    if (!is_json_ || !config_["bos_token"]) return false;  // SentencePiece would take it for plain text
    return may_repeat_start_token(chat) || chat.find(config_.text(*config_["bos_token"])) != std::string::npos;
  }

  std::optional<Int> start_token(const std::string& chat) const {
    if (template_writes_start_token(chat)) return std::nullopt;
    if (const std::optional<Int> id = first_added(tokenizer_["post_processor"])) return id;
    if (!config_.is_set("add_bos_token") && chat.find("bos_token") == std::string::npos) return std::nullopt;
    const Ints ids = ids_for("bos_token");
    require(!ids.empty() || !config_["bos_token"],
            {"nothing beside ", file_.string(), " gives the id of the bos_token in ", config_name,
             "; add a generation_config.json with a bos_token_id"});
    return ids.empty() ? std::nullopt : std::optional(ids[0]);
  }

  std::string chat_template() const {
    std::error_code ignored;
    const std::filesystem::path own_file = folder_ / template_name;
    if (std::filesystem::exists(std::filesystem::symlink_status(own_file, ignored))) return text_of(own_file);
    for (const Json& each : items(config_["chat_template"])) {
      const std::optional<Json> name = member(each, "name");
      if (!name || config_.text(*name) == "default") return config_.text(member(each, "template").value_or(each));
    }
    return {};
  }

  std::string adapted(const std::string& chat) const {
    List<NamedToken> tokens;
    for (const std::string name : {"bos_token", "eos_token", "pad_token", "unk_token", "sep_token"}) {
      if (config_[name] && (name != "bos_token" || template_writes_start_token(chat)))
        tokens.push_back({name, config_.text(*config_[name])});
    }
    return chat.empty() ? chat : for_runtime(chat, tokens);
  }

  Sampling sampling() const {
    if (!generation_.is_set("do_sample")) return {};
    constexpr double usual_top_k = 50;  // in transformers
    const auto top_k = static_cast<Int>(generation_.number("top_k", usual_top_k));
    return {top_k > 0 ? top_k : static_cast<Int>(model_.number("vocab_size", usual_top_k)),
            generation_.number("top_p", 1), generation_.number("temperature", 1)};
  }

  std::filesystem::path file_, folder_;
  bool is_json_;
  Settings tokenizer_, config_, generation_, model_;
};

}  // namespace detail

/// `path` is a tokenizer.json, a SentencePiece .model, or a folder with one. The rest is read from beside it.
inline Tokenizer read_tokenizer(const std::filesystem::path& path) {
  std::error_code ignored;
  require(std::filesystem::exists(path, ignored), {"the tokenizer ", path.string(), " does not exist"});
  if (!std::filesystem::is_directory(path, ignored)) return detail::TokenizerFolder(path).read();
  for (const char* name : detail::tokenizer_names) {
    if (std::filesystem::exists(path / name, ignored)) return detail::TokenizerFolder(path / name).read();
  }
  fail({"the folder ", path.string(), " has neither a tokenizer.json nor a tokenizer.model"});
}

/// The files that read_tokenizer() may read for `path`, whether or not each exists. None for a folder without a
/// tokenizer.
inline List<std::filesystem::path> tokenizer_files(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const std::filesystem::path folder = is_folder ? path : path.parent_path();
  List<std::filesystem::path> files;
  if (!is_folder) files.push_back(path);
  for (const char* name : detail::tokenizer_names) {
    if (std::filesystem::exists(folder / name, ignored)) files.push_back(folder / name);
  }
  if (files.empty()) return files;
  for (const char* name : {detail::config_name, detail::generation_name, detail::model_name, detail::template_name})
    files.push_back(folder / name);
  return files;
}

}  // namespace lowering::litertlm
