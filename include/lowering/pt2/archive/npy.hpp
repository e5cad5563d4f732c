// The format of one array in an .npz file.
#pragma once

#include <charconv>
#include <lowering/weights/lazy_tensor.hpp>

#include "zip.hpp"

namespace lowering::detail {

/// What stands after a key in the Python dictionary that heads a .npy file, from `open` up to `close`.
inline std::string_view npy_field(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t at = header.find(key);
  const std::size_t start = at == std::string_view::npos ? at : header.find(open, at + key.size());
  const std::size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
  require(end != std::string_view::npos, {"its header has no ", key});
  return header.substr(start + 1, end - start - 1);
}

/// For a wide unsigned dtype, which PyTorch programs do not compute in, the signed one of the same width.
inline DType npy_dtype(std::string_view description) {
  constexpr std::array<std::pair<std::string_view, DType>, 12> known{{{"|b1", DType::Bool},
                                                                      {"<u2", DType::Int16},
                                                                      {"<u4", DType::Int32},
                                                                      {"<u8", DType::Int64},
                                                                      {"|u1", DType::UInt8},
                                                                      {"|i1", DType::Int8},
                                                                      {"<i2", DType::Int16},
                                                                      {"<i4", DType::Int32},
                                                                      {"<i8", DType::Int64},
                                                                      {"<f2", DType::Float16},
                                                                      {"<f4", DType::Float32},
                                                                      {"<f8", DType::Float64}}};
  for (const auto& [name, dtype] : known) {
    if (name == description) return dtype;
  }
  fail({"its dtype '", description, "' is not a plain little-endian number; convert it with astype('float32')"});
}

inline Ints npy_shape(std::string_view rest) {
  Ints shape;
  for (std::size_t digit = rest.find_first_not_of(", "); digit != std::string_view::npos;
       digit = rest.find_first_not_of(", ")) {
    const auto [end, error] = std::from_chars(rest.data() + digit, rest.data() + rest.size(), shape.emplace_back());
    require(error == std::errc{} && shape.length() <= limits::rank, {"its shape is malformed"});
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  }
  return shape;
}

struct NpyFile {
  std::string header;
  SharedStorage data;
};

inline NpyFile split_npy(const SharedStorage& file) {
  const Bytes start = file->read(0, std::min<Int>(file->size(), 1 << 16));
  ByteCursor cursor(start, "its header");
  require(cursor.string(6) == "\x93NUMPY", {"it is not a NumPy array"});
  const Int length_bytes = (cursor.number(2) & 0xff) == 1 ? 2 : 4;
  const std::string header = cursor.string(cursor.number(length_bytes));
  const Int offset = start.length() - cursor.left();
  return {header, std::make_shared<StoragePart>(file, offset, file->size() - offset)};
}

/// Little-endian unsigned integers, each with as many zero bytes again.
class WidenedUnsigned final : public Storage {
 public:
  WidenedUnsigned(SharedStorage narrow, Int width) : narrow_(std::move(narrow)), width_(width) {}

  Int size() const override { return narrow_->size() / width_ * width_ * 2; }
  void verify() const override { narrow_->verify(); }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    const Int wide = 2 * width_, first = offset / wide;
    const Bytes narrow = narrow_->read(first * width_, (ceil_quotient(offset + count, wide) - first) * width_);
    Bytes widened = Bytes::filled(2 * narrow.length(), std::byte{0});
    for (Int at = 0; at < narrow.length(); at += width_) std::copy_n(&narrow[at], width_, &widened[2 * at]);
    std::copy_n(&widened[offset - first * wide], count, into);
  }

  SharedStorage narrow_;
  Int width_;
};

/// In Fortran's order each sample is spread over the whole file, so the array is put in order once, in memory.
inline SharedStorage in_row_major_order(const SharedStorage& data, DType dtype, const Ints& shape) {
  const Ints strides = contiguous_strides(shape.reversed()).reversed();
  const Int size = LazyTensor(data, dtype, shape, strides).byte_size();  // which checks that the file holds them all
  if (size == 0 || shape.length() < 2) return data;
  Bytes ordered = Bytes::of_length(size);
  copy_strided(data->read(0, size).data(), ordered.data(), shape, strides, bytes_of(dtype));
  return std::make_shared<MemoryStorage>(std::move(ordered));
}

inline LazyTensor read_npy(const SharedStorage& file) {
  auto [header, data] = split_npy(file);
  const std::string_view description = npy_field(header, "'descr'", '\'', '\'');
  DType dtype = npy_dtype(description);
  const Ints shape = npy_shape(npy_field(header, "'shape'", '(', ')'));
  if (npy_field(header, "'fortran_order'", ':', ',').find("True") != std::string_view::npos)
    data = in_row_major_order(data, dtype, shape);
  if (description.starts_with("<u") && dtype != DType::Int64) {
    data = std::make_shared<WidenedUnsigned>(data, bytes_of(dtype));
    dtype = dtype == DType::Int16 ? DType::Int32 : DType::Int64;
  }
  return {data, dtype, shape, contiguous_strides(shape)};
}

}  // namespace lowering::detail
