// TFLite's standard metadata: a FlatBuffer in one of the model's buffers, and a zip archive of labels behind the model.
#pragma once

#include <boost/crc.hpp>
#include <lowering/serialize/serialize.hpp>

#include "schema.hpp"

namespace lowering::detail::tflite::metadata {

inline constexpr const char* labels_file = "labels.txt";

enum class FileType : std::int8_t { Unknown, AxisLabels = 2, ValueLabels = 3 };
enum class ColorSpace : std::int8_t { Unknown, Rgb, Grayscale };

struct AssociatedFile {
  std::string name;
  wire::After<1, FileType> type;
};

struct FeatureProperties {
  static constexpr int tag = 1;
};

struct ImageProperties {
  static constexpr int tag = 2;
  ColorSpace color_space = ColorSpace::Unknown;
};

struct NormalizationOptions {
  static constexpr int tag = 1;
  List<float> mean, deviation;
};

/// A Content or a ProcessUnit.
struct Choice {
  wire::Union chosen;
};

struct TensorMetadata {
  std::string name;
  wire::Unused<2> description_and_dimensions = {};
  Choice content = {{FeatureProperties::tag, FeatureProperties{}}};
  std::optional<List<Choice>> process_units = {};
  wire::Unused<> stats = {};
  std::optional<List<AssociatedFile>> associated_files = {};
};

struct SubGraphMetadata {
  wire::Unused<2> name_and_description = {};
  List<TensorMetadata> inputs = {}, outputs = {};
};

struct Root {
  std::string name;
  wire::Unused<> description;
  std::string version;
  List<SubGraphMetadata> subgraphs;
  wire::After<3, std::string> min_parser_version = {"1.0.0"};
};

/// Readers of this metadata know only images whose channels are last.
inline bool is_image(Value x) { return x.rank() == 4 && (x.size(3) == 1 || x.size(3) == 3); }

inline TensorMetadata describe_input(Value input, const std::string& name, const ModelMetadata& given) {
  TensorMetadata described{name};
  if (!is_image(input)) return described;
  described.content = {
      {ImageProperties::tag, ImageProperties{input.size(3) == 3 ? ColorSpace::Rgb : ColorSpace::Grayscale}}};
  if (!given.normalization) return described;
  const auto& [mean, deviation] = *given.normalization;
  require(mean.size() == 1 || input.size(3) == mean.length(),
          {"the image ", name, " does not have ", mean.size(), " channels"});
  const NormalizationOptions options{{mean.begin(), mean.end()}, {deviation.begin(), deviation.end()}};
  described.process_units = List<Choice>{{{NormalizationOptions::tag, options}}};
  return described;
}

/// It describes the first entry point. With `hides_state`, that has no inputs and outputs for its state.
inline Bytes describe(const Graph& graph, const ModelMetadata& given, bool hides_state) {
  require(given.methods.empty(), {"only a .pte has constant methods"});
  const Int hidden = hides_state ? graph.states().length() : 0;
  const Values inputs = graph.inputs().first(graph.inputs().length() - hidden);
  require(!given.normalization || std::any_of(inputs.begin(), inputs.end(), &is_image),
          {"a normalization is recorded for an image whose channels are last; add --channels-last all"});
  SubGraphMetadata ends;
  for (Int i = 0; i < inputs.length(); ++i)
    ends.inputs.push_back(describe_input(inputs[i], graph.input_name(i), given));
  for (const Output& output : graph.outputs().first(graph.outputs().length() - hidden))
    ends.outputs.push_back({output.name});
  if (!given.labels.empty()) {
    const Int output = labelled_output(graph, given.labels.length());
    const Value labelled = graph.output_values()[output];
    const bool has_scores = is_float(labelled.dtype()) && labelled.shape().contains(given.labels.length());
    ends.outputs[output].associated_files =
        List<AssociatedFile>{{labels_file, {has_scores ? FileType::AxisLabels : FileType::ValueLabels}}};
  }
  return flatbuffer_of(Root{given.name, {}, given.version, {ends}}, "M001");
}

template <class... Numbers>
Bytes packed(Numbers... numbers) {
  Bytes bytes;
  (bytes.append(reinterpret_cast<const std::byte*>(&numbers), sizeof numbers), ...);
  return bytes;
}

/// A zip archive of one file that is not compressed. Its offsets count from the start of the model.
inline Bytes zipped(std::string_view name, std::string_view content, Int start) {
  using std::uint16_t;
  const auto as_bytes = [](std::string_view words) {
    const ByteSpan bytes = std::as_bytes(std::span(words));
    return Bytes(bytes.begin(), bytes.end());
  };
  boost::crc_32_type sum;
  sum.process_bytes(content.data(), content.size());
  constexpr uint16_t version = 20, none = 0, first_day = 0x21, one = 1;
  const auto size = static_cast<uint32_t>(content.size());
  const Bytes entry = packed(version, none, none, none, first_day, static_cast<uint32_t>(sum.checksum()), size, size,
                             static_cast<uint16_t>(name.size()), none);
  const Bytes file = packed(0x04034b50U) + entry + as_bytes(name) + as_bytes(content);
  require(start + file.length() < std::numeric_limits<uint32_t>::max(), {"a file past 4 GB cannot have labels"});
  const Bytes directory = packed(0x02014b50U, version) + entry +
                          packed(none, none, none, 0U, static_cast<uint32_t>(start)) + as_bytes(name);
  return file + directory +
         packed(0x06054b50U, none, none, one, one, static_cast<uint32_t>(directory.size()),
                static_cast<uint32_t>(start + file.length()), none);
}

}  // namespace lowering::detail::tflite::metadata
