// Reads the directory of a zip archive, zip64 included. A stored entry is a window on the archive: nothing is copied.
#pragma once

#include <lowering/support/dictionary.hpp>
#include <string>

#include "checksum.hpp"
#include "inflater.hpp"

namespace lowering::detail {

/// Reads little-endian fields off the front of some bytes.
class ByteCursor {
 public:
  ByteCursor(ByteSpan bytes, const char* what) : rest_(bytes), what_(what) {}

  bool at_end() const { return rest_.empty(); }
  Int left() const { return std::ssize(rest_); }

  ByteSpan take(Int count) {
    require(count >= 0 && count <= left(), {what_, " is cut short"});
    const ByteSpan taken = rest_.first(static_cast<std::size_t>(count));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  Int number(Int bytes) {
    Int value = 0;
    std::memcpy(&value, take(bytes).data(), static_cast<std::size_t>(bytes));
    return value;
  }

  std::string string(Int length) {
    return {reinterpret_cast<const char*>(take(length).data()), static_cast<std::size_t>(length)};
  }

 private:
  ByteSpan rest_;
  const char* what_;
};

class Zip {
 public:
  /// An open zip archive. One that lies inside another shares that one's limits.
  explicit Zip(SharedStorage file, const Zip* outer = nullptr)
      : file_(std::move(file)),
        inflate_(outer != nullptr ? outer->inflate_ : std::make_shared<Inflater>(file_->size())) {
    const Bytes directory = read_directory();
    for (ByteCursor cursor(directory, "the zip directory"); !cursor.at_end();) read_entry(cursor);
  }

  bool has(const std::string& name) const { return entries_.contains(name); }

  /// The names of the entries, in the order of the archive.
  const List<std::string>& names() const { return names_; }

  /// Each entry is opened once, so that views of it share their storage.
  SharedStorage open(const std::string& name, Int most_bytes = INT64_MAX) {
    require(has(name), {"the archive has no entry ", name});
    Entry& entry = entries_[name];
    require(std::max(entry.size, entry.packed_size) <= most_bytes,
            {name, " is past the limit of ", most_bytes, " bytes"});
    if (entry.opened) return entry.opened;

    const Bytes header = file_->read(entry.header_offset, 30);
    require(load<std::uint32_t>(header.data()) == 0x04034b50, {"the header of ", name, " is damaged"});
    const Int start =
        entry.header_offset + 30 + load<std::uint16_t>(header.data(), 13) + load<std::uint16_t>(header.data(), 14);
    const SharedStorage packed = std::make_shared<StoragePart>(file_, start, entry.packed_size);
    require((entry.flags & 1) == 0, {name, " is encrypted"});
    require(entry.method == stored || entry.method == deflated,
            {name, " uses compression method ", entry.method, "; only deflate is read"});
    if (entry.method == deflated) return entry.opened = (*inflate_)({name, packed, entry.size, entry.checksum});
    if (entry.checksum == 0) return entry.opened = packed;  // torch.save can be told to compute none
    return entry.opened = std::make_shared<CheckedStorage>(packed, name, static_cast<std::uint32_t>(entry.checksum));
  }

 private:
  static constexpr Int stored = 0, deflated = 8;
  static constexpr Int in_zip64_field = 0xffffffff;

  struct Entry {
    Int flags, method, checksum, packed_size, size, header_offset;
    SharedStorage opened;
  };

  Bytes read_directory() const {
    constexpr Int record = 22, locator = 20, longest_comment = 0xffff;
    const Int length = std::min(file_->size(), locator + record + longest_comment);
    const Bytes tail = file_->read(file_->size() - length, length);
    Int end = length - record;
    while (end >= 0 && load<std::uint32_t>(tail.data() + end) != 0x06054b50) --end;
    require(end >= 0, {"the archive has no end: it is truncated, perhaps by a download that did not finish"});

    Int size = load<std::uint32_t>(tail.data() + end + 12);
    Int offset = load<std::uint32_t>(tail.data() + end + 16);
    if (end >= locator && load<std::uint32_t>(tail.data() + end - locator) == 0x07064b50) {
      const Bytes end64 = file_->read(load<Int>(tail.data() + end - 12), 56);
      require(load<std::uint32_t>(end64.data()) == 0x06064b50, {"the zip64 directory is damaged"});
      size = load<Int>(end64.data(), 5);
      offset = load<Int>(end64.data(), 6);
    }
    require(size <= limits::json_bytes, {"the zip directory is past the limit of ", limits::json_bytes, " bytes"});
    return file_->read(offset, size);
  }

  void read_entry(ByteCursor& cursor) {
    require(cursor.number(4) == 0x02014b50, {"the zip directory is damaged"});
    Entry entry{};
    cursor.take(4);  // versions
    entry.flags = cursor.number(2);
    entry.method = cursor.number(2);
    cursor.take(4);  // time
    entry.checksum = cursor.number(4);
    entry.packed_size = cursor.number(4);
    entry.size = cursor.number(4);
    const Int name_length = cursor.number(2);
    const Int extra_length = cursor.number(2);
    const Int comment_length = cursor.number(2);
    cursor.take(8);  // disk and attributes
    entry.header_offset = cursor.number(4);
    std::string name = cursor.string(name_length);
    std::replace(name.begin(), name.end(), '\\', '/');  // as some Windows tools write it
    read_wide_fields(ByteCursor(cursor.take(extra_length), "a zip entry"), entry);
    cursor.take(comment_length);
    if (entries_.insert(name, entry)) names_.push_back(std::move(name));
  }

  static void read_wide_fields(ByteCursor extra, Entry& entry) {
    while (extra.left() >= 4) {
      const Int tag = extra.number(2);
      ByteCursor fields(extra.take(extra.number(2)), "a zip64 entry");
      for (Int* field : {&entry.size, &entry.packed_size, &entry.header_offset}) {
        if (tag == 1 && *field == in_zip64_field) *field = fields.number(8);
      }
    }
  }

  SharedStorage file_;
  std::shared_ptr<Inflater> inflate_;
  Dictionary<std::string, Entry> entries_;
  List<std::string> names_;
};

}  // namespace lowering::detail
