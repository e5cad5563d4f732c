// Constants end to end, without a copy.
#pragma once

#include <lowering/support/dictionary.hpp>

#include "lazy_tensor.hpp"

namespace lowering::detail {

class JoinedStorage final : public Storage {
 public:
  explicit JoinedStorage(List<SharedStorage> parts) : parts_(std::move(parts)) {
    for (const SharedStorage& part : parts_) starts_.push_back(starts_.back() + part->size());
  }

  Int size() const override { return starts_.back(); }

  void verify() const override {
    for (const SharedStorage& part : parts_) part->verify();
  }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    Int part = std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() - 1;
    for (Int done = 0; done < count; ++part) {
      const Int piece = std::min(count - done, starts_[part + 1] - offset - done);
      parts_[part]->read(offset + done - starts_[part], piece, into + done);
      done += piece;
    }
  }

  List<SharedStorage> parts_;
  Ints starts_{0};
};

/// A vector of the elements of all parts. Empty unless each is the whole of a storage of its own, in order.
inline std::optional<LazyTensor> joined(const List<LazyTensor>& parts) {
  const View& first = parts[0].view();
  List<SharedStorage> storages;
  Dictionary<const void*> seen;
  Int count = 0;
  for (const LazyTensor& part : parts) {
    const View& view = part.view();
    if (view.stored != first.stored || part.count() != part.stored_count() || !seen.insert(view.storage.get()))
      return std::nullopt;
    if (!LazyTensor(view.storage, view.stored, {part.count()}, {1})
             .rounded(first.dtype)
             .same_view(part.reshaped({part.count()})))
      return std::nullopt;
    storages.push_back(std::make_shared<StoragePart>(view.storage, 0, bytes_of(view.stored, part.count())));
    count += part.count();
  }
  return LazyTensor(std::make_shared<JoinedStorage>(storages), first.stored, {count}, {1}).rounded(first.dtype);
}

}  // namespace lowering::detail
