// A constant as a view of some storage, with steps pending. Permuting, slicing, scaling or casting one moves no data:
// its bytes are produced once, by a BlockReader, on the way to the output.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "block_kernels.hpp"

namespace lowering {

namespace detail {

class BlockReader;

/// The strides that read the same elements in the same order under `new_sizes`, if there are any.
inline std::optional<Ints> view_strides(const Ints& sizes, const Ints& strides, const Ints& new_sizes) {
  Ints result = Ints::filled(new_sizes.length(), 0);
  if (product(sizes) == 0) return result;
  Int axis = sizes.length();
  Int run = 1;  // elements of the current evenly spaced run that no new axis has taken yet
  Int stride = 0;
  for (Int target = new_sizes.length() - 1; target >= 0; --target) {
    if (new_sizes[target] == 1) continue;
    while (run % new_sizes[target] != 0) {
      if (--axis < 0) return std::nullopt;
      if (sizes[axis] == 1) continue;
      if (run == 1) stride = strides[axis];
      if (strides[axis] != checked_mul(stride, run)) return std::nullopt;
      run *= sizes[axis];
    }
    result[target] = stride;
    stride = checked_mul(stride, new_sizes[target]);
    run /= new_sizes[target];
  }
  return result;
}

/// How a view steps through its data, or through one list of factors.
struct Walk {
  Int offset = 0;
  Ints strides;
  std::shared_ptr<const List<float>> factors = {};
  bool operator==(const Walk&) const = default;
};

}  // namespace detail

class LazyTensor {
 public:
  LazyTensor() = default;

  /// Sizes, strides and the offset count elements. The view is checked against the storage.
  LazyTensor(SharedStorage storage, DType dtype, const Ints& sizes, const Ints& strides, Int offset = 0)
      : storage_(std::move(storage)),
        stored_(dtype),
        dtype_(dtype),
        shape_(sizes),
        sizes_(sizes),
        walks_{{offset, strides}} {
    require(sizes.length() == strides.length() && offset >= 0, {"a tensor has a malformed view"});
    Int last = offset;
    for (Int axis = 0; axis < sizes.length(); ++axis) {
      require(sizes[axis] >= 0 && strides[axis] >= 0, {"a tensor has a negative size or stride"});
      last = detail::checked_add(last, detail::checked_mul(sizes[axis] - 1, strides[axis]));
    }
    if (count() > 0) storage_->check(0, bytes_of(dtype, detail::checked_add(last, 1)));
  }

  LazyTensor(const Tensor& tensor) : dtype_(tensor.dtype()) {
    // Int4 is packed only on the way out, so that a view can start at any element.
    const Tensor& whole_bytes = dtype_ == DType::Int4 ? tensor.cast(DType::Int8) : tensor;
    storage_ = std::make_shared<MemoryStorage>(to_bytes(whole_bytes));
    stored_ = whole_bytes.dtype();
    shape_ = sizes_ = tensor.shape();
    walks_ = {{0, tensor.strides()}};
  }

  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  Int count() const { return product(shape_); }
  Int byte_size() const { return bytes_of(dtype_, count()); }
  bool has_storage() const { return storage_ != nullptr; }

  /// Whether every element is the same one, by construction.
  bool is_splat() const {
    for (const detail::Walk& walk : walks_) {
      if (!detail::all_are(detail::broadcast_strides(sizes_, walk.strides, sizes_.length()), 0)) return false;
    }
    return count() > 0;
  }

  /// Reads it all into memory.
  Tensor load() const;

  LazyTensor reshaped(const Ints& shape) const {
    require(product(shape) == count(), {"cannot view ", shape_, " as ", shape});
    LazyTensor viewed = *this;
    viewed.shape_ = shape;
    List<detail::Walk> walks = walks_;
    for (detail::Walk& walk : walks) {
      const std::optional<Ints> strides = detail::view_strides(sizes_, walk.strides, shape);
      if (!strides) return viewed;  // still streams in the right order, under its old sizes
      walk.strides = *strides;
    }
    viewed.sizes_ = shape;
    viewed.walks_ = std::move(walks);
    return viewed;
  }

