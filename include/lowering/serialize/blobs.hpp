// The constants of one file. Equal ones are stored once.
#pragma once

#include <lowering/support/dictionary.hpp>
#include <lowering/weights/lazy_tensor.hpp>
#include <string_view>

namespace lowering {

/// The constants of a file, each stored once, to be streamed behind its FlatBuffer.
class Blobs {
 public:
  /// The index of the blob that has these bytes. Two constants are read in full only if their beginnings are equal.
  Int add(const LazyTensor& data) {
    constexpr Int beginning = 32;  // elements
    const ByteSpan start = data.blocks(workspaces_[0], beginning).next();
    const std::string_view bytes(reinterpret_cast<const char*>(start.data()), start.size());
    const bool is_whole = std::ssize(start) == data.byte_size();
    const detail::Hash hash = detail::hash_of(is_whole ? bytes : bytes.substr(0, beginning / 2));
    Ints& alike = by_beginning_[static_cast<Int>(hash) ^ data.byte_size()];
    for (const Int index : alike) {
      if (blobs_[index].byte_size() != data.byte_size()) continue;
      if (blobs_[index].same_view(data) || have_same_bytes(blobs_[index], data)) return index;
    }
    alike.push_back(blobs_.length());
    blobs_.push_back(data);
    return alike.back();
  }

  const List<LazyTensor>& all() const { return blobs_; }

  /// Storage that the file's contents were computed from.
  void depend_on(const List<SharedStorage>& sources) { sources_.append(sources); }

  /// Verifies the checksums of the archives. After the blobs were streamed, this has little left to read.
  void verify_sources() const {
    for (const LazyTensor& blob : blobs_) blob.view().storage->verify();
    for (const SharedStorage& source : sources_) source->verify();
  }

 private:
  /// Compares two blobs of equal length. Their blocks need not line up.
  bool have_same_bytes(const LazyTensor& a, const LazyTensor& b) {
    detail::BlockReader left = a.blocks(workspaces_[0]);
    detail::BlockReader right = b.blocks(workspaces_[1]);
    ByteSpan ours, theirs;
    for (Int compared = 0; compared < a.byte_size();) {
      if (ours.empty()) ours = left.next();
      if (theirs.empty()) theirs = right.next();
      const std::size_t length = std::min(ours.size(), theirs.size());
      if (std::memcmp(ours.data(), theirs.data(), length) != 0) return false;
      ours = ours.subspan(length);
      theirs = theirs.subspan(length);
      compared += static_cast<Int>(length);
    }
    return true;
  }

  List<LazyTensor> blobs_;
  List<SharedStorage> sources_;
  detail::Dictionary<Int, Ints> by_beginning_;  // by a hash of it and of the size
  std::array<detail::Workspace, 2> workspaces_;
};

}  // namespace lowering
