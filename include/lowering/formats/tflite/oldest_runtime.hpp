// The oldest runtime that loads a file, by the versions of its operators. No release before TensorFlow Lite 2.14 is
// promised.
#pragma once

#include <lowering/serialize/serialize.hpp>

#include "schema.hpp"

namespace lowering::detail::tflite {

struct Release {
  const char* name;
  std::string_view tensorflow;  ///< the version that the format's metadata counts in
};

inline constexpr auto releases = std::to_array<Release>({{"TensorFlow Lite 2.14", "2.14.0"},
                                                         {"LiteRT 1.0.1", "2.18.0"},
                                                         {"LiteRT 1.1.2", "2.18.0"},
                                                         {"LiteRT 2.0.3", "2.20.0"},
                                                         {"LiteRT 2.1.0", "2.21.0"},
                                                         {"LiteRT 2.1.2", "2.21.0"}});

/// From this version on, an operator needs that release, which is an index into `releases`.
struct Arrival {
  Code code;
  int32_t version;
  std::size_t release;
};

inline constexpr auto arrivals = std::to_array<Arrival>({
    {Code::Cast, 6, 1},
    {Code::Cast, 7, 2},
    {Code::Dequantize, 6, 1},
    {Code::DynamicUpdateSlice, 2, 1},
    {Code::EmbeddingLookup, 4, 1},
    {Code::EmbeddingLookup, 5, 5},
    {Code::Equal, 5, 4},
    {Code::FullyConnected, 11, 1},
    {Code::FullyConnected, 14, 4},
    {Code::Log, 2, 1},
    {Code::NotEqual, 4, 4},
    {Code::Pad, 5, 3},
    {Code::PadV2, 5, 3},
    {Code::Rsqrt, 3, 1},
});

inline constexpr const char* runtime_entry = "min_runtime_version";

inline const Release& oldest_release(const Model& model) {
  std::size_t release = 0;
  for (const OperatorCode& used : model.operator_codes) {
    for (const Arrival& arrival : arrivals) {
      if (used.builtin_code == arrival.code && used.version >= arrival.version)
        release = std::max(release, arrival.release);
    }
  }
  return releases.at(release);
}

/// The model, with the metadata entry that tools read that from: a version, filled up to 16 bytes with zeros.
inline Model with_oldest_runtime(Model model) {
  const std::string_view version = oldest_release(model).tensorflow;
  Bytes content = Bytes::filled(16, std::byte{0});
  std::memcpy(content.data(), version.data(), version.size());
  model.add_metadata(runtime_entry, std::move(content));
  return model;
}

/// The oldest runtime that the model states, or an empty text.
inline std::string stated_runtime(const Model& model) {
  for (const Metadata& entry : model.metadata.field.value_or(List<Metadata>{})) {
    if (entry.name == runtime_entry) return oldest_release(model).name;
  }
  return {};
}

}  // namespace lowering::detail::tflite