  LazyTensor permuted(const Ints& order) const {
    LazyTensor viewed = with_own_axes(shape_.picked(order));
    for (detail::Walk& walk : viewed.walks_) walk.strides = walk.strides.picked(order);
    return viewed;
  }

  LazyTensor sliced(const Ints& starts, const Ints& sizes, const Ints& steps) const {
    LazyTensor viewed = with_own_axes(sizes);
    for (detail::Walk& walk : viewed.walks_) {
      walk.offset += detail::dot(starts, walk.strides);
      for (Int axis = 0; axis < sizes.length(); ++axis) walk.strides[axis] *= sizes[axis] > 1 ? steps[axis] : 0;
    }
    return viewed;
  }

  LazyTensor expanded(const Ints& shape) const {
    LazyTensor viewed = with_own_axes(shape);
    for (detail::Walk& walk : viewed.walks_)
      walk.strides = detail::broadcast_strides(shape_, walk.strides, shape.length());
    return viewed;
  }

  /// Multiplied by `factors`, which broadcast to its shape. For floats.
  LazyTensor scaled(const Tensor& factors) const {
    LazyTensor viewed = with_own_axes(shape_);
    const Reals reals = factors.reals();
    const Ints strides = detail::broadcast_strides(factors.shape(), factors.strides(), shape_.length());
    viewed.walks_.push_back({0, strides, std::make_shared<const List<float>>(reals.begin(), reals.end())});
    return viewed;
  }

  /// Rounded to the nearest integers of `dtype`, within its symmetric range. For floats.
  LazyTensor rounded(DType dtype) const {
    LazyTensor viewed = *this;
    viewed.dtype_ = dtype;
    return viewed;
  }

  LazyTensor cast(DType dtype) const {
    if (dtype == dtype_) return *this;
    const bool exact_so_far = promote(stored_, dtype_) == dtype_ && is_float(stored_) == is_float(dtype_);
    const bool through_float32 = is_float(dtype) && dtype != DType::Float64 && is_float(dtype_);
    return exact_so_far && through_float32 ? rounded(dtype) : LazyTensor(load().cast(dtype));
  }

  /// A hash: of the values if there are at most `by_value`, and otherwise of where they lie.
  Int fingerprint(Int by_value) const;

  /// The same view of the same storage, whatever shape it goes by. Equal bytes elsewhere do not count.
  bool same_view(const LazyTensor& other) const {
    if (storage_ != other.storage_ || stored_ != other.stored_ || dtype_ != other.dtype_) return false;
    if (count() != other.count()) return false;
    const LazyTensor alike = other.reshaped(sizes_);
    return alike.sizes_ == sizes_ && alike.walks_ == reshaped(sizes_).walks_;
  }

 private:
  friend class detail::BlockReader;

  /// Whether the storage holds exactly its bytes, in order.
  bool is_plain() const {
    if (stored_ != dtype_ || walks_.size() > 1) return false;
    Int stride = 1;
    for (Int axis = sizes_.length() - 1; axis >= 0; stride *= sizes_[axis--]) {
      if (sizes_[axis] != 1 && walks_[0].strides[axis] != stride) return false;
    }
    return stride > 0;
  }

  /// A copy whose walks follow the axes of shape(), ready to be rearranged into `new_shape`.
  LazyTensor with_own_axes(const Ints& new_shape) const {
    LazyTensor viewed = sizes_ == shape_ ? *this : LazyTensor(load());
    viewed.shape_ = viewed.sizes_ = new_shape;
    return viewed;
  }

