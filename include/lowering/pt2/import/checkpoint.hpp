// Takes a program's weights from a checkpoint, by name.
#pragma once

#include <lowering/pt2/archive/archive.hpp>

#include "scope.hpp"

namespace lowering::detail {

/// One serves all the programs of a file, and remembers which tensors they have asked for.
class Checkpoint {
 public:
  explicit Checkpoint(const List<NamedTensor>& tensors) {
    for (const auto& [name, data] : tensors)
      require(tensors_.insert(name, data), {"the checkpoint has two tensors called ", name});
  }

  /// A parameter that the program reads must be here. A buffer may keep the values that the archive has for it.
  void supply(Archive& archive) {
    if (tensors_.empty()) return;
    const Json module = archive.program()["graph_module"];
    const List<Weight> weights = weights_of(module);
    const std::string_view prefix = wrapper_prefix(weights);
    NamedTensors supplied;
    List<std::string> missing;
    for (const Weight& weight : weights) {
      std::string_view name = without(prefix, weight.key);
      if (!tensors_.contains(name)) {
        if (weight.readers.empty() || (!weight.is_parameter && archive.has_data(weight.key))) continue;
        const Weight* twin = twin_of(weight, weights);
        if (twin != nullptr) name = without(prefix, twin->key);
      }
      if (tensors_.contains(name)) {
        supplied.insert(weight.key, claim(name, weight.record));
      } else {
        missing.emplace_back(name);
      }
    }
    require(missing.empty(), {"the checkpoint lacks ", some_of(missing)});
    archive.supply(std::move(supplied));
  }

  /// A tensor that no program has a place for shows that the checkpoint is another model's.
  void require_all_claimed() const {
    List<std::string> surplus;
    for (const auto& tensor : tensors_) {
      if (!claimed_.contains(tensor.key)) surplus.push_back(tensor.key);
    }
    require(surplus.empty(), {"the program has no place for the checkpoint's ", some_of(surplus)});
  }

 private:
  struct Weight {
    std::string_view key;
    Json record;
    bool is_parameter;
    List<std::string> readers;  // the modules whose operators read it
  };

  static std::string some_of(const List<std::string>& names) {
    constexpr Int most = 5;
    if (names.length() <= most) return join(names);
    return text({join(names.first(most)), " and ", names.length() - most, " more"});
  }

  static std::string_view without(std::string_view prefix, std::string_view key) {
    return key.starts_with(prefix) ? key.substr(prefix.size()) : key;
  }

  static List<Weight> weights_of(const Json& module) {
    Dictionary<std::string_view, List<std::string>> readers;
    for (const Json& node : module["graph"]["nodes"].items()) {
      for (const Json& input : node["inputs"].items()) {
        for (const std::string_view name : tensor_names(input["arg"]))
          readers[name].push_back(source_of(node, {})->module);
      }
    }
    for (const std::string_view name : tensor_names(module["graph"]["outputs"].items())) readers[name].emplace_back();
    Dictionary<std::string_view, List<Json>> records;
    for (const Json& record : module["graph"]["tensor_values"].members()) records[record.name()] = {record};
    List<Weight> weights;
    for (const Json& each : module["signature"]["input_specs"].items()) {
      const Json spec = each.choice();
      if (spec.name() != "parameter" && spec.name() != "buffer") continue;
      const std::string_view name = spec["arg"]["name"].string(),
                             key = spec[std::string(spec.name()) + "_name"].string();
      require(records.contains(name), {"the archive is malformed: it does not describe ", key});
      weights.push_back({key, records[name][0], spec.name() == "parameter", readers[name]});
    }
    return weights;
  }

  /// A model is often exported inside a wrapper, which puts the same words before each name.
  std::string_view wrapper_prefix(const List<Weight>& weights) const {
    const auto found_under = [&](std::string_view prefix) {
      const auto is_found = [&](const Weight& each) { return tensors_.contains(without(prefix, each.key)); };
      return std::count_if(weights.begin(), weights.end(), is_found);
    };
    std::string_view best;
    const std::string_view first = weights.empty() ? best : weights[0].key;
    for (std::size_t dot = first.find('.'); dot != std::string_view::npos; dot = first.find('.', dot + 1)) {
      if (found_under(first.substr(0, dot + 1)) > found_under(best)) best = first.substr(0, dot + 1);
    }
    return best;
  }

  /// The export reads tied weights under one name, and a checkpoint may have the other. That one shows: nothing reads
  /// it, and its module reads `weight` in its place.
  static const Weight* twin_of(const Weight& weight, const List<Weight>& weights) {
    const auto is_twin = [&](const Weight& other) {
      const std::string module(other.key.substr(0, other.key.rfind('.')));
      return other.is_parameter && other.readers.empty() && weight.readers.contains(module) &&
             example_sizes_of(other.record["sizes"]) == example_sizes_of(weight.record["sizes"]);
    };
    const Weight* twin = std::find_if(weights.begin(), weights.end(), is_twin);
    return twin != weights.end() ? twin : nullptr;
  }

  LazyTensor claim(std::string_view name, const Json& record) {
    claimed_.insert(name);
    const LazyTensor& data = tensors_[name];
    const Type wanted{dtype_of(record), to_shape(example_sizes_of(record["sizes"]))};
    const Type given{data.dtype(), to_shape(data.shape())};
    const bool is_of_its_kind = given.dtype == wanted.dtype || (is_float(given.dtype) && is_float(wanted.dtype));
    require(given.shape == wanted.shape && is_of_its_kind,
            {"the checkpoint's ", name, " is ", given, ", but the program expects ", wanted});
    return data.cast(wanted.dtype);
  }

  NamedTensors tensors_;
  Dictionary<std::string> claimed_;
};

}  // namespace lowering::detail
