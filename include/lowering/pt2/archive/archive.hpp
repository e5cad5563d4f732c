// A .pt2 archive: finds the program and its weights, wherever the PyTorch that saved it put them.
#pragma once

#include <deque>
#include <lowering/weights/file_storage.hpp>

#include "foreign_files.hpp"
#include "pickle.hpp"
#include "schema.hpp"

namespace lowering::detail {

inline SharedStorage open_archive(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) fail_as_foreign("a folder");
  return std::make_shared<FileStorage>(path);
}

class Archive {
 public:
  static constexpr Int schema_major = 8;

  explicit Archive(const SharedStorage& file) : zip_((require_zip(*file), file)) {
    locate_program();
    const Json version = program()["schema_version"];
    require(version["major"].integer() == schema_major,
            {"the archive has schema version ", version["major"].integer(), ".", version["minor"].integer(),
             ", and this build reads version ", schema_major,
             " (PyTorch 2.6 and later); save it with such a PyTorch, or update lowering"});
    if (zip_.has(root_ + "byteorder"))
      require(zip_.open(root_ + "byteorder")->size() != 3, {"the archive is big-endian"});
    index_weights("weights", "serialized_state_dict.pt");
    index_weights("constants", "serialized_constants.pt");
  }

  Json program() const { return documents_.front().root(); }

  /// From now on, weight() gives these in place of the archive's own.
  void supply(NamedTensors weights) { supplied_ = std::move(weights); }

  /// False for a weight that was a fake tensor, or on the meta device.
  bool has_data(std::string_view name) {
    const Described* described = described_.find(name);
    if (described == nullptr) return pickled_.contains(name);
    if (zip_.open(path_of(described->kind, described->entry))->size() > 0) return true;
    return example_sizes_of(described->entry["tensor_meta"]["sizes"]).contains(0);
  }

  LazyTensor weight(std::string_view name) {
    if (const LazyTensor* supplied = supplied_.find(name)) return *supplied;
    if (const LazyTensor* pickled = pickled_.find(name)) return *pickled;
    const Described* described = described_.find(name);
    require(described != nullptr, {"the archive has no data for the weight ", name});
    try {
      return open_weight(described->kind, described->entry);
    } catch (const Error& error) {
      fail({"the weight ", name, ": ", error.what()});
    }
  }

  /// The tensors inside a weight that is a tensor subclass, each as .ATTRIBUTE. Empty for any other weight.
  NamedTensors inner_tensors(std::string_view name) {
    const Described* described = described_.find(name);
    if (described == nullptr || !described->entry["use_pickle"].boolean()) return {};
    NamedTensors saved = read_saved_tensors(zip_, path_of(described->kind, described->entry));
    return is_subclass(saved) ? saved : NamedTensors();
  }

  /// The tensors that the program was exported with, flattened. A conversion can do without them, so there are none if
  /// the archive has dropped them, or holds them in a form that is not read.
  List<LazyTensor> example_inputs() {
    const std::string path =
        model_.empty() ? root_ + "serialized_example_inputs.pt" : text({folder_of("sample_inputs"), model_, ".pt"});
    List<LazyTensor> tensors;
    try {
      if (zip_.has(path)) unpickle_saved(zip_, path, [&](Unpickler& pickle) { tensors = pickle.read_flattened(); });
    } catch (const Refusal&) {
      return {};
    }
    return tensors;
  }

 private:
  struct Described {
    std::string_view kind;
    Json entry;
  };

  std::string folder_of(std::string_view kind) const { return text({root_, "data/", kind, "/"}); }

  std::string path_of(std::string_view kind, const Json& entry) const {
    return folder_of(kind) + std::string(entry["path_name"].string());
  }

  static bool is_subclass(const NamedTensors& saved) { return !saved.empty() && saved.begin()->key.starts_with('.'); }

  void locate_program() {
    List<std::string> programs;
    for (const std::string& name : zip_.names()) {
      const std::size_t slash = name.rfind('/') + 1;
      const std::string folder = name.substr(0, slash), file = name.substr(slash);
      if (file == "serialized_exported_program.json") {
        root_ = folder;
      } else if ((folder == "models/" || folder.ends_with("/models/")) && file.ends_with(".json") &&
                 !file.starts_with("._")) {
        const std::string root = folder.substr(0, folder.size() - 7);
        if (!zip_.has(root + "archive_format")) continue;
        root_ = root;
        model_ = file.substr(0, file.size() - 5);
      } else {
        continue;
      }
      programs.push_back(name);
    }
    if (programs.empty()) fail_as_foreign(zip_);
    require(programs.size() == 1,
            {"the archive holds several programs (", join(programs), "); save each with torch.export.save"});
    read_document(programs[0]);
  }

  Json read_document(const std::string& name) {
    return documents_.emplace_back(*zip_.open(name, limits::json_bytes), name).root();
  }

  void index_weights(std::string_view kind, const std::string& oldest_name) {
    const std::string stem = folder_of(kind) + model_;
    if (const std::string config = text({stem, "_", kind, "_config.json"}); zip_.has(config)) {
      const Json entries = read_document(config)["config"];
      for (const Json& entry : entries.members()) described_.insert(entry.name(), {kind, entry});
    }
    for (const std::string& saved : {stem + ".pt", root_ + oldest_name}) {
      if (!zip_.has(saved) || zip_.open(saved)->size() == 0) continue;
      for (const auto& [name, tensor] : read_saved_tensors(zip_, saved)) pickled_.insert(name, tensor);
    }
  }

  LazyTensor open_weight(std::string_view kind, const Json& entry) {
    const std::string path = path_of(kind, entry);
    if (entry["use_pickle"].boolean()) {
      const NamedTensors saved = read_saved_tensors(zip_, path);
      require(saved.length() == 1 && !is_subclass(saved), {"it is not a plain tensor"});
      return saved.begin()->item;
    }
    const Json meta = entry["tensor_meta"];
    const SharedStorage stored = zip_.open(path);
    const Ints sizes = example_sizes_of(meta["sizes"]);
    require(stored->size() > 0 || sizes.contains(0),
            {"the archive was saved without it; add --weights FILE_OR_FOLDER"});
    return stored_tensor(stored, dtype_of(meta), is_complex(meta), sizes, example_sizes_of(meta["strides"]),
                         example_size_of(meta["storage_offset"]));
  }

  Zip zip_;
  std::string root_, model_;
  std::deque<JsonDocument> documents_;  // the program first
  Dictionary<std::string_view, Described> described_;
  NamedTensors pickled_, supplied_;
};

}  // namespace lowering::detail
