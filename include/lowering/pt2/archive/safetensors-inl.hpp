// A file is the length of a header, that header in JSON, and the tensors end to end.
#pragma once

#include <lowering/weights/file_storage.hpp>

#include "json.hpp"
#include "safetensors.hpp"

namespace lowering {

namespace detail {

class SafetensorsFile {
 public:
  explicit SafetensorsFile(const Path& path) : file_(std::make_shared<FileStorage>(path)) {
    require(file_->size() >= length_field, {"it is too short for a safetensors file"});
    const Bytes start = file_->read(0, length_field);
    require(std::memcmp(start.data(), "version ", start.size()) != 0,
            {"it is a Git LFS pointer; `git lfs pull` fetches the real file"});
    header_bytes_ = load<Int>(start.data());
    require(header_bytes_ > 0 && header_bytes_ <= std::min(limits::json_bytes, file_->size() - length_field),
            {"it is no safetensors file, or it is cut short"});
  }

  List<NamedTensor> tensors() const {
    const JsonDocument header(StoragePart(file_, length_field, header_bytes_), "its header");
    require(header.root().is_object(), {"its header is no JSON object"});
    List<NamedTensor> all;
    Int room = file_->size() - length_field - header_bytes_;
    for (const Json& entry : header.root().members()) {
      if (entry.name() == "__metadata__") continue;
      try {
        all.push_back({std::string(entry.name()), tensor_of(entry)});
        room -= all.back().data.byte_size();
        require(room >= 0, {"it overlaps another"});
      } catch (const Error& error) {
        fail({"the tensor ", entry.name(), ": ", error.what()});
      }
    }
    return all;
  }

 private:
  static constexpr Int length_field = 8;

  static DType dtype_named(std::string_view name) {
    const List<std::pair<std::string_view, DType>> dtypes{
        {"BOOL", DType::Bool},   {"U8", DType::UInt8},   {"I8", DType::Int8},     {"I16", DType::Int16},
        {"I32", DType::Int32},   {"I64", DType::Int64},  {"F16", DType::Float16}, {"BF16", DType::BFloat16},
        {"F32", DType::Float32}, {"F64", DType::Float64}};
    for (const auto& [known, dtype] : dtypes) {
      if (known == name) return dtype;
    }
    fail({"its dtype ", name, " is not supported; save the checkpoint in bfloat16, float16 or float32"});
  }

  static Ints counts_in(const Json& list) {
    Ints counts;
    for (const Json& each : list.items()) {
      counts.push_back(each.integer());
      require(counts.back() >= 0, {"its ", list.name(), " cannot be negative"});
    }
    return counts;
  }

  LazyTensor tensor_of(const Json& entry) const {
    const DType dtype = dtype_named(entry["dtype"].string());
    const Ints shape = counts_in(entry["shape"]), ends = counts_in(entry["data_offsets"]);
    require(shape.length() <= limits::rank && product(shape) <= limits::tensor_elements,
            {"its shape is past the limits"});
    const Int bytes = bytes_of(dtype, product(shape));
    require(ends.size() == 2 && ends[1] - ends[0] == bytes,
            {"its offsets do not span the ", bytes, " bytes of its shape"});
    const Int start = checked_add(length_field + header_bytes_, ends[0]);
    return {std::make_shared<StoragePart>(file_, start, bytes), dtype, shape, contiguous_strides(shape)};
  }

  SharedStorage file_;
  Int header_bytes_ = 0;
};

/// The index of a folder, or else its one file.
inline Path checkpoint_in(const Path& folder) {
  List<Path> indices, files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.')) continue;
    if (name.ends_with(".safetensors.index.json")) indices.push_back(entry.path());
    if (name.ends_with(".safetensors")) files.push_back(entry.path());
  }
  if (Path usual = folder / "model.safetensors"; files.contains(usual)) return usual;
  const List<Path>& found = indices.empty() ? files : indices;
  require(!found.empty(), {"the folder ", folder.string(), " has no .safetensors file"});
  require(found.size() == 1, {"the folder ", folder.string(), " has several checkpoints, or shards without their ",
                              "model.safetensors.index.json; name the file"});
  return found[0];
}

inline List<Path> shards_of(const Path& index) {
  const JsonDocument document(FileStorage(index), index.string());
  const std::optional<Json> places = document.root().is_object() ? document.root().find("weight_map") : std::nullopt;
  require(places.has_value(), {index.string(), " has no weight_map, so it is no index of a checkpoint"});
  List<Path> shards;
  for (const Json& place : places->members()) {
    const Path name(place.string());
    require(name == name.filename(), {index.string(), " names ", place.string(), ", which is not a file beside it"});
    if (!shards.contains(index.parent_path() / name)) shards.push_back(index.parent_path() / name);
  }
  return shards;
}

}  // namespace detail

LOWERING_INLINE List<std::filesystem::path> safetensors_files(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::is_directory(path, ignored) ? detail::checkpoint_in(path) : path;
  return file.extension() == ".json" ? detail::shards_of(file).inserting(0, file) : List<std::filesystem::path>{file};
}

LOWERING_INLINE List<NamedTensor> read_safetensors(const std::filesystem::path& path) {
  List<NamedTensor> all;
  for (const std::filesystem::path& file : safetensors_files(path)) {
    if (file.extension() == ".json") continue;
    try {
      all.append(detail::SafetensorsFile(file).tensors());
    } catch (const Refusal& error) {
      fail({file.string(), ": ", error.what()});
    }
  }
  require(!all.empty(), {path.string(), " holds no tensor"});
  return all;
}

}  // namespace lowering