  SharedStorage storage_;
  DType stored_ = DType::Float32, dtype_ = DType::Float32;
  Ints shape_;
  Ints sizes_;                // what the walks step through: shape_, unless a reshape had no strides
  List<detail::Walk> walks_;  // the data's, then one for each pending scale
};

struct NamedTensor {
  std::string name;
  LazyTensor data;
};

namespace detail {

/// Scratch memory that is reused from one block to the next, and never cleared.
class Scratch {
 public:
  std::byte* reserve(Int size) {
    if (size > capacity_) {
      memory_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(size));  // NOLINT(*-c-arrays)
      capacity_ = size;
    }
    return memory_.get();
  }

 private:
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-c-arrays)
  Int capacity_ = 0;
};

using Workspace = std::array<Scratch, 3>;  // what was read, and two to convert between

/// Produces the bytes of a LazyTensor in order, a block at a time.
class BlockReader {
 public:
  /// Small enough to stay in cache between the read and the write.
  static constexpr Int usual_block = 1 << 16;

  BlockReader(LazyTensor tensor, Workspace& workspace, Int block = usual_block)
      : tensor_(std::move(tensor)), workspace_(&workspace), done_(tensor_.count() == 0) {
    merge_axes();
    const Ints& sizes = tensor_.sizes_;
    // A block of a transposed matrix touches every row of the source. To keep the reads long, many are read at once.
    const bool reads_ahead = block == usual_block && is_transposed();
    if (reads_ahead) block *= 4;
    split_ = sizes.length() - 1;
    while (split_ > 0 && product(sizes.from(split_)) <= block) --split_;
    step_ = std::max<Int>(block / std::max<Int>(product(sizes.from(split_ + 1)), 1), 1);
    step_ += step_ % 2 * Int{tensor_.dtype_ == DType::Int4};  // a block ends on a whole byte
    blocks_per_read_ = reads_ahead ? 10 : 1;
    index_ = Ints::filled(sizes.length(), 0);
  }

  /// How many elements the last block held.
  Int count() const { return count_; }

  /// Empty at the end. Valid until the workspace is used again.
  ByteSpan next() {
    if (done_) return {};
    const Ints& whole = tensor_.sizes_;
    const Ints sizes =
        Ints::filled(split_, 1) + Ints{std::min(step_, whole[split_] - index_[split_])} + whole.from(split_ + 1);
    count_ = product(sizes);
    const std::byte* bytes = apply_steps(gather(sizes), sizes);

    index_[split_] += sizes[split_] - 1;
    done_ = !advance(index_, whole.first(split_ + 1) + Ints::filled(whole.length() - split_ - 1, 1));
    require(done_ || count_ * bits_of(tensor_.dtype_) % 8 == 0, {"int4 weights need rows of even length"});
    return {bytes, static_cast<std::size_t>(bytes_of(tensor_.dtype_, count_))};
  }

 private:
  /// Joins neighbouring axes that every walk crosses evenly. Leaves at least two, the first of size 1.
  void merge_axes() {
    Ints sizes{1};
    Ints kept;  // the innermost old axis of each new one
    for (Int axis = 0; axis < tensor_.sizes_.length(); ++axis) {
      const Int size = tensor_.sizes_[axis];
      if (size == 1) continue;
      const auto even = [&](const Walk& walk) { return walk.strides[kept.back()] == walk.strides[axis] * size; };
      if (!kept.empty() && std::all_of(tensor_.walks_.begin(), tensor_.walks_.end(), even)) {
        sizes.back() *= size;
        kept.back() = axis;
      } else {
        sizes.push_back(size);
        kept.push_back(axis);
      }
    }
    if (kept.empty()) sizes.push_back(1);
    for (Walk& walk : tensor_.walks_) walk.strides = kept.empty() ? Ints{0, 1} : Ints{0} + walk.strides.picked(kept);
    tensor_.sizes_ = sizes;
  }

  bool is_transposed() const {
    const Ints& strides = tensor_.walks_[0].strides;
    return strides[1] < *std::max_element(strides.begin(), strides.end());
  }

