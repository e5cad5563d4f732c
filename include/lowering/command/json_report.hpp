// A report as JSON, for programs. A TOSA file holds no scales, so this is where its user finds them.
#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <lowering/convert/conversion.hpp>
#include <lowering/convert/notes.hpp>

namespace lowering::detail::command {

class JsonReport {
 public:
  static std::string of(const Report& report) {
    JsonReport json;
    json.write(report);
    return std::string(json.buffer_.GetString()) + "\n";
  }

 private:
  /// Names come from the archive, and need not even be UTF-8.
  void string(const std::string& raw) { out_.String(printable(raw).c_str()); }

  void member(const char* key, const std::string& value) {
    out_.Key(key);
    string(value);
  }

  void number(const char* key, std::optional<Int> value) {
    out_.Key(key);
    value ? out_.Int64(*value) : out_.Null();
  }

  template <class Item>
  void member(const char* key, const List<Item>& items) {
    out_.Key(key);
    out_.StartArray();
    for (const Item& item : items) write(item);
    out_.EndArray();
  }

  void write(const std::string& words) { string(words); }

  /// A dynamic size is its expression.
  void write(const Size& size) {
    if (!size.is_fixed()) return string(to_string(size));
    out_.Int64(size.fixed());
  }

  void write(const TensorReport& tensor) {
    const SharedQuantization& q = tensor.type.quantization;
    out_.StartObject();
    member("name", tensor.name);
    member("dtype", to_string(tensor.type.storage()));
    member("shape", tensor.type.shape);
    out_.Key("lies_channels_last");
    out_.Bool(tensor.lies_channels_last);
    out_.Key("scale");
    q ? out_.Double(q->scales[0]) : out_.Null();
    out_.Key("zero_point");
    q ? out_.Int64(q->zero_points[0]) : out_.Null();
    out_.EndObject();
  }

  void write(const EntryReport& entry) {
    out_.StartObject();
    member("name", entry.name);
    member("inputs", entry.inputs);
    member("outputs", entry.outputs);
    member("guards", entry.guards);
    out_.Key("sqnr_db");
    entry.sqnr_db ? out_.Double(*entry.sqnr_db) : out_.Null();
    number("measured_samples", entry.measured_samples);
    out_.EndObject();
  }

  void write(const Report& report) {
    out_.StartObject();
    member("target", report.target);
    number("bytes", report.bytes);
    out_.Key("seconds");
    out_.Double(report.seconds);
    member("notes", report.notes);
    member("brief_notes", in_brief(report.notes));
    member("chosen_options", report.chosen_options);
    out_.Key("operators");
    out_.StartObject();
    for (const auto& [op, count] : report.operators) {
      string(op);
      out_.Int64(count);
    }
    out_.EndObject();
    member("profiles", report.requirements.profiles);
    member("extensions", report.requirements.extensions);
    member("kernels", report.requirements.kernels);
    member("delegates", report.requirements.delegates);
    member("oldest_runtime", report.requirements.oldest_runtime);
    out_.Key("needs_interpreter");
    out_.Bool(report.requirements.needs_interpreter);
    number("arena_bytes", report.requirements.arena_bytes);
    number("tensor_bytes", report.requirements.tensor_bytes);
    number("npu_scratch_bytes", report.requirements.npu_scratch_bytes);
    number("variables", report.requirements.variables);
    member("entries", report.entries);
    out_.EndObject();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> out_{buffer_};
};

}  // namespace lowering::detail::command
