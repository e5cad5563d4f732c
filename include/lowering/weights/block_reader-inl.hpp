// Gathers, converts and scales one block at a time.
#pragma once

#include <range/v3/algorithm/max_element.hpp>

#include "block_reader.hpp"

namespace lowering::detail {

LOWERING_INLINE BlockReader::BlockReader(View view, Workspace& workspace, Int block)
    : view_(std::move(view)), workspace_(&workspace), done_(product(view_.sizes) == 0) {
  merge_axes();
  const Ints& sizes = view_.sizes;
  // A block of a transposed matrix touches every row of the source. To keep the reads long, many are read at once.
  const bool reads_ahead = block == usual_block && is_transposed();
  if (reads_ahead) block *= 2;
  split_ = sizes.length() - 1;
  while (split_ > 0 && product(sizes.from(split_)) <= block) --split_;
  step_ = std::max<Int>(block / std::max<Int>(product(sizes.from(split_ + 1)), 1), 1);
  step_ += step_ % 2 * Int{view_.dtype == DType::Int4};  // a block ends on a whole byte
  blocks_per_read_ = reads_ahead ? even_share(ceil_quotient(sizes[split_], step_), most_blocks_per_read) : 1;
  index_ = Ints::filled(sizes.length(), 0);
}

LOWERING_INLINE ByteSpan BlockReader::next() {
  if (done_) return {};
  const Ints& whole = view_.sizes;
  const Ints sizes =
      Ints::filled(split_, 1) + Ints{std::min(step_, whole[split_] - index_[split_])} + whole.from(split_ + 1);
  count_ = product(sizes);
  const std::byte* bytes = apply_steps(gather(sizes), sizes);

  index_[split_] += sizes[split_] - 1;
  done_ = !advance(index_, whole.first(split_ + 1) + Ints::filled(whole.length() - split_ - 1, 1));
  require(done_ || count_ * bits_of(view_.dtype) % 8 == 0, {"int4 weights need rows of even length"});
  return {bytes, static_cast<std::size_t>(bytes_of(view_.dtype, count_))};
}

LOWERING_INLINE void BlockReader::merge_axes() {
  Ints sizes{1};
  Ints kept;  // the innermost old axis of each new one
  for (Int axis = 0; axis < view_.sizes.length(); ++axis) {
    const Int size = view_.sizes[axis];
    if (size == 1) continue;
    const auto even = [&](const Walk& walk) { return walk.strides[kept.back()] == walk.strides[axis] * size; };
    if (!kept.empty() && std::all_of(view_.walks.begin(), view_.walks.end(), even)) {
      sizes.back() *= size;
      kept.back() = axis;
    } else {
      sizes.push_back(size);
      kept.push_back(axis);
    }
  }
  if (kept.empty()) sizes.push_back(1);
  for (Walk& walk : view_.walks) walk.strides = kept.empty() ? Ints{0, 1} : Ints{0} + walk.strides.picked(kept);
  view_.sizes = sizes;
}

LOWERING_INLINE bool BlockReader::is_transposed() const {
  const Ints& strides = view_.walks[0].strides;
  return strides[1] < *ranges::max_element(strides);
}

LOWERING_INLINE std::byte* BlockReader::gather(const Ints& sizes) {
  const Int ahead = index_[split_] % (step_ * blocks_per_read_);
  if (ahead == 0) stage(sizes.with(split_, std::min(step_ * blocks_per_read_, view_.sizes[split_] - index_[split_])));
  const Int rank = sizes.length(), width = bytes_of(view_.stored);
  std::byte* const ordered = (*workspace_)[1].reserve(count_ * 8);
  spare_ = (*workspace_)[2].reserve(count_ * 8);
  const bool is_in_order =
      broadcast_strides(sizes, staged_strides_, rank) == broadcast_strides(sizes, contiguous_strides(sizes), rank);
  if (is_in_order && blocks_per_read_ == 1) return staged_;
  copy_strided(staged_ + ahead * staged_strides_[split_] * width, ordered, sizes, staged_strides_, width);
  return ordered;
}

LOWERING_INLINE void BlockReader::stage(const Ints& sizes) {
  const Walk& data = view_.walks[0];
  const Int width = bytes_of(view_.stored);
  const Ints by_stride = ascending_order(data.strides);

  staged_strides_ = data.strides;
  Ints pieces = Ints::filled(sizes.length(), 1);
  Int piece = 1;   // elements that one read spans
  Int staged = 1;  // elements that all reads so far span
  for (const Int axis : by_stride) {
    if (sizes[axis] == 1) continue;
    const Int spanned = piece + (sizes[axis] - 1) * data.strides[axis];
    if (staged == piece && spanned <= product(sizes) + 4 * usual_block && data.strides[axis] <= piece + 64) {
      staged = piece = spanned;
    } else {
      pieces[axis] = sizes[axis];
      staged_strides_[axis] = staged;
      staged *= sizes[axis];
    }
  }

  staged_ = (*workspace_)[0].reserve(std::max(staged * width, count_ * 8));
  const Int first = data.offset + dot(index_, data.strides);
  Int rows = 0;  // the axis along which the pieces lie closest
  for (const Int axis : by_stride.reversed()) rows = pieces[axis] > 1 ? axis : rows;
  const Int row_count = std::exchange(pieces[rows], 1);
  Ints at = Ints::filled(sizes.length(), 0);
  do {
    const Stretches stretches{row_count, piece * width, data.strides[rows] * width, staged_strides_[rows] * width};
    read((first + dot(at, data.strides)) * width, stretches, staged_ + dot(at, staged_strides_) * width);
  } while (advance(at, pieces));
}

LOWERING_INLINE void BlockReader::read(Int offset, const Stretches& stretches, std::byte* into) {
  constexpr Int short_gap = 8 << 10, at_once = 1 << 18;
  const auto [count, length, stride, staged_stride] = stretches;
  const Int together = stride >= length && stride - length <= short_gap ? at_once / stride : 1;
  for (Int done = 0; done < count;) {
    const Int now = std::clamp<Int>(together, 1, count - done), span = (now - 1) * stride + length;
    std::byte* const place = now > 1 ? (*workspace_)[2].reserve(span) : into + done * staged_stride;
    view_.storage->read(offset + done * stride, span, place);
    for (Int i = 0; now > 1 && i < now; ++i) std::copy_n(place + i * stride, length, into + (done + i) * staged_stride);
    done += now;
  }
}

LOWERING_INLINE std::byte* BlockReader::apply_steps(std::byte* bytes, const Ints& sizes) {
  if (view_.stored == view_.dtype && view_.walks.size() == 1) return bytes;
  if (view_.stored == DType::Int8 && view_.dtype == DType::Int4) {  // already integers, and -8 is one
    pack_nibbles(bytes, count_);
    return bytes;
  }
  if (view_.stored != DType::Float32) {
    widen_to_float32(bytes, view_.stored, count_, spare_);
    std::swap(bytes, spare_);
  }
  for (Int i = 1; i < view_.walks.length(); ++i) scale(bytes, sizes, view_.walks[i]);
  if (view_.dtype == DType::Float32) return bytes;
  narrow_from_float32(bytes, view_.dtype, count_, spare_);
  return spare_;
}

LOWERING_INLINE void BlockReader::scale(std::byte* bytes, const Ints& sizes, const Walk& walk) const {
  Int inner = sizes.length() - 1;
  while (inner > 0 && walk.strides[inner] == 0 && walk.strides[inner - 1] == 0) --inner;
  const Int length = product(sizes.from(inner));
  const float* factors = walk.factors->data() + walk.offset + dot(index_, walk.strides);
  Ints row = Ints::filled(inner, 0);
  do {
    scale_row(bytes, length, factors + dot(row, walk.strides), walk.strides[inner]);
    bytes += length * 4;
  } while (advance(row, sizes));
}

}  // namespace lowering::detail
