// A model as a C array, for devices with no file system.
#pragma once

#include "sink.hpp"

namespace lowering {

/// Writes a header for C11 and C++ that defines NAME_data and NAME_size, where NAME is made from the file's own.
class CHeaderSink final : public Sink {
 public:
  explicit CHeaderSink(const std::filesystem::path& path) : name_(identifier_from(path.stem().string())), file_(path) {}

  void open(Int size) override { model_.open(size); }
  void write(Int offset, ByteSpan bytes) override { model_.write(offset, bytes); }

  void close() override {
    const std::string source = as_source(model_.bytes());
    file_.open(std::ssize(source));
    file_.write(0, std::as_bytes(std::span(source)));
    file_.close();
  }

 private:
  static std::string identifier_from(std::string name) {
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    for (char& c : name) c = is_letter(c) || (c >= '0' && c <= '9') ? c : '_';
    return !name.empty() && is_letter(name[0]) ? name : "model_" + name;
  }

  std::string as_source(const Bytes& bytes) const {
    constexpr std::string_view digits = "0123456789abcdef";
    constexpr Int per_line = 16;
    std::string source = "#pragma once\n\n#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\n";
    source += "alignas(16) static const unsigned char " + name_ + "_data[] = {";
    for (Int i = 0; i < bytes.length(); ++i) {
      const auto byte = std::to_integer<std::size_t>(bytes[i]);
      source += i % per_line == 0 ? "\n  0x" : " 0x";
      source += {digits[byte / 16], digits[byte % 16], ','};
    }
    return source + "\n};\nstatic const unsigned long " + name_ + "_size = " + std::to_string(bytes.size()) + ";\n";
  }

  std::string name_;
  MemorySink model_;
  FileSink file_;
};

}  // namespace lowering
