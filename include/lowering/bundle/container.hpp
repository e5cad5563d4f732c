// The .litertlm container: a header that lists sections, and the sections, each on a page of its own.
#pragma once

#include <lowering/serialize/serialize.hpp>

namespace lowering::litertlm {

/// What a section holds, by the container's own numbers.
enum class SectionType : std::uint8_t {
  None = 0,
  Model = 3,
  SentencePiece = 4,
  Metadata = 5,
  ZippedTokenizerJson = 6,
  States = 9
};

/// One part of a bundle.
struct Section {
  SectionType type;
  Bytes bytes;
};

namespace detail {

struct StringValue {
  static constexpr int tag = 9;
  std::string value;
};

struct KeyValuePair {
  std::string key;
  wire::Union value;
};

struct SystemMetadata {
  List<KeyValuePair> entries;
};

struct SectionObject {
  List<KeyValuePair> items;
  std::uint64_t begin_offset = 0;
  std::uint64_t end_offset = 0;
  SectionType data_type = SectionType::None;
};

struct SectionMetadata {
  List<SectionObject> objects;
};

struct Header {
  SystemMetadata system_metadata;
  SectionMetadata section_metadata;
};

inline KeyValuePair entry(const std::string& key, const std::string& value) {
  return {key, {StringValue::tag, StringValue{value}}};
}

}  // namespace detail

/// Takes a TFLite model as it is streamed, and hands `whole` the bundle of that model and the other sections.
class BundleSink final : public Sink {
 public:
  BundleSink(Sink& whole, List<Section> sections) : whole_(&whole), sections_(std::move(sections)) {}

  void open(Int size) override {
    List<detail::SectionObject> objects;
    Int start = page;
    for (const Section& section : sections_) {
      objects.push_back(object(section.type, start, section.bytes.length()));
      start += lowering::detail::ceil_quotient(section.bytes.length(), page) * page;
    }
    objects.push_back(object(SectionType::Model, start, size));
    objects.back().items = {detail::entry("model_type", "tf_lite_prefill_decode")};
    model_start_ = start;

    whole_->open(model_start_ + size);
    write_header({{{detail::entry("converter", "lowering")}}, {objects}});
    for (Int i = 0; i < sections_.length(); ++i)
      whole_->write(static_cast<Int>(objects[i].begin_offset), sections_[i].bytes);
  }

  void write(Int offset, ByteSpan bytes) override { whole_->write(model_start_ + offset, bytes); }
  void close() override { whole_->close(); }

  /// How many bytes lie before the model, once it is open.
  Int model_start() const { return model_start_; }

 private:
  static constexpr Int page = 16 << 10;

  struct Preamble {
    std::array<char, 8> magic{'L', 'I', 'T', 'E', 'R', 'T', 'L', 'M'};
    std::uint32_t major = 1, minor = 7, patch = 0, padding = 0;
    std::uint64_t header_end = 0;
  };

  static detail::SectionObject object(SectionType type, Int start, Int size) {
    return {{}, static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(start + size), type};
  }

  void write_header(const detail::Header& header) {
    MemorySink table;
    write_flatbuffer(header, nullptr, Blobs(), table);
    const Preamble preamble{.header_end = sizeof(Preamble) + table.bytes().size()};
    require(preamble.header_end <= page, {"a bundle cannot list ", sections_.size(), " sections"});
    whole_->write(0, std::as_bytes(std::span(&preamble, 1)));
    whole_->write(sizeof(Preamble), table.bytes());
  }

  Sink* whole_;
  List<Section> sections_;
  Int model_start_ = 0;
};

}  // namespace lowering::litertlm
