// What lies behind the FlatBuffer of a .pte: constants, the initial state, and what the delegates load.
#pragma once

#include <charconv>
#include <lowering/serialize/serialize.hpp>

#include "schema.hpp"

namespace lowering::detail::executorch {

/// The tables of a file, and where its blobs lie, counted from the first segment.
struct Model {
  Program program;
  Ints offsets = {};
  Int segment_bytes = 0;
  Int npu_scratch_bytes = 0;  ///< the most that a delegate asks for
};

/// The blobs of a file. All methods share them, so equal weights are stored once.
class Segments {
 public:
  static constexpr Int alignment = 128, tensor_alignment = 16;
  static constexpr Int overread = 16;  ///< XNNPACK's kernels may read that far past a tensor

  explicit Segments(Blobs& blobs) : blobs_(&blobs) {}

  // Each gives the data_buffer_idx of a tensor.
  uint32_t constant(const LazyTensor& data) { return position_in(constants_, data) + 1; }
  uint32_t initial_value(const LazyTensor& data) { return position_in(initial_values_, data) + 1; }

  /// The index of a segment that holds this alone.
  uint32_t segment_of(const LazyTensor& data) { return first_own_segment + position_in(own_, data); }

  /// The key under which a delegate finds a weight. A process caches packed weights by key, across files. So the key
  /// is a hash of the weight, and of its `use`: whatever else goes into packing it.
  std::string key_of(const LazyTensor& data, std::uint64_t use) {
    const uint32_t segment = segment_of(data);
    if (!digests_.contains(segment)) digests_.insert(segment, data.digest());
    std::array<char, 16> digits{};
    const std::uint64_t hash = detail::Digest().add(digests_[segment]).add(use).value();
    std::string key(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), hash, 16).ptr);
    while (!keys_.insert(key, segment) && keys_[key] != segment) key += '+';
    return key;
  }

  void need_npu_scratch(Int bytes) { npu_scratch_bytes_ = std::max(npu_scratch_bytes_, bytes); }

  /// A blob lies with the first group that has it. So a weight that both a kernel and a delegate read has a segment
  /// inside that of the constants.
  Model model_of(Program program) const {
    Model model{std::move(program), Ints::filled(blobs_->all().length(), -1), 0, npu_scratch_bytes_};
    Program& tables = model.program;
    tables.constant_segment = {0, place(constants_, tensor_alignment, model)};
    if (!constants_.empty()) model.segment_bytes += overread;
    tables.segments.push_back({0, static_cast<uint64_t>(model.segment_bytes)});
    const List<uint64_t> initial = place(initial_values_, tensor_alignment, model);
    tables.segments.push_back({0, initial_values_.empty() ? 0 : static_cast<uint64_t>(model.segment_bytes)});
    if (!initial_values_.empty()) tables.mutable_data_segments = {{1, initial}};
    const List<uint64_t> own = place(own_, alignment, model);
    for (const auto& [blob, position] : own_)
      tables.segments.push_back({own[position + 1], static_cast<uint64_t>(blobs_->all()[blob].byte_size())});
    for (const auto& [key, segment] : keys_) tables.named_data.push_back({key, segment});
    return model;
  }

 private:
  using Group = detail::Dictionary<Int, uint32_t>;  // from a blob to its position

  static constexpr uint32_t first_own_segment = 2;

  uint32_t position_in(Group& group, const LazyTensor& data) {
    const Int blob = blobs_->add(data);
    group.insert(blob, static_cast<uint32_t>(group.length()));
    return group[blob];
  }

  /// Returns a 0, which the format reserves, and then the offset of each.
  List<uint64_t> place(const Group& group, Int multiple, Model& model) const {
    List<uint64_t> offsets{0};
    for (const auto& [blob, position] : group) {
      if (model.offsets[blob] < 0) {
        model.offsets[blob] = detail::ceil_quotient(model.segment_bytes, multiple) * multiple;
        model.segment_bytes = model.offsets[blob] + blobs_->all()[blob].byte_size();
      }
      offsets.push_back(static_cast<uint64_t>(model.offsets[blob]));
    }
    return offsets;
  }

  Blobs* blobs_;
  Int npu_scratch_bytes_ = 0;
  Group constants_, initial_values_, own_;
  detail::Dictionary<Int, std::uint64_t> digests_;  // by segment
  detail::Dictionary<std::string, uint32_t> keys_;
};

/// Splices into the program's FlatBuffer the header that says where the segments start.
inline FileLayout with_header(const Bytes& flatbuffer, const Model& model) {
  constexpr Int header_start = 8, header_bytes = 32;
  FileLayout file{flatbuffer.first(header_start) + Bytes::filled(header_bytes, std::byte{0}), model.offsets};
  file.head.append(flatbuffer.from(header_start));
  const Int base = detail::ceil_quotient(file.head.length(), Segments::alignment) * Segments::alignment;

  uint32_t root = 0;
  std::memcpy(&root, file.head.data(), sizeof root);
  detail::store(file.head.data(), 0, static_cast<uint32_t>(root + header_bytes));
  std::byte* header = file.head.data() + header_start;
  detail::store(header, 0, std::array{'e', 'h', '0', '0'});
  detail::store(header + 4, 0, uint32_t{header_bytes});
  detail::store(header + 8, 0, std::array{file.head.length(), base, model.segment_bytes});

  for (Int& offset : file.offsets) offset += base;
  file.bytes = base + model.segment_bytes;
  return file;
}

/// A delegate's payload, as a blob.
inline LazyTensor blob_of(Bytes bytes) {
  const Int length = bytes.length();
  return {std::make_shared<MemoryStorage>(std::move(bytes)), DType::UInt8, {length}, {1}};
}

}  // namespace lowering::detail::executorch