  /// The block's elements in order, in a buffer that may be changed.
  std::byte* gather(const Ints& sizes) {
    const Int ahead = index_[split_] % (step_ * blocks_per_read_);
    if (ahead == 0)
      stage(sizes.with(split_, std::min(step_ * blocks_per_read_, tensor_.sizes_[split_] - index_[split_])));
    const Int rank = sizes.length(), width = bytes_of(tensor_.stored_);
    std::byte* const ordered = (*workspace_)[1].reserve(count_ * 8);
    spare_ = (*workspace_)[2].reserve(count_ * 8);
    const bool is_in_order =
        broadcast_strides(sizes, staged_strides_, rank) == broadcast_strides(sizes, contiguous_strides(sizes), rank);
    if (is_in_order && blocks_per_read_ == 1) return staged_;
    copy_strided(staged_ + ahead * staged_strides_[split_] * width, ordered, sizes, staged_strides_, width);
    return ordered;
  }

  /// Reads a stretch from the current index on, in as few pieces as wastes little.
  void stage(const Ints& sizes) {
    const Walk& data = tensor_.walks_[0];
    const Int width = bytes_of(tensor_.stored_);
    Ints by_stride = iota(sizes.length());
    std::stable_sort(by_stride.begin(), by_stride.end(),
                     [&](Int a, Int b) { return data.strides[a] < data.strides[b]; });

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
    Ints at = Ints::filled(sizes.length(), 0);
    do {
      tensor_.storage_->read((first + dot(at, data.strides)) * width, piece * width,
                             staged_ + dot(at, staged_strides_) * width);
    } while (advance(at, pieces));
  }

  std::byte* apply_steps(std::byte* bytes, const Ints& sizes) {
    if (tensor_.stored_ == tensor_.dtype_ && tensor_.walks_.size() == 1) return bytes;
    if (tensor_.stored_ != DType::Float32) {
      widen_to_float32(bytes, tensor_.stored_, count_, spare_);
      std::swap(bytes, spare_);
    }
    for (Int i = 1; i < tensor_.walks_.length(); ++i) scale(bytes, sizes, tensor_.walks_[i]);
    if (tensor_.dtype_ == DType::Float32) return bytes;
    if (tensor_.stored_ == DType::Int8 && tensor_.dtype_ == DType::Int4) {  // already integers, and -8 is one
      for (Int i = 0; i < count_; ++i) store_integer(spare_, i, DType::Int4, truncate(load<float>(bytes, i)));
    } else {
      narrow_from_float32(bytes, tensor_.dtype_, count_, spare_);
    }
    return spare_;
  }

  void scale(std::byte* bytes, const Ints& sizes, const Walk& walk) const {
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

  LazyTensor tensor_;
  Workspace* workspace_;
  bool done_;
  Int split_ = 0;  // a block is a stretch of this axis, and all of the axes after it
  Int step_ = 0;
  Int count_ = 0;
  Ints index_;
  Int blocks_per_read_ = 1;
  Ints staged_strides_;
  std::byte* staged_ = nullptr;
  std::byte* spare_ = nullptr;
};

}  // namespace detail

inline Int LazyTensor::fingerprint(Int by_value) const {
  if (count() > by_value) return static_cast<Int>(std::hash<SharedStorage>{}(storage_)) ^ walks_[0].offset;
  const Bytes bytes = to_bytes(load());
  return static_cast<Int>(std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

inline Tensor LazyTensor::load() const {
  Tensor tensor(dtype_, shape_);
  if (is_plain() && tensor.count() <= detail::BlockReader::usual_block) {
    const Bytes bytes = storage_->read(bytes_of(dtype_, walks_[0].offset), bytes_of(dtype_, tensor.count()));
    detail::unpack(bytes.data(), 0, tensor.count(), tensor);
    return tensor;
  }

  detail::Workspace workspace;
  detail::BlockReader reader(*this, workspace);
  Int done = 0;
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    detail::unpack(block.data(), done, reader.count(), tensor);
    done += reader.count();
  }
  return tensor;
}

}  // namespace lowering
